"""A widget as an SVG file that other programs draw as Qt does."""

import re
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, fromstring, register_namespace, tostring

from PySide6.QtCore import QBuffer, QPoint, QRect, QSize
from PySide6.QtGui import QFontInfo, QPainter, QRegion
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from rnnviz.gui.files.plots import for_export, visible_parts
from rnnviz.gui.kit import theme
from rnnviz.storage.atomic import atomic_write

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CONTROL_PICTURES = 0x2400  # where Unicode's pictures of control characters start
_POINT = re.compile(r"([-+.\de]+),([-+.\de]+)")

# Formulas are drawn with a pen that has no brush, which Qt writes as black. No theme uses black.
_UNSEEN_PEN = "#000000"


class SvgFragment(NamedTuple):
    markup: bytes  # as Qt wrote it
    corner: QPoint
    visible: QRect  # on the page


class Drawing(NamedTuple):
    parts: list[SvgFragment]  # from back to front
    size: QSize
    title: str
    background: str
    families: dict[str, str]  # from Qt's name for a font to what other programs call it


def drawing(widget: QWidget, size: QSize) -> Drawing:
    font = theme.font()
    families = {font.family(): f"'{QFontInfo(font).family()}', sans-serif"}
    with for_export(widget, 1):
        parts = [
            SvgFragment(_markup(part), corner, shown)
            for part, corner, shown in visible_parts(widget)
        ]
    return Drawing(parts, size, widget.accessibleName(), theme.colours.card, families)


def save(drawn: Drawing, path: Path) -> None:
    page = _box(drawn.parts[0].visible)
    size = {"width": str(drawn.size.width()), "height": str(drawn.size.height())}
    root = Element("svg", size, xmlns="http://www.w3.org/2000/svg", version="1.1")
    root.set("viewBox", " ".join(page.values()))
    SubElement(root, "title").text = _for_xml(drawn.title)
    SubElement(root, "rect", page, fill=drawn.background)
    for index, part in enumerate(drawn.parts):
        _place(root, part, f"part{index}")
    for element in root.iter():
        if family := drawn.families.get(element.get("font-family", "")):
            element.set("font-family", family)
    register_namespace("xlink", "http://www.w3.org/1999/xlink")  # some programs know no other name
    with atomic_write(path) as file:
        file.write(tostring(root, "utf-8", xml_declaration=True))


def _markup(widget: QWidget) -> bytes:
    buffer = QBuffer()
    generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the default leaves out clipping
    generator.setOutputDevice(buffer)
    generator.setResolution(widget.logicalDpiX())  # keeps a plot's axes in line with its data
    generator.setSize(widget.size())
    with QPainter(generator) as painter:
        QWidget.render(widget, painter, QPoint(), QRegion(), QWidget.RenderFlag(0))
    return bytes(buffer.data().data())


def _place(root: Element, part: SvgFragment, name: str) -> None:
    content = fromstring(_for_xml(part.markup.decode("utf-8", "replace")))
    _tidy(content, name)
    if content.find("g") is None:
        return
    SubElement(SubElement(root, "clipPath", id=name), "rect", _box(part.visible))
    clipped = SubElement(root, "g", {"clip-path": f"url(#{name})"})
    placed = SubElement(clipped, "g", transform=f"translate({part.corner.x()},{part.corner.y()})")
    placed.extend(child for child in content if child.tag not in ("title", "desc"))


def _tidy(element: Element, prefix: str) -> None:
    """Makes ids unique, and drops the group that Qt writes for every pen that goes unused."""
    element.tag = element.tag.rpartition("}")[2]
    if element.get("stroke") == _UNSEEN_PEN:
        element.set("stroke", "none")
    for name, value in element.items():
        if name == "id":
            element.set(name, f"{prefix}-{value}")
        elif value.startswith("url(#"):
            element.set(name, value.replace("#", f"#{prefix}-", 1))
    for child in element:
        _tidy(child, prefix)
    element[:] = [child for child in element if len(child) or child.tag not in ("g", "defs")]
    _flatten(element)


def _flatten(group: Element) -> None:
    """Moves a plot's lines from the data's units into the page's.

    Qt marks their strokes as not scaling, but many programs ignore that and draw blots.
    """
    matrix = re.fullmatch(r"matrix\((.*)\)", group.get("transform", ""))
    shapes = {
        shape: "d" if "d" in shape.attrib else "points"
        for shape in group
        if shape.get("vector-effect") == "non-scaling-stroke"
        and shape.attrib.keys() & {"d", "points"}
    }
    if matrix is None or not shapes or len(shapes) < len(group):
        return
    a, b, c, d, e, f = map(float, matrix[1].split(","))

    def moved(point: re.Match[str]) -> str:
        x, y = float(point[1]), float(point[2])
        return f"{a * x + c * y + e:.2f},{b * x + d * y + f:.2f}"

    del group.attrib["transform"]
    for shape, name in shapes.items():
        shape.set(name, _POINT.sub(moved, shape.attrib[name]))
        del shape.attrib["vector-effect"]


def _box(rect: QRect) -> dict[str, str]:
    sides = {"x": rect.x(), "y": rect.y(), "width": rect.width(), "height": rect.height()}
    return {name: str(value) for name, value in sides.items()}


def _for_xml(text: str) -> str:
    """XML cannot hold control characters, so each becomes its picture, such as ␁."""

    def replacement(match: re.Match[str]) -> str:
        character = match[0]
        return chr(_CONTROL_PICTURES + ord(character)) if character < " " else "\ufffd"

    return _NOT_IN_XML.sub(replacement, text)
