"""Pictures as an animated GIF."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtGui import QImage

from rnnviz.storage.atomic import atomic_write

_LAST_FRAME_MS = 2000


def save(pictures: Sequence[QImage], milliseconds: int, path: Path) -> None:
    """Shows each picture for `milliseconds`, except the last, which stays for two seconds."""
    from PIL import Image

    frames = []
    for picture in pictures:
        rgb = picture.convertToFormat(QImage.Format.Format_RGB888)
        size = (rgb.width(), rgb.height())
        pixels = bytes(rgb.constBits())
        frames.append(Image.frombytes("RGB", size, pixels, "raw", "RGB", rgb.bytesPerLine()))
    # One palette and no dithering, so that what stays still neither flickers nor takes up room.
    sample = Image.new("RGB", (size[0], 3 * size[1]))
    for place, index in enumerate((0, len(frames) // 2, -1)):
        sample.paste(frames[index], (0, place * size[1]))
    palette = sample.quantize(255, Image.Quantize.MEDIANCUT)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    times = [milliseconds] * len(rest) + [_LAST_FRAME_MS]
    with atomic_write(path) as file:
        first.save(file, "GIF", save_all=True, append_images=rest, duration=times, loop=0)
