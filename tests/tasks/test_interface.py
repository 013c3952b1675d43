"""A task is one class, and the rest of rnnviz knows none of them by name."""

import ast
import json
from pathlib import Path

import numpy as np
import pytest

import rnnviz
from rnnviz.cli.main import main
from rnnviz.model.batch import Batch
from rnnviz.progress import no_progress
from rnnviz.tasks import registry
from rnnviz.tasks.labelled import Labelled
from rnnviz.text.corpus import TextOptions
from rnnviz.text.examples import AnswerForm
from rnnviz.text.sources import PastedText
from rnnviz.training.recipe import read_corpus

PACKAGE = Path(rnnviz.__file__).parent
CLASSES = {"Labelled", "Recall", *(task.__name__ for task in registry.BUILT_IN_TASKS)}


def names_a_task(node):
    return isinstance(node, ast.Constant) and node.value in registry.TASKS


def task_tests(source):
    """The lines that compare with a task's name, look one up, or name a task's class."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Compare():
                operands = [node.left, *node.comparators]
                values = [one for side in operands for one in getattr(side, "elts", [side])]
            case ast.MatchValue():
                values = [node.value]
            case ast.Dict(keys=keys) if 2 * sum(map(names_a_task, keys)) >= len(keys):
                values = keys  # among many other keys, a view may share a task's name
            case ast.Name(id=name) if name in CLASSES:
                yield node.lineno
                continue
            case _:
                continue
        if any(map(names_a_task, values)):
            yield node.lineno


@pytest.mark.parametrize(
    "line",
    ["a == 'tag'", "a in ('x', 'next')", "{'classify': 1}[a]", "isinstance(a, Labelled)"],
)
def test_the_search_finds_each_way_to_test_for_a_task(line):
    assert list(task_tests(line)) == [1]


def test_nothing_outside_tasks_tests_which_task_it_has():
    found = [
        f"{path.relative_to(PACKAGE)}:{line}"
        for path in sorted(PACKAGE.rglob("*.py"))
        if path.parent != PACKAGE / "tasks"
        for line in task_tests(path.read_text(encoding="utf-8"))
    ]
    assert found == []


class EarlyLabel(Labelled):
    """A text's label, asked for after every token."""

    name = "early"
    title = "label early"
    example_corpus = "reviews"
    answer_form = AnswerForm.LABEL
    prefix_hint = "Type a text"

    @staticmethod
    def fits(text, answer):
        return answer == 1

    def batch(self, examples, rows):
        inputs, lengths = examples.texts.padded(rows)
        labels = np.broadcast_to(examples.answers.padded(rows)[0][0], inputs.shape)
        return Batch(inputs, labels, np.arange(len(inputs))[:, None] < lengths, lengths=lengths)

    def known_answer(self, text):
        return [text.strip()] if text.strip() in self.corpus.outputs else []

    def accuracy_baselines(self):
        return {"a coin": 0.5}


@pytest.fixture
def early():
    registry.register(EarlyLabel)
    yield
    del registry.TASKS["early"], registry.TASK_TITLES["early"]


ROWS = [
    f"{first} thing number {n},{label}"
    for n in range(40)
    for first, label in (("red", "warm"), ("blue", "cold"))
]
TABLE = "\n".join(["text,label", *ROWS])


def test_a_new_task_trains_saves_loads_and_predicts(early, tmp_path):
    run = rnnviz.train(text=TABLE, task="early", hidden=8, steps=80)
    run.save(tmp_path / "a.rnnviz")
    again = rnnviz.load(tmp_path / "a.rnnviz")
    for text, label in (("red thing", "warm"), ("blue thing number 3", "cold")):
        found = again.predict(text)
        assert found.predictions[0].token == label and found.predictions[0].probability > 0.9
        np.testing.assert_array_equal(found.probabilities, run.predict(text).probabilities)
    assert again.trace("red thing -> cold").targets == ("cold", "cold")
    scored = again.evaluate(text="text,label\nred thing,warm\nblue thing,warm")
    assert (scored.tokens, scored.accuracy) == (4, 0.5)


def test_a_new_task_reaches_the_command_line(early, tmp_path, capsys):
    (source := tmp_path / "a.csv").write_text(TABLE, encoding="utf-8")
    saved = str(tmp_path / "a.rnnviz")
    assert main(["train", str(source), "--task", "early", "--steps", "80", "--out", saved]) == 0
    assert "a coin" in capsys.readouterr().out
    assert main(["predict", saved, "blue thing", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["predictions"][0]["token"] == "cold"


def test_other_data_is_read_in_the_tokens_that_a_model_already_has():
    corpus = read_corpus(PastedText(TABLE), {"task": "classify"})
    table = TABLE.replace("thing", "stuff")
    other = registry.task_of(corpus).with_data(PastedText(table), TextOptions(), no_progress)
    assert (other.vocabulary, other.outputs) == (corpus.vocabulary, corpus.outputs)
    assert other.example_count == 80 and "<unk> number" in other.sentence
    with pytest.raises(rnnviz.RnnvizError, match="“hot”, which the model never learnt"):
        renamed = PastedText(TABLE.replace("warm", "hot"))
        registry.task_of(corpus).with_data(renamed, TextOptions(), no_progress)
