"""The corpora that make their own examples, at any length."""

import json

import numpy as np
import pytest

import rnnviz
from rnnviz.analysis.model import Model
from rnnviz.cli.main import main
from rnnviz.training.evaluation import evaluate
from rnnviz.training.recipe import start_run


def started(source, **choices):
    return start_run(source, {"hidden": 4, "batch": 8} | choices)[0]


def sequences(trainer, batch):
    """Each sequence's inputs, and its scored targets."""
    corpus = trainer.corpus
    for b in range(batch.inputs.shape[1]):
        end = None if batch.lengths is None else batch.lengths[b]
        targets = batch.targets[batch.scored[:, b], b]
        yield corpus.vocabulary.decode(batch.inputs[:end, b]), corpus.outputs.decode(targets)


def drawn(trainer):
    for _ in range(5):
        trainer.step()
        yield from sequences(trainer, trainer.last_batch)


def fresh(trainer, length):
    groups = trainer.task.length_trial(trainer.settings).examples(length, 12).groups()
    found = [one for (batch,) in groups for one in sequences(trainer, batch)]
    assert len(found) == 12
    return found


def test_parity_tags_each_bit_with_the_parity_so_far():
    trainer = started("parity", items=4)
    examples = list(drawn(trainer))
    assert {len(bits) for bits, _ in examples} == {1, 2, 3, 4}
    for bits, tags in examples:
        assert tags == [("even", "odd")[bits[: t + 1].count("1") % 2] for t in range(len(bits))]
    for bits, tags in fresh(trainer, 50):
        assert len(bits) == 50 and tags == [("even", "odd")[bits.count("1") % 2]]


def test_pairs_scores_only_the_values_after_the_question_mark():
    trainer = started("pairs", items=3)
    examples = list(drawn(trainer))
    assert {len(values) for _, values in examples} == {1, 2, 3}
    longer = fresh(trainer, 26)
    assert {len(values) for _, values in longer} == {26}
    for tokens, values in examples + longer:
        mark = tokens.index("?")
        table = dict(zip(tokens[1:mark:2], tokens[2:mark:2], strict=True))
        assert len(table) == len(values)
        assert values == [table[key] for key in tokens[mark + 1 :: 2]]


def test_a_typed_text_of_pairs_is_scored_as_training_scores_it():
    model = Model.of(started("pairs").state())
    assert model.passage("c Q m B ? m B c Q").scored_targets == ("B", "Q")
    assert model.passage("c Q m").scored_targets == ("m",)


def test_recall_and_reverse_can_be_tried_at_other_lengths():
    for tokens, (symbol,) in fresh(started("recall", lag=3), 9):
        assert tokens[1] == symbol and tokens.index("?") == 10
    for letters, answer in fresh(started("reverse"), 30):
        assert len(letters) == 30 and answer[:-1] == letters[::-1]
    trainer = started("agreement")
    assert trainer.task.length_trial(trainer.settings) is None


@pytest.mark.parametrize(("source", "cell"), [("parity", "mingru-signed"), ("pairs", "delta")])
def test_the_right_cell_works_beyond_its_training_length(source, cell):
    trainer, _ = start_run(source, {"cell": cell, "items": 6})
    for _ in range(150):
        trainer.step()
    trial = trainer.task.length_trial(trainer.settings)
    assert trial.trained == range(1, 7)
    assert evaluate(trainer.weights, trial.examples(12, 50)).accuracy > 0.9


@pytest.mark.parametrize("source", ["parity", "pairs"])
def test_a_saved_run_goes_on_exactly_and_is_scored_on_longer_examples(source, tmp_path, capsys):
    run = rnnviz.train(source, steps=2, hidden=4, items=3, progress=False)
    run.save(path := str(tmp_path / "a.rnnviz"))
    assert rnnviz.load(path).train(steps=2).valid_loss == run.train(steps=2).valid_loss
    capsys.readouterr()
    assert main(["eval", path, source, "--items", "9", "--json"]) == 0
    longer = json.loads(capsys.readouterr().out)
    assert longer["tokens"] != run.evaluate(source).tokens and np.isfinite(longer["loss"])


def test_what_cannot_be_made_or_scored_is_refused():
    with pytest.raises(rnnviz.RnnvizError, match="at most 26 items, not 27"):
        started("pairs", items=27)
    run = rnnviz.train("pairs", steps=0, hidden=4, items=2, progress=False)
    with pytest.raises(rnnviz.RnnvizError, match="only for the corpora parity, pairs"):
        run.evaluate("stories", items=3)
    with pytest.raises(rnnviz.RnnvizError, match="values after a question mark"):
        run.evaluate(text="a B c D")
