"""Every export imports again, whatever its task."""

from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import rnnviz
from rnnviz import RnnvizError
from rnnviz.cli.main import main
from rnnviz.storage.run_file import load_run
from tests.released.record import CLASSIFY, RUNS, SENTENCES, TAG, TRANSLATE

RELEASED = Path(__file__).parents[1] / "released" / "7d8d373"
RELEASED_KEYS = (
    "format",
    "cell",
    "vocabulary",
    "tokens",
    "tokenizer",
    "boundary",
    "task",
    "outputs",
)
TEXTS = {"classify": CLASSIFY, "tag": TAG, "translate": TRANSLATE}
PREFIX = "the dog ran to the zoo"


def exported(folder, task, **choices):
    run = rnnviz.train(**{"text": TEXTS[task], "task": task, "hidden": 4, "steps": 3} | choices)
    run.export(folder / "m.safetensors")
    return run, folder / "m.safetensors"


def rewrite(path, change=None, keys=None):
    with safetensors.safe_open(path, "np") as file:
        metadata = file.metadata()
    arrays = safetensors.numpy.load(path.read_bytes())
    kept = {key: metadata[key] for key in keys or metadata}
    safetensors.numpy.save_file(change(arrays) if change else arrays, path, kept)


def assert_same_predictions(run, original):
    ours = run.predict(PREFIX)
    theirs = original.predict(PREFIX)
    np.testing.assert_array_equal(ours.probabilities, theirs.probabilities)
    assert (ours.predictions, ours.tags) == (theirs.predictions, theirs.tags)


@pytest.mark.parametrize("task", TEXTS)
@pytest.mark.parametrize(
    "choices",
    [
        {"cell": "tanh", "attention": False},
        {"cell": "relu", "bias": False, "embedding": 4, "tokens": "char"},
        {"cell": "gru", "layers": 2, "bidirectional": True, "dtype": "float64"},
        {"cell": "lstm", "layers": 4, "bidirectional": True, "embedding": 3, "attention": False},
    ],
    ids=lambda choices: choices["cell"],
)
def test_it_predicts_the_same_after_a_save_and_a_second_export(tmp_path, task, choices):
    original, path = exported(tmp_path, task, **choices)
    assert main(["import", str(path), "--out", str(tmp_path / "m.rnnviz")]) == 0
    run = rnnviz.load(tmp_path / "m.rnnviz")
    assert run.settings["task"] == task
    np.testing.assert_equal(run.weights(), original.weights())
    assert_same_predictions(run, original)
    assert np.isfinite(run.trace(load_run(tmp_path / "m.rnnviz").sentence).loss).all()
    with pytest.raises(RnnvizError, match="imported without a text"):
        run.train(steps=1)
    run.export(tmp_path / "again.safetensors")
    assert_same_predictions(rnnviz.import_model(tmp_path / "again.safetensors"), original)


@pytest.mark.parametrize("name", RUNS)
def test_a_released_export_gives_the_released_predictions(tmp_path, name):
    path = tmp_path / "m.safetensors"
    rnnviz.load(RELEASED / f"{name}.rnnviz").export(path)
    with np.load(RELEASED / f"{name}.npz") as file:
        recorded = dict(file)
    arrays = {
        key.removeprefix("export "): array
        for key, array in recorded.items()
        if key.startswith("export ")
    }
    rewrite(path, lambda _: arrays, RELEASED_KEYS)
    found = rnnviz.import_model(path).predict(PREFIX, top=3)
    np.testing.assert_allclose(found.probabilities, recorded["predict"], rtol=1e-9)
    assert [candidate.token for candidate in found.predictions] == recorded["candidates"].tolist()


@pytest.mark.parametrize(
    ("write_row", "choices"),
    [
        (lambda s: f"{s},{s.replace(' ', '')}", {}),
        (lambda s: f"{s.replace(' ', '')},{s}", {}),
        (lambda s: f"{s},{s.title()}", {"keep_case": True}),
        (lambda s: f"{s},{'小狗跑了' * len(s.split())}", {"tokens": "word"}),
    ],
)
def test_a_released_translators_output_tokens_show_how_they_were_cut(tmp_path, write_row, choices):
    table = "\n".join(["from,to", *map(write_row, SENTENCES)])
    original, path = exported(tmp_path, "translate", text=table, **choices)
    rewrite(path, keys=RELEASED_KEYS)
    found = rnnviz.import_model(path)._state.corpus.answers
    assert found.tokenizer == original._state.corpus.answers.tokenizer


@pytest.mark.parametrize("task", TEXTS)
def test_with_a_text_it_keeps_its_tokens_and_trains_on(tmp_path, task):
    original, path = exported(tmp_path, task, bidirectional=True)
    run = rnnviz.import_model(path, text=TEXTS[task].replace("park", "zoo"))
    assert (run.vocabulary, run.outputs) == (original.vocabulary, original.outputs)
    before = run.evaluate(text=TEXTS[task]).loss
    assert before == original.evaluate(text=TEXTS[task]).loss
    run.train(steps=60)
    run.save(tmp_path / "m.rnnviz")
    assert rnnviz.load(tmp_path / "m.rnnviz").evaluate(text=TEXTS[task]).loss < before


def test_a_text_is_read_from_the_columns_that_the_model_learnt_from(tmp_path):
    _, path = exported(tmp_path, "translate", column="to", label="from")
    report = rnnviz.import_model(path, text=TRANSLATE)._state.corpus.report
    assert (report.column, report.label) == ("to", "from")
    renamed = rnnviz.import_model(path, text=TRANSLATE.replace("from,to", "source,target"))
    assert "no column “to”, so these were read: source → target" in "".join(renamed.notices)


def test_the_placeholder_example_is_not_counted_as_data(tmp_path):
    _, path = exported(tmp_path, "classify")
    assert rnnviz.import_model(path)._state.corpus.classes == {}


def test_a_label_that_the_model_lacks_is_refused(tmp_path):
    _, path = exported(tmp_path, "classify")
    with pytest.raises(RnnvizError, match="label “fish”, which the model never learnt"):
        rnnviz.import_model(path, text=CLASSIFY + "a fish swam,fish\n")


@pytest.mark.parametrize(
    ("name", "array", "cause"),
    [
        ("rnn.weight_hh_l0", None, "no array rnn.weight_hh_l0"),
        ("decoder_rnn.weight_ih_l0", None, "no array decoder_rnn.weight_ih_l0"),
        ("decoder.weight", np.ones((2, 8), np.float32), "decoder.weight has the shape"),
        ("norm.weight", np.ones(4, np.float32), "no place for the array norm.weight"),
    ],
)
def test_an_altered_export_is_refused_by_the_arrays_name(tmp_path, name, array, cause):
    def change(arrays):
        arrays.pop(name, None)
        return arrays if array is None else arrays | {name: array}

    _, path = exported(tmp_path, "translate")
    rewrite(path, change)
    with pytest.raises(RnnvizError, match=cause):
        rnnviz.import_model(path)
