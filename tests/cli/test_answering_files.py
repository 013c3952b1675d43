import csv
from pathlib import Path

import numpy as np
import pytest

import rnnviz

TEXTS = [" ".join(f"w{(i * k) % 13}" for k in range(1, 2 + i % 6)) for i in range(1, 70)]
ANSWERS = {
    "classify": lambda text: "ab"["w3" in text],
    "tag": lambda text: " ".join("XY"[word < "w5"] for word in text.split()),
    "translate": lambda text: " ".join(reversed(text.split())),
}


def trained(task, **settings):
    if task == "next":
        return rnnviz.train(text="\n".join(TEXTS), hidden=8, steps=30, layers=2)
    lines = ["text\tlabel", *(f"{text}\t{ANSWERS[task](text)}" for text in TEXTS)]
    settings |= {"bidirectional": True, "cell": "lstm", "tokens": "whitespace"}
    return rnnviz.train(text="\n".join(lines), task=task, hidden=8, steps=30, **settings)


def write(name, rows):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def read(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("task", ["next", *ANSWERS])
def test_a_list_and_a_file_get_the_answers_that_each_text_gets_alone(task, cli):
    run = trained(task)
    texts = TEXTS[:20]
    for text, found in zip(texts, run.predict(texts, top=1, silence=[2]), strict=True):
        alone = run.predict(text, top=1, silence=[2])
        assert (found.tags, found.predictions[0].token) == (alone.tags, alone.predictions[0].token)
        assert found.predictions[0].probability == pytest.approx(alone.predictions[0].probability)
        np.testing.assert_allclose(found.probabilities, alone.probabilities)

    run.save("b.rnnviz")
    rows = [[text, f"00{i}", "-1.5"] for i, text in enumerate(texts)]
    write("new.csv", [["text", "id", "change"], *rows])
    assert (
        cli("predict b.rnnviz --file new.csv --column text --out o.csv --json").json["rows"] == 20
    )
    header, *answered = read("o.csv")
    assert header == ["text", "id", "change", "prediction", "probability"]
    assert [row[:3] for row in answered] == rows
    for text, *_, prediction, probability in answered:
        alone = run.predict(text, top=1)
        assert prediction == (" ".join(alone.tags) or alone.predictions[0].token)
        if not alone.tags:
            assert float(probability) == pytest.approx(alone.predictions[0].probability)


def test_an_empty_row_keeps_its_place_and_a_formula_stays_text(cli):
    trained("classify").save("b.rnnviz")
    write(
        "new.csv", [["text", "id", "note"], ["w1 w2", 1, "=1+1"], ["", 2, "x"], ["w3 w4", 3, "'t"]]
    )
    result = cli("predict b.rnnviz --file new.csv --out o.csv")
    assert "left unanswered: 1" in result.err and "2 rows from the column “text”" in result.out
    rows = read("o.csv")
    assert rows[2] == ["", "2", "x", "", ""] and (rows[1][2], rows[3][2]) == ("'=1+1", "'t")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("new.csv", "--file new.csv"),
        ("--file new.csv", "needs --out"),
        ("--file new.csv --out new.csv", "read as input"),
        ("--file new.csv --out a.rnnviz", "is already there"),
        ("w1 --out o.csv", "needs --file"),
        ("w1 --file new.csv --out o.csv", "not both"),
    ],
)
def test_a_mistaken_command_names_the_cause_and_writes_nothing(cli, words, cause):
    write("new.csv", [["text", "id"], ["w1", 1]])
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    result = cli(f"predict a.rnnviz {words}")
    assert result.status and cause in result.err
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before


def test_a_list_names_the_item_that_is_no_text():
    run = trained("classify")
    assert run.predict([]) == []
    for bad in (None, " "):
        with pytest.raises(rnnviz.RnnvizError, match="index 1"):
            run.predict(["w1", bad])


def test_eval_saves_every_mistake_with_its_row_and_words(cli):
    run = trained("classify")
    run.save("b.rnnviz")
    rows = [[f"{text} Unseen", "ab"[i % 2]] for i, text in enumerate(TEXTS)]
    write("test.csv", [["text", "label"], *rows])
    scores = cli("eval b.rnnviz test.csv --mistakes m.csv --json").json
    expected = [
        [str(number), text, label]
        for number, (text, label) in enumerate(rows, 2)
        if run.predict(text).predictions[0].token != label
    ]
    assert expected and [row[:3] for row in read("m.csv")[1:]] == expected
    assert scores["by_class"]["a"]["count"] == 35 and "naive Bayes" in scores["baselines"]
