"""Works out a file's encoding from its bytes. The locale plays no part."""

import codecs
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from rnnviz.progress import Progress
from rnnviz.text.normalise import REPLACEMENT

_MARKS = {  # UTF-32's come first, as one of them starts with UTF-16's
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
# The codes of each encoding's punctuation and everyday characters. The right encoding puts
# nearly all of a text there and a wrong one does not, even when it decodes with no error;
# and, unlike charset-normalizer's verdict, the share survives a damaged byte.
_EVERYDAY = {
    "cp949": rb"[\xa1\xb0-\xc8][\xa1-\xfe]",
    "gb18030": rb"[\xa1\xa3\xb0-\xd7][\xa1-\xfe]",
    "big5hkscs": rb"[\xa1\xa2\xa4-\xc6].",
    "shift_jis": rb"[\x81-\x83\x88-\x98].",
    "euc_jp": rb"[\xa1\xa3-\xa5\xb0-\xcf][\xa1-\xfe]",
}
_WESTERN = re.compile("[\xa0-\u017f–—―‘’“”…]")
_KANA = "[\u3041-\u30ff]"
_HALLMARKS = {"cp949": "[\uac00-\ud7a3] ", "shift_jis": _KANA, "euc_jp": _KANA}
_WINDOWS_VARIANTS = {"big5hkscs": "cp950", "shift_jis": "cp932"}
_OTHER_ALPHABETS = ["cp1251", "koi8_r", "cp1253", "cp1255", "cp1256", "cp874"]
_NEVER_WESTERN = b"\x81\x8d\x8f\x90\x9d\xfe\xff"
_ASCII = bytes(range(128))
_SAMPLED_BLOCKS = 3


def unicode_form(head: bytes) -> str | None:
    """The encoding that a byte order mark, or the zero bytes of UTF-16, give away."""
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    if b"\0" not in head:
        return None
    head = head[:4096]
    # In other encodings a stray zero byte leaves nearly all the spaces without a partner.
    expected = max(len(head) / 400, (head.count(b" ") + head.count(b"\n")) / 4)
    for encoding in ("utf-16-le", "utf-16-be"):
        text = head.decode(encoding, "replace")
        spaces = sum(map(text.count, " \n，。"))
        if spaces > expected and text.count(REPLACEMENT) <= len(text) / 200 + 1:
            return encoding
    return None


def detect(blocks: Sequence[bytes], progress: Progress) -> str:
    if form := unicode_form(blocks[0]):
        return form
    bad = good = 0
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    for index, block in enumerate(blocks):
        progress(index / len(blocks))
        if not block.isascii():
            text = decoder.decode(block)
            replaced = text.count(REPLACEMENT) - block.count(REPLACEMENT.encode())
            bad += replaced
            good += len(text) - len(text.encode("ascii", "ignore")) - replaced
    # Legacy bytes form a valid UTF-8 sequence by chance far less often than not.
    if good >= bad:
        return "utf-8"
    samples = list(islice((block for block in blocks if not block.isascii()), _SAMPLED_BLOCKS))
    sample = b"".join(samples)
    share, encoding = max(
        ((_everyday_share(sample, name), name) for name in _EVERYDAY), key=lambda pair: pair[0]
    )
    if share < 0.5:
        return _single_byte(sample)
    variants = (encoding, _WINDOWS_VARIANTS.get(encoding, encoding))
    return min(variants, key=lambda name: sample.decode(name, "replace").count(REPLACEMENT))


def _everyday_share(sample: bytes, encoding: str) -> float:
    text = sample.decode(encoding, "replace")
    runs = re.findall(r"[^\0-\x7f]+", text)
    counts = Counter("".join(runs))
    total = counts.total()
    if total <= 1.5 * len(runs):
        # Lone characters among ASCII are accents and punctuation, in the right encoding.
        western = sum(n for char, n in counts.items() if _WESTERN.match(char))
        return float(western > 0.9 * total)
    if len(re.findall(f"{REPLACEMENT}[ ,.\r\n]", text)) > 2 + len(runs) / 8:
        return 0.0  # words of an odd length: the script takes one byte a letter
    if encoding in _HALLMARKS and len(re.findall(_HALLMARKS[encoding], text)) < total / 8:
        return 0.0
    everyday = re.compile(_EVERYDAY[encoding], re.DOTALL)
    found = sum(n for char, n in counts.items() if everyday.match(char.encode(encoding, "ignore")))
    return found / total


def _single_byte(sample: bytes) -> str:
    high = sample.translate(None, _ASCII)
    if len(high) > len(sample) / 3:
        from charset_normalizer import from_bytes

        best = from_bytes(sample[:8192], cp_isolation=_OTHER_ALPHABETS).best()
        return best.encoding if best else "utf-8"
    damaged = len(high.translate(None, _NEVER_WESTERN)) <= len(high) * 2 / 3
    return "utf-8" if damaged else "cp1252"
