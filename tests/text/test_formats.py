"""Each format of labelled data, the questions that a file leaves open, and the count of rows."""

import json
import zipfile

import pytest

import rnnviz
from rnnviz.errors import RnnvizError
from rnnviz.storage.run_file import load_run
from rnnviz.tasks.registry import task_of
from rnnviz.text.corpus import TextOptions
from rnnviz.text.examples import AnswerForm
from rnnviz.text.reading.rows import UnsettledError
from rnnviz.text.user_records import read_records
from rnnviz.training.recipe import read_corpus

ROWS = [
    (f"Visit {i} was {'fine' if i % 2 else 'dull'}.", "pos" if i % 2 else "neg") for i in range(40)
]
SENTENCES = [[("Ann", "B-PER"), ("saw", "O"), ("#", "O"), (f"w{i}", "B-LOC")] for i in range(12)]


def lines(pattern, rows=ROWS):
    return "".join(pattern.format(*row, i=i) + "\n" for i, row in enumerate(rows))


def blocks(pattern, above=""):
    return "".join(above + lines(pattern, sentence) + "\n" for sentence in SENTENCES)


@pytest.fixture
def write(tmp_path):
    def write(files):
        """Saved as Windows saves text. Gives the file, or the folder if there are several."""
        for name, text in files.items():
            path = tmp_path / "data" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8-sig", newline="\r\n")
        return path if len(files) == 1 else tmp_path / "data"

    return write


CLASSIFY = {
    "usual name": {"a.csv": "text,split,emotion\n" + lines("{0},train,{1}")},
    "odd header": {"a.csv": "How was your visit to us?,Mood\n" + lines("{0},{1}")},
    "early blanks": {"a.csv": lines("{0},{1},", ROWS[:9]) + lines("{0},{1},2020-01-02", ROWS[9:])},
    "fasttext": {"a.txt": lines("__label__{1} {0}")},
    "first word": {"a.txt": lines("{1} {0}")},
    "json": {"a.json": json.dumps([{"text": t, "x": [{"k": t * 3}], "y": y} for t, y in ROWS])},
    "suffix": {"a.neg": lines("{0}", ROWS[::2]), "a.pos": lines("{0}", ROWS[1::2]), "README": "Hi"},
    "aligned": {"labels.txt": lines("{1}"), "texts.txt": lines("{0}")},
    "parts": {"train/unsup/0.txt": "No label."}
    | {f"{'test' if i < 8 else 'train'}/{y}/{i}.txt": t for i, (t, y) in enumerate(ROWS)},
}


@pytest.mark.parametrize("kind", CLASSIFY)
def test_each_format_gives_the_same_texts_and_labels(write, kind):
    path = write(CLASSIFY[kind])
    records = read_records(path, TextOptions(), AnswerForm.LABEL).rows
    assert sorted((record.text, record.answer) for record in records) == sorted(ROWS)
    corpus = read_corpus(path, {"task": "classify"})
    assert corpus.classes == {"neg": 20, "pos": 20}
    assert len(corpus.examples[1]) == (8 if kind == "parts" else 4)


TAG = {
    "a.txt": blocks("{0} X {1}", "# id = 1 of many\n"),
    "a.tsv": blocks("{i}\t{0}\t{1}", "#\tpage\tone\n"),
    "blank.csv": "word,tag\n" + blocks("{0},{1}"),
    "ids.csv": "sentence_id,words,labels\n"
    + "".join(lines(f"{n},{{0}},{{1}}", s) for n, s in enumerate(SENTENCES)),
    "lists.csv": "tokens,tags\n"
    + "".join(f'"{[w for w, _ in s]}","{[t for _, t in s]}"\n' for s in SENTENCES),
    "a.jsonl": "".join(
        json.dumps({"tokens": [w for w, _ in s], "ner_tags": [t for _, t in s]}) + "\n"
        for s in SENTENCES
    ),
    "slash.txt": "".join(" ".join(map("/".join, s)) + "\n" for s in SENTENCES),
    "a.conllu": blocks("{i}\t{0}\t_\t{1}" + "\t_" * 6, "# text = x\n"),
}


@pytest.mark.parametrize("name", TAG)
def test_each_format_gives_the_same_words_and_tags(write, name):
    path = write({name: TAG[name]})
    records = read_records(path, TextOptions(), AnswerForm.TAGS).rows
    assert [list(zip(one.text, one.answer, strict=True)) for one in records] == SENTENCES
    for flag in ("column", "label"):
        with pytest.raises(RnnvizError, match="no column or field “nothing”"):
            read_corpus(path, {"task": "tag", flag: "nothing"})


def test_conllu_gives_the_fields_that_are_asked_for(write):
    path = write({"a.conllu": "1\tDogs\tdog\tNOUN\t_\tNumber=Plur\t0\troot\t_\t_\n"})
    for label, tag in (("feats", "Number=Plur"), ("head", "0")):
        (record,) = read_records(
            path, TextOptions(column="lemma", label=label), AnswerForm.TAGS
        ).rows
        assert (record.text, record.answer) == (["dog"], [tag])


def test_stray_quotes_merge_no_rows(write):
    text = (
        lines("{0}\t{1}").replace("Visit 3 ", '"Visit 3 ').replace("9 was fine.", '9 was fine."', 1)
    )
    assert read_corpus(write({"a.tsv": text}), {"task": "classify"}).example_count == 40


def test_a_workbook_keeps_its_row_numbers_and_whole_numbers(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    for row in ([], ["Visits"], ["text", "label"], ["Fine.", 1], [], ["Dull.", 0.0]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    records = read_records(tmp_path / "a.xlsx", TextOptions(), AnswerForm.LABEL).rows
    assert [(one.number, one.answer) for one in records] == [(4, "1"), (6, "0")]
    zipfile.ZipFile(tmp_path / "b.xlsx", "w").close()
    with pytest.raises(RnnvizError, match="Excel workbook"):
        read_corpus(tmp_path / "b.xlsx", {})


def test_several_possible_answers_are_a_question(write):
    path = write({"a.csv": "text,mood,again\n" + lines("{0},{1},x{1}")})
    with pytest.raises(UnsettledError, match="mood, again"):
        read_corpus(path, {"task": "classify"})
    assert set(read_corpus(path, {"task": "classify", "label": "again"}).classes) == {
        "xneg",
        "xpos",
    }


def test_a_doubtful_header_is_a_question(write):
    path = write({"a.csv": "good film,pos\nbad film,neg\n"})
    with pytest.raises(UnsettledError, match="--header"):
        read_records(path, TextOptions(), AnswerForm.LABEL)
    for header, count in (("yes", 1), ("no", 2)):
        assert len(read_records(path, TextOptions(header=header), AnswerForm.LABEL).rows) == count


def test_a_guessed_header_is_not_saved(write, tmp_path):
    path = write(CLASSIFY["odd header"])
    rnnviz.train(path, task="classify", steps=1, hidden=4).save(tmp_path / "a.rnnviz")
    report = load_run(tmp_path / "a.rnnviz").corpus.report
    assert (report.columns, report.column, report.label) == ((), None, None)
    assert rnnviz.load(tmp_path / "a.rnnviz").evaluate(path).tokens == 40


def test_every_row_is_used_or_counted(write):
    odd = ",pos\nNo label.,\ntext,label\nToo, wide,pos\n"
    path = write({"a.csv": "Visits\ntext,label\n" + lines("{0},{1}") + odd})
    corpus = read_corpus(path, {"task": "classify"})
    causes = ("title", "no_text", "no_answer", "header_again", "too_wide")
    assert corpus.report.left_out == dict.fromkeys(causes, 1)
    assert (corpus.report.rows, corpus.example_count) == (45, 40)


def test_one_and_one_point_nought_are_one_class(write):
    rows = [(text, ("0", "1", "0.0", "1.0")[i % 4]) for i, (text, _) in enumerate(ROWS)]
    corpus = read_corpus(write({"a.csv": lines("{0},{1}", rows)}), {"task": "classify"})
    assert corpus.classes == {"0": 20, "1": 20}


def test_a_held_out_file_must_share_labels_but_no_texts(write):
    train = write({"a.csv": lines("{0},{1}", ROWS[:30])})
    valid = write({"b.csv": lines("{0},{1}", ROWS[24:])})
    corpus = read_corpus(train, {"task": "classify", "valid": str(valid)})
    assert len(corpus.examples[1]) == 10
    assert "left out: 6 (held out, but also" in " ".join(map(str, corpus.report.notices))
    write({"b.csv": lines("{0},x{1}", ROWS[30:])})
    with pytest.raises(RnnvizError, match="do not match"):
        read_corpus(train, {"task": "classify", "valid": str(valid)})


def test_aligned_files_must_be_as_long(write):
    path = write({"a.en": lines("{0}"), "a.fr": lines("{0}", ROWS[1:])})
    with pytest.raises(RnnvizError, match="40 and 39"):
        read_corpus(path, {"task": "translate"})


@pytest.mark.parametrize(
    ("words", "typed"),
    [
        ("老 周 住 在 南 京 。", "老周住在南京。"),
        ("Ann did n't like well-known U.K.", "Ann didn't like well-known U.K."),
    ],
)
def test_typed_text_is_cut_as_the_file_was_after_saving(write, tmp_path, words, typed):
    text = "".join(lines("{0} T{i}", zip([*words.split(), str(n)])) + "\n" for n in range(9))
    rnnviz.train(write({"a.txt": text}), task="tag", steps=1, hidden=4).save(tmp_path / "a.rnnviz")
    assert task_of(load_run(tmp_path / "a.rnnviz").corpus).split(typed) == words.lower().split()


def test_a_first_record_that_lacks_a_field_does_not_turn_a_translation_round(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('{"en": "one"}\n{"de": "zwei", "en": "two", "note": null}\n', encoding="utf-8")
    records = read_records(path, TextOptions(), AnswerForm.TEXT)
    assert records.columns == ("de", "en", "note") and records.document.column == "de"
