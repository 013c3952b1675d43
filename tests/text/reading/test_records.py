import json

import pytest

from rnnviz.errors import RnnvizError

TEXTS = [f"Café number {n} was shut, so we went home" for n in range(4)]
RECORDS = [{"id": n, "by": {"name": "Ann Lee"}, "text": text} for n, text in enumerate(TEXTS)]


@pytest.mark.parametrize(
    ("content", "column"),
    [
        (json.dumps(RECORDS, indent=1), "text"),
        ("\n\n".join(map(json.dumps, RECORDS)), "text"),
        ("// reviews\n" + ",\n".join(map(json.dumps, RECORDS)), "text"),
        (json.dumps({"version": "one", "data": RECORDS}), "data.text"),
        (json.dumps(dict(zip("abcd", RECORDS, strict=True))), "text"),
        (json.dumps([{"title": "Shut", "lines": TEXTS}]), "lines"),
        (json.dumps(TEXTS), None),
    ],
    ids=["array", "lines", "commas", "wrapped", "keyed", "nested list", "strings"],
)
def test_the_field_with_most_text_is_read(load, preview, content, column):
    report = load(content, "a.json").report
    assert report.column == column
    assert list(report.preview) == preview("\n\n".join(TEXTS))


@pytest.mark.parametrize("column", ["by.name", "name"])
def test_a_field_can_be_chosen(load, column):
    report = load(json.dumps(RECORDS), "a.json", column=column, tokens="char").report
    assert report.columns == ("by.name", "text")
    assert "".join(report.preview) == "Ann Lee\n" * 4


def test_huge_numbers_and_half_characters_do_no_harm(preview):
    content = f'[{"9" * 5000}, "\\ud83d{TEXTS[0]}"]'
    assert preview(content, "a.json", tokens="char") == list(f"\ufffd{TEXTS[0]}\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"a": "b"}\n{"a": }\n', "line 2, column 7"),
        ('["a", "b"', "not valid JSON"),
        ("[1, 2]", "holds no text"),
        ("[" * 65 + '"a"' + "]" * 65, "limit of 64"),
        ("[" * 100_000, "limit of 64"),
    ],
    ids=["broken", "cut short", "numbers", "deep", "bottomless"],
)
def test_mistakes_are_named(load, content, cause):
    with pytest.raises(RnnvizError, match=cause):
        load(content, "a.jsonl")


def test_styled_runs_are_joined_and_other_nested_parts_are_mentioned(load, preview):
    styled = [{"text": ["Café ", {"type": "bold", "text": "number"}, text[11:]]} for text in TEXTS]
    assert preview(json.dumps(styled), "a.json") == preview("\n\n".join(TEXTS))
    odd = [*RECORDS, {"text": {"quote": "Hello"}}]
    assert "“text.quote”" in str(load(json.dumps(odd), "a.json").report.notices[0])
