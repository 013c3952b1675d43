import contextlib
import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from rnnviz.analysis.model import Model
from rnnviz.analysis.prediction import predict
from rnnviz.errors import RnnvizError
from rnnviz.storage.container import read_arrays, write_arrays
from rnnviz.storage.run_file import is_run, load_run, save_run
from rnnviz.training.recipe import start_run
from rnnviz.training.trainer import Trainer
from tests.helpers import CELLS, TEXT, same_weights, small_trainer

FIXTURE = Path(__file__).parents[1] / "fixtures" / "version-1.rnnviz"
WHOLE = FIXTURE.read_bytes()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.rnnviz"


def advance(trainer, updates):
    for _ in range(updates):
        trainer.step()
    return trainer


def assert_resumes_exactly(make, path, between=lambda: None):
    straight = advance(make(), 200)
    save_run(advance(make(), 100).state(), path)
    between()
    resumed = advance(Trainer.resume(load_run(path)), 100)
    assert same_weights(resumed.weights, straight.weights)
    assert same_weights(resumed.best.weights, straight.best.weights)
    assert resumed.tokens == straight.tokens
    assert resumed.history.evaluations == straight.history.evaluations
    np.testing.assert_array_equal(*(t.history.curves().updates for t in (resumed, straight)))


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
@pytest.mark.parametrize("state", ["carry", "reset"])
def test_saving_halfway_changes_no_bit(path, cell, optimizer, state):
    choices = {"cell": cell, "optimizer": optimizer, "state": state, "window": 4}
    assert_resumes_exactly(lambda: small_trainer(**choices), path)


def test_rarer_settings_resume_exactly(path):
    choices = {"dtype": "float64", "bias": False, "truncate": 2, "outputs": "last"}
    choices |= {"tokens": "char", "warmup_steps": 120, "decay_steps": 180, "input_dropout": 0.1}
    assert_resumes_exactly(lambda: small_trainer(**choices), path)


def test_recall_resumes_exactly(path):
    choices = {"lag": 3, "cell": "gru", "hidden": 4, "batch": 4}
    assert_resumes_exactly(lambda: start_run("recall", choices)[0], path)


@pytest.mark.parametrize("tune", [False, True])
def test_a_run_needs_neither_its_files_nor_their_folder(tmp_path, path, tune):
    folder = tmp_path / "private-folder"
    folder.mkdir()
    files = {"text.txt": TEXT, "held.txt": TEXT[:200], "glove.txt": "the 1 2\ncat -1 0.5\n"}
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    choices = {"valid": str(folder / "held.txt"), "vectors": str(folder / "glove.txt")}
    choices |= {"tune_vectors": tune, "hidden": 4, "window": 4}
    assert_resumes_exactly(
        lambda: start_run(folder / "text.txt", choices)[0],
        path,
        between=lambda: folder.rename(tmp_path / "gone"),
    )
    assert b"private-folder" not in path.read_bytes()
    state = load_run(path)
    assert (state.settings.valid, state.settings.vectors) == ("held.txt", "glove.txt")
    assert state.vectors[state.corpus.vocabulary.tokens.index("cat")].tolist() == [-1, 0.5]


def test_history_keeps_marks_and_values_that_json_cannot_hold(path):
    trainer = small_trainer(5)
    trainer.change({"clip": None, "optimizer": "sgd"})
    trainer.use_best_weights()
    state = advance(trainer, 2).state("我的 <b>sentence</b>")
    pending = (8.0, math.inf, math.nan, 1.0, 2.0, 3.0, math.nan)
    curves = replace(state.curves, stride=2, pending=pending, pending_count=1)
    save_run(replace(state, curves=curves), path)
    loaded = load_run(path)
    assert (loaded.sentence, loaded.settings) == (state.sentence, state.settings)
    assert loaded.curves.marks == curves.marks
    assert {"clip", "optimizer", "weights"} <= {mark.name for mark in curves.marks}
    np.testing.assert_array_equal(loaded.curves.pending, pending)
    np.testing.assert_array_equal(loaded.curves.updates, curves.updates)


def test_a_version_1_file_still_opens():
    state = load_run(FIXTURE)
    assert (state.settings.cell, state.settings.hidden, state.settings.lr) == ("gru", 3, 0.05)
    assert (state.checkpoint.update, state.checkpoint.tokens) == (40, 40 * 2 * 4)
    assert state.sentence == "one two three"
    assert set(state.corpus.vocabulary.tokens) == {"<unk>", "<s>", "one", "two", "three", "."}
    assert predict(Model.of(state), "one two").predictions[0].token == "three"
    assert advance(Trainer.resume(state), 1).update == 41


def rewritten(path, change):
    """The fixture with a change to its description or arrays, and a checksum to match."""
    arrays = dict(read_arrays(FIXTURE))
    run = json.loads(arrays["run"].tobytes())
    change(run, arrays)
    write_arrays(arrays | {"run": np.frombuffer(json.dumps(run).encode(), np.uint8)}, path)
    return path


def test_a_missing_setting_takes_its_default_and_an_unknown_one_means_newer(path):
    assert load_run(rewritten(path, lambda run, _: run["settings"].pop("lr"))).settings.lr == 0.005
    with pytest.raises(RnnvizError, match="newer version"):
        load_run(rewritten(path, lambda run, _: run["settings"].update(colour=2)))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (WHOLE[:20], "truncated"),
        (WHOLE[:300], "truncated"),
        (WHOLE[:-1], "truncated"),
        (WHOLE + b" ", "altered"),
        (WHOLE.replace(b"three", b"there"), "altered"),
        (WHOLE.replace(b'"rnnviz_version":"1"', b'"rnnviz_version":"2"'), "newer version"),
        (TEXT.encode(), "not an rnnviz run"),
        (safetensors.numpy.save({"a": np.ones(2)}, {"cell": "gru"}), "not an rnnviz run"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_kind_of_bad_file_has_its_message(path, data, cause):
    path.write_bytes(data)
    with pytest.raises(RnnvizError, match=cause):
        load_run(path)


def test_any_altered_byte_is_caught(path):
    for at in [*range(200), *range(200, len(WHOLE), 97)]:
        path.write_bytes(WHOLE[:at] + bytes([WHOLE[at] ^ 1]) + WHOLE[at + 1 :])
        with pytest.raises(RnnvizError):
            load_run(path)


@given(st.integers(0, len(WHOLE)), st.binary(max_size=40), st.integers(0, len(WHOLE)))
def test_any_splice_is_the_run_itself_or_our_error(path, keep, inserted, resume):
    path.write_bytes(data := WHOLE[:keep] + inserted + WHOLE[resume:])
    with contextlib.nullcontext() if data == WHOLE else pytest.raises(RnnvizError):
        load_run(path)


def assert_refused_or_usable(path):
    with contextlib.suppress(RnnvizError):
        state = load_run(path)
        assert predict(Model.of(state, best=True), "one").predictions
        save_run(advance(Trainer.resume(state), 2).state(), path)


ODD_VALUES = [None, True, -1, 0, 7, 10**30, 0.5, math.nan, "", "x", [], [[1]], {}, {"a": 1}]


@settings(max_examples=120)
@given(st.data())
def test_any_value_under_a_good_checksum_is_refused_or_usable(path, data):
    def change(place, _):
        while True:
            key = data.draw(st.sampled_from(list(place if type(place) is dict else range(2))))
            inner = place[key]
            if not (
                type(inner) in (dict, list) and len(inner) > 1 and data.draw(st.integers(0, 5))
            ):
                place[key] = data.draw(st.sampled_from(ODD_VALUES))
                return
            place = inner

    assert_refused_or_usable(rewritten(path, change))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda a: a[:-1],
        lambda a: a[None],
        lambda a: a.astype(np.int8),
        lambda a: np.full_like(a, 200),
        lambda a: np.full_like(a, np.nan if a.dtype.kind == "f" else 0),
    ],
)
def test_any_array_under_a_good_checksum_is_refused_or_usable(path, spoil):
    for name, array in read_arrays(FIXTURE).items():
        write_arrays({**read_arrays(FIXTURE), name: spoil(array)}, path)
        assert_refused_or_usable(path)


def test_a_run_is_known_by_suffix_or_content(tmp_path):
    (tmp_path / "renamed").write_bytes(WHOLE)
    (tmp_path / "text").write_text(TEXT, encoding="utf-8")
    assert is_run("missing.RNNVIZ") and is_run(tmp_path / "renamed")
    assert not any(map(is_run, ["stories", tmp_path, tmp_path / "text", None, "x" * 999]))
