import gzip
import random
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnnviz.errors import RnnvizError
from rnnviz.text import limits
from rnnviz.text.corpus import TextOptions
from rnnviz.text.sources import load_corpus

ENGLISH = (
    "“It’s a naïve plan,” said Zoë at the café. Nobody answered her, and the rain went on "
    "falling over the old harbour. At last the keeper put down his cup. He had seen worse. "
)
PLAIN = "The boat left the harbour before dawn, and nobody saw it go. It never came back again. "
SIMPLIFIED = "从前，山下有一个小村子。村里的孩子每天到河边去玩，老人们坐在大树下说话。"
TRADITIONAL = "從前，山下有一個小村子。村裡的孩子每天到河邊去玩，老人們坐在大樹下說話。"
JAPANESE = "むかし、山の下に小さな村がありました。子どもたちは毎日川へ遊びに行きました。"
KOREAN = "옛날에 산 아래에 작은 마을이 있었습니다. 아이들은 매일 강가에서 놀았습니다. "
RUSSIAN = "Давным-давно под горой стояла маленькая деревня. Дети каждый день играли у реки. "
SAVED = [
    *[(ENGLISH, name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")],
    *[(SIMPLIFIED, name) for name in ("gbk", "gb18030", "utf-16", "utf-16-le")],
    (ENGLISH, "gb18030"),
    (TRADITIONAL, "big5"),
    (TRADITIONAL, "gbk"),
    (JAPANESE, "shift_jis"),
    (JAPANESE, "euc_jp"),
    (KOREAN, "euc_kr"),
    (RUSSIAN, "cp1251"),
    (RUSSIAN, "koi8_r"),
]


@pytest.mark.parametrize(("text", "encoding"), SAVED, ids=[name for _, name in SAVED])
@pytest.mark.parametrize("newline", ["\r\n", "\r"], ids=["crlf", "cr"])
def test_the_encoding_is_found(preview, text, encoding, newline):
    saved = ((text + newline) * 2).encode(encoding)
    assert preview(saved, tokens="char") == list((text + "\n") * 2)[:200]


@pytest.mark.parametrize(
    ("text", "encoding"), [(ENGLISH, "utf-8"), (PLAIN, "utf-8"), (TRADITIONAL, "big5")]
)
def test_bad_bytes_are_replaced_and_counted(load, text, encoding):
    report = load((text.encode(encoding) + b"\xff") * 2, tokens="char").report
    assert "".join(report.preview).startswith(text + "\ufffd")
    assert str(report.notices[-1]).endswith(": 2.")


def test_a_stray_zero_byte_does_not_mean_utf_16(preview):
    assert preview(PLAIN + "\0 \0" + PLAIN) == preview(PLAIN * 2)


def test_a_chosen_encoding_is_used(load):
    polish = "Zażółć gęślą jaźń, a potem idź spać.\n"
    report = load(polish.encode("cp1250"), tokens="char", encoding="windows-1250").report
    assert (report.encoding, "".join(report.preview)) == ("cp1250", polish)
    with pytest.raises(RnnvizError, match="not valid utf-8"):
        load(SIMPLIFIED.encode("gbk"), encoding="utf-8")


@pytest.mark.parametrize("name", ["klingon", "base64", "idna", "a\0"])
def test_an_unknown_encoding_is_refused(load, name):
    with pytest.raises(RnnvizError, match="no encoding"):
        load(ENGLISH, encoding=name)


@pytest.mark.parametrize("width", [25, 40, 72])
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_wrapped_prose_is_not_a_list(preview, width, gap):
    wrapped = gap.join([textwrap.fill(ENGLISH, width)] * 6)
    assert preview(wrapped) == preview(gap.join([ENGLISH] * 6))


@pytest.mark.parametrize(
    "lines",
    [
        ["ann", "mary jane", "bartholomew", "li"],
        ["the wind is in the reeds,", "the moon is on the sea", "and all that the night needs"],
        ["河水向东流", "白云山上走"],
    ],
)
def test_a_list_keeps_its_lines(load, lines):
    text = "\n".join(lines * 6)
    assert load(text).report.preview.count("<s>") == 6 * len(lines)
    assert load(text, layout="prose").report.preview.count("<s>") == 1


@pytest.mark.parametrize("repeats", [2, 376, 900])
def test_gutenberg_boilerplate_is_dropped(load, repeats):
    book = PLAIN * repeats
    wrapped = (
        "A licence.\n\n*** START OF THE PROJECT GUTENBERG EBOOK THE\nBOAT ***\n\n"
        f"{book}\n\nEnd of Project Gutenberg's Boat\n\n*** END OF THE PROJECT GUTENBERG EBOOK ***\n"
        "More licence.\n"
    )
    corpus = load(wrapped * 2)
    assert corpus.train.tolist() == load(book * 2).train.tolist()
    assert "Gutenberg" in str(corpus.report.notices[0])


def test_markdown_reads_as_its_prose(preview):
    marked = f"---\na: x\n---\n# The *boat*\n\n-\u00a0a [link](a.md)\n- `snake_case`\n\n> {PLAIN}"
    assert preview(marked, "a.md") == preview(f"The boat\n\na link\n\nsnake_case\n\n{PLAIN}")
    assert preview(marked, "a.md", tokens="char")[:4] == list("---\n")


def test_gzip(load, preview):
    packed = gzip.compress(ENGLISH.encode("utf-16"))
    assert preview(packed, "a.txt.gz") == preview(ENGLISH)
    with pytest.raises(RnnvizError, match="incomplete gzip"):
        load(packed[:-12], "a.txt.gz")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_counts_unpacked_bytes(load, monkeypatch, pack):
    monkeypatch.setattr(limits, "MAX_CORPUS_BYTES", limits.MEGABYTE)
    with pytest.raises(RnnvizError, match="limit of 1 MB"):
        load(pack(b"a " * limits.MEGABYTE))


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.txt", b"%PDF-1.7\n" + PLAIN.encode() * 9, "a PDF"),
        ("a.docx", b"PK\3\4" + PLAIN.encode() * 9, "a Word document"),
        ("a.png", b"\x89PNG\r\n", "an image"),
        ("a.txt", random.Random(0).randbytes(5000), "a binary file"),
        ("a.gz", gzip.compress(bytes(5000), mtime=0), "a binary file"),
    ],
    ids=["pdf", "word", "image", "noise", "zeros"],
)
@pytest.mark.parametrize("encoding", [None, "latin-1", "utf-16"])
def test_binaries_are_refused_by_name(load, name, content, kind, encoding):
    with pytest.raises(RnnvizError, match=f"“{name}” is {kind}"):
        load(content, name, encoding=encoding)


def test_a_folder_is_read_in_order_with_each_file_in_its_own_encoding(tmp_path, preview):
    folder = tmp_path / "book"
    (folder / "part").mkdir(parents=True)
    with pytest.raises(RnnvizError, match="no text files"):
        load_corpus(folder, TextOptions())
    (folder / "10.txt").write_bytes(ENGLISH.encode("cp1252"))
    (folder / "2.txt").write_bytes("A title".encode("utf-16"))
    (folder / "part" / "a.md").write_bytes(b"**End**")
    (folder / ".hidden").write_bytes(b"secret")
    (folder / "cover.png").write_bytes(b"\x89PNG\r\n")
    corpus = load_corpus(folder, TextOptions())
    assert corpus.name == "book"
    assert list(corpus.report.preview) == preview(f"A title\n\n{ENGLISH}\n\nEnd")
    assert "cover.png" in str(corpus.report.notices[-1])


FRAGMENTS = [*b'\n\r\t\0,;"\\[]{}: 1\xff\xfe\x81\xe4', *PLAIN.encode()[:6]]
BYTES = st.binary(max_size=300) | st.lists(st.sampled_from(FRAGMENTS), max_size=120).map(bytes)


@pytest.mark.parametrize("suffix", ["txt", "md", "csv", "tsv", "json", "txt.gz"])
@given(
    start=st.sampled_from([b"", b"\xff\xfe", b"\x1f\x8b", b'["', PLAIN.encode() * 2]),
    rest=BYTES,
    tokens=st.sampled_from(["word", "char", "whitespace"]),
    encoding=st.sampled_from([None, None, "utf-16", "gbk", "utf-7"]),
)
def test_any_bytes_give_a_corpus_or_our_error(load, suffix, start, rest, tokens, encoding):
    try:
        corpus = load(start + rest, f"any.{suffix}", tokens=tokens, encoding=encoding)
    except RnnvizError as error:
        assert f"any.{suffix}" in str(error)
    else:
        assert corpus.report.tokens == len(corpus.train) + len(corpus.valid) - 2
        assert len(corpus.valid) > 1
        assert corpus.train.max() < len(corpus.vocabulary)
        assert corpus.tokenizer.split(corpus.sentence)
