import gzip
import random
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnnviz.errors import RnnvizError
from rnnviz.text import limits
from rnnviz.text.corpus import TextOptions
from rnnviz.text.reading.markup import markdown_text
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
POLISH = "Młynarz przyniósł świeży chleb, zanim wzeszło słońce. Później poszedł spać. "
SAVED = [
    *[(ENGLISH, name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")],
    *[(SIMPLIFIED, name) for name in ("gbk", "gb18030", "utf-16")],
    (POLISH, "cp1250"),
    (JAPANESE, "iso2022_jp"),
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
    report = load((text.encode(encoding) + b"\xff") * 2, tokens="char", encoding=encoding).report
    assert "".join(report.preview).startswith(text + "\ufffd")
    assert str(report.notices[-1]).endswith(": 2.")


def test_a_guess_is_shown_with_its_words(load):
    (notice,) = map(str, load((POLISH * 3).encode("cp1250")).report.notices)
    assert notice.startswith("Read as cp1250, which gives “Młynarz”, “przyniósł”")
    assert load(ENGLISH * 3).report.notices == ()


def test_the_guess_sees_the_whole_file(load):
    assert "café" in load((PLAIN * 3000 + ENGLISH * 400 + PLAIN * 500).encode("cp1252")).vocabulary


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


SHORT = (
    "The miller's boy took two lanterns down to the harbour before anyone was awake.",
    "Our neighbour Ann painted the broken gate behind the school, and then went home to bed.",
    "Nobody in the village could remember a winter that had lasted as long as that one.",
)


@pytest.mark.parametrize(
    ("paragraphs", "gap"), [([ENGLISH] * 6, "\n"), ([ENGLISH] * 6, "\n\n"), (SHORT * 3, "\n\n")]
)
def test_wrapped_prose_gives_the_same_tokens_at_any_width(preview, paragraphs, gap):
    flat = preview(gap.join(paragraphs))
    for width in range(12, 100):
        assert preview(gap.join(textwrap.fill(p, width) for p in paragraphs)) == flat, width


@pytest.mark.parametrize("text", [ENGLISH.strip(), "A well-kept path. " * 3 + "End", SIMPLIFIED])
def test_the_prose_layout_unwraps_characters_too(load, text):
    flat, wrapped = ("\n\n".join([part] * 900) for part in (text, textwrap.fill(text, 7)))
    if text != SIMPLIFIED:
        wrapped = "\n\n".join([textwrap.fill(text, 9, break_long_words=False)] * 900)
    corpus = load(wrapped, tokens="char", layout="prose")
    assert corpus.train.tolist() == load(flat, tokens="char").train.tolist()
    assert corpus.layout == "prose"


@pytest.mark.parametrize(
    "lines",
    [
        ["ann", "mary jane", "bartholomew", "li"],
        ["the wind is in the reeds,", "the moon is on the sea", "and all that the night needs"],
        ["The wind is in the reeds", "And the moon is very high", "All the boats are coming in"],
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


def test_verse_with_a_cry_in_mid_line_stays_verse(load):
    stanza = "The tide is at the harbour wall,\nAnd Oh! the night is growing cold,\n"
    stanza += "The lamps are lit in every hall,\nAnd all the tales are long since told.\n\n"
    assert load(stanza * 4).layout == load(stanza.lower().replace(",", "") * 4).layout == "lines"


def test_an_old_gutenberg_header_is_dropped(preview):
    header = "The Project Gutenberg Etext\n\n*END*THE SMALL PRINT! FOR ETEXTS*Ver.04*END*\n\n"
    assert preview(header + ENGLISH) == preview(ENGLISH)


def test_a_web_page_reads_as_its_text_and_is_no_table(load, preview):
    page = f"<!DOCTYPE html><style>p {{}}</style><h1>A &amp; <i>B</i></h1>\n<p>{ENGLISH}<![x]>"
    assert preview(page, "a.html") == preview(f"A & B\n\n{ENGLISH}")
    spaced = f"<p><b>a </b> </p><p>{ENGLISH}"
    assert preview(spaced, "a.html", tokens="char")[:3] == list("a\n\n")
    with pytest.raises(RnnvizError, match="is a web page, not a"):
        load(page, "a.csv")


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("".join(f"{n}\n00:00:0{n},000 --> 00:00:09,000\n{PLAIN}\n\n" for n in range(5)), "markup"),
        (f'<p class="first line">{PLAIN}</p>' * 3, "markup"),
        (f"{PLAIN}\n" * 30, "repeated lines"),
    ],
    ids=["subtitles", "tags", "repeats"],
)
def test_what_is_not_prose_gets_a_warning(load, text, warning):
    assert warning in str(load(text).report.notices[-1])


def test_markdown_reads_as_its_prose(preview):
    marked = f"---\na: x\n---\n# The *boat*\n\n- a [link](a.md)\n- `snake_case`\n\n> {PLAIN}"
    assert preview(marked, "a.md") == preview(f"The boat\n\na link\n\nsnake_case\n\n{PLAIN}")
    assert preview(marked.replace("\n", " \n"), "a.md") == preview(marked, "a.md")
    assert preview(marked, "a.md", tokens="char")[:4] == list("---\n")


@pytest.mark.parametrize("line_end", ["\n", "  \n"], ids=["soft", "hard"])
def test_markdown_keeps_its_line_ends_but_not_inside_a_row(line_end):
    row = "<table>\n<tr>\n<td>left</td>\n<td>right</td>\n</tr>\n</table>"
    text = "".join(markdown_text(iter([f"*one*{line_end}two\n\n{row}\n\nthree\nfour"])))
    lines = [line.split() for line in text.strip().split("\n")]
    assert lines == [["one"], ["two"], [], ["left", "right"], [], ["three"], ["four"]]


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
@pytest.mark.parametrize("encoding", [None, "latin-1"])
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
