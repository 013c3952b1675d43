import csv
import io

import pytest

from rnnviz.errors import RnnvizError

CELLS = [
    'The food was "very" good, and we stayed',
    "A long wait;\nnobody came to the table",
    "We paid 3.50 for tea, which was cold",
    "Never again, said my brother",
]
HEADER = ["id", "name", "review"]
ROWS = [[number, name, cell] for number, (name, cell) in enumerate(zip("ABCD", CELLS, strict=True))]
PROSE = "\n\n".join(CELLS)


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "rows",
    [
        [HEADER, *ROWS],
        [["Reviews"], [], HEADER, *ROWS, ["End of report"]],
        [["Reviews", "", ""], ["Made:", "today", ""], HEADER, ["", "", ""], *ROWS],
        [HEADER, *ROWS[:2], [], HEADER, *ROWS[2:]],
        [["", "review"], *enumerate(CELLS)],
        [["review"], *([cell] for cell in CELLS)],
    ],
    ids=["plain", "title", "padded title", "repeated header", "unnamed index", "one column"],
)
def test_the_column_with_most_text_is_read(load, preview, rows, separator):
    report = load(table(rows, delimiter=separator), "a.csv").report
    assert report.column == "review"
    assert list(report.preview) == preview(PROSE)


def test_a_table_with_no_header_keeps_its_first_row(load, preview):
    report = load(table(ROWS), "a.csv").report
    assert (report.columns, report.column) == (("1", "2", "3"), "3")
    assert list(report.preview) == preview(PROSE)


def test_unquoted_text_keeps_its_commas_and_quotes(preview):
    lines = ['"Go," he said, and left', "Well, no", "It was late, and dark", "Nobody came at all"]
    expected = preview("\n\n".join(lines))
    assert preview("\n".join(["text", *lines]), "a.csv") == expected
    assert preview("n\ttext\n" + "".join(f"1\t{line}\n" for line in lines), "a.tsv") == expected


@pytest.mark.parametrize("column", ["name", "NAME", "2"])
def test_a_column_can_be_chosen(load, column):
    report = load(
        "sep=;\n" + table([HEADER, *ROWS * 3], delimiter=";"), "a.csv", column=column
    ).report
    assert (report.columns, report.column) == (tuple(HEADER), "name")
    assert report.preview[:4] == ("a", "<s>", "b", "<s>")


def test_mistakes_are_named(load):
    with pytest.raises(RnnvizError, match="It has: id, name, review"):
        load(table([HEADER, *ROWS]), "a.csv", column="text")
    with pytest.raises(RnnvizError, match="line 7 is never closed"):
        load(table([HEADER, *ROWS]) + '5,E,"open\n6,F,more\n', "a.csv")
    report = load(table([HEADER, *ROWS]) + "5,E,cut, short\n", "a.csv").report
    assert (report.rows, report.left_out) == (5, {"too_wide": 1})


def test_a_repeated_link_is_not_the_text(load):
    link = '<a href="http://example.com/app" rel="nofollow">Sent from my telephone</a>'
    report = load(
        table([["via", "text"], *([link, f"tired {w} &lt;3"] for w in PROSE.split())]), "a.csv"
    ).report
    assert (report.column, report.preview[:5]) == ("text", ("tired", "the", "<", "3", "<s>"))
    assert "The input is “text”" in str(report.notices[0])


def test_line_breaks_in_cells(preview):
    rows = [HEADER, *([n, "A", f"{CELLS[0]}<br /><br />{CELLS[2]}"] for n in range(2))]
    assert preview(table(rows), "a.csv") == preview(f"{CELLS[0]}\n\n{CELLS[2]}\n\n" * 2)
    song = "Over the hills we go\nInto the night\nSinging as we walk along\nBy candle light"
    rows = [HEADER, *([n, "A", song] for n in range(3))]
    assert preview(table(rows), "a.csv").count("<s>") == 12


@pytest.mark.parametrize(("first", "count"), [("ann", 13), ("name", 12)])
def test_a_list_of_names_may_have_no_header(preview, first, count):
    assert preview("\n".join([first, *["bo", "cy", "dee"] * 4]), "a.csv").count("<s>") == count


def test_a_text_file_with_tabs_is_a_table_unless_they_indent(load, preview):
    lines = [cell for cell in CELLS if "\n" not in cell]
    assert preview("".join(f"{line}.\t1\n" for line in lines)) == preview(".\n".join([*lines, ""]))
    assert load("".join(f"\t{line}\n" for line in lines)).report.columns == ()
