import json

import pytest

from rnnviz.text.reading.decoding import UncertainEncoding, decode
from rnnviz.text.reading.gutenberg import without_boilerplate
from rnnviz.text.reading.markup import html_text, markdown_text
from rnnviz.text.reading.notebook import notebook_text

ENGLISH = "“It’s a naïve plan,” said Zoë at the café, and the rain went on falling. "
CHINESE = "从前，山下有一个小村子。村里的孩子每天到河边去玩，老人们坐在大树下说话。"
HEADER = (
    "The Project Gutenberg eBook of Boats\n\nTitle: Boats\n\n"
    "*** START OF THE PROJECT GUTENBERG EBOOK BOATS ***\n\n"
)
FOOTER = "\n*** END OF THE PROJECT GUTENBERG EBOOK BOATS ***\n\n" + 8 * (
    "A clause. " * 150 + "\n\nThese are Project Gutenberg's\nterms.\n\n"
)


@pytest.mark.parametrize("text", [ENGLISH, CHINESE])
def test_a_damaged_file_is_refused_with_a_remedy_that_works(text):
    damaged = text.encode() * 20 + b"\xff" + text.encode()
    with pytest.raises(UncertainEncoding, match=r"damaged.*--encoding.*utf-8"):
        decode(damaged, "a.txt")
    assert decode(damaged, "a.txt", "utf-8").text.startswith(text * 20)


@pytest.mark.parametrize("text", ["a", "é", "你好", "😀", "SÃO PAULO, IRMÃ"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_short_clean_file_is_read(text, encoding):
    assert decode(text.encode(encoding), "a.txt").text == text


@pytest.mark.parametrize("escaped", [False, True])
def test_text_that_was_encoded_twice_is_refused_and_can_be_mended(escaped):
    text = ENGLISH + "😀"
    saved = json.dumps([text.encode().decode("latin-1"), "é"], ensure_ascii=escaped).encode()
    with pytest.raises(UncertainEncoding, match="--encoding utf-8-twice"):
        decode(saved, "a.json")
    assert json.loads(decode(saved, "a.json", "utf-8-twice").text) == [text, "é"]


def test_text_that_was_encoded_twice_can_be_read_as_it_is(load):
    garbled = "It’s the café by the old harbour, and it’s open. ".encode().decode("cp1252") * 3
    assert "doubly encoded" in str(load(garbled, encoding="utf-8").report.notices[-1])
    assert "café" in load(garbled, encoding="utf-8-twice").vocabulary


@pytest.mark.parametrize("length", [1000, 9000])
@pytest.mark.parametrize("wrapped", ["yn", "ny", "yy", "yny"])
def test_joined_books_are_all_read(wrapped, length):
    books = [f"book{number} " * length + "\n" for number in range(len(wrapped))]
    text = "".join(
        HEADER + book + FOOTER if has_header == "y" else book
        for book, has_header in zip(books, wrapped, strict=True)
    )
    notices = []
    chunks = (text[start : start + 7001] for start in range(0, len(text), 7001))
    assert "".join(without_boilerplate(chunks, notices)).split() == "".join(books).split()
    assert "left out" in str(notices[0])


@pytest.mark.parametrize(
    "hidden",
    [
        "<div hidden>un<div>se</div>en</div>",
        '<span style="color: red; DISPLAY: none">un<br>seen</span>',
        "<p hidden>unseen<p>",
        "<ul><li hidden>un<ul><li>seen</ul></ul>",
        "<input hidden><table><tr hidden><td>unseen</table>",
    ],
)
def test_hidden_text_is_left_out_and_counted(hidden):
    notices = []
    page = f"<p>one</p>{hidden}<button>Yes</button><button>No</button> t<b>w</b>o"
    assert "".join(html_text([page], notices=notices)).split() == ["one", "Yes", "No", "two"]
    assert str(notices[0]).endswith(": 6.")


@pytest.mark.parametrize("tag", ["<script>", "<title>", "<textarea>", "<file>", "<!--"])
@pytest.mark.parametrize("before", ["Run ", ""])
def test_a_tag_that_markdown_only_mentions_is_text(tag, before):
    text = f"{before}{tag} now.\n\nThen `{tag}` *rest*.\n\n<script>\nx\n\ny\n</script>\n\nEnd"
    read = "".join(markdown_text(iter([text])))
    assert read.split() == f"{before}{tag} now. Then {tag} rest. End".split()


def test_a_notebook_gives_its_cells_and_counts_the_rest():
    cells = [
        {"source": ["One\n", "two ![](data:image/png;base64,AAAA)"]},
        {"source": "plot()", "outputs": [{"data": {"image/png": "AAAA" * 99}}]},
    ]
    notices = []
    text = notebook_text(json.dumps({"cells": cells}), "a.ipynb", notices)
    assert text == "One\ntwo ![]()\n\nplot()\n"
    assert str(notices[0]).endswith(": 2.")
