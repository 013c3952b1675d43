"""Scans, rankings and patches, for every kind of network."""

from functools import cache

import numpy as np
import pytest

import rnnviz
from rnnviz.analysis.chain_text import ChainText
from rnnviz.analysis.maps import passages_like, state_map, word_map
from rnnviz.analysis.pairing import distances, patched, read_row
from rnnviz.analysis.properties import Property
from rnnviz.analysis.ranking import rank_units
from rnnviz.analysis.scan import STRETCH, scan
from rnnviz.analysis.trace import trace
from rnnviz.model.intervention import Clamp, Intervention
from tests.helpers import TAGGED, small_model
from tests.model import own_cells

NETWORKS = {
    "classifier": ("reviews", {"layers": 2, "cell": "gru"}),
    "two-way classifier": ("reviews", {"bidirectional": True, "cell": "decay"}),
    "tagger": (None, {"text": TAGGED, "task": "tag", "bidirectional": True, "layers": 2}),
    "translator": ("dates", {"bidirectional": True, "layers": 2, "cell": "lstm"}),
    "no attention": ("reverse", {"attention": False, "cell": "table", "embedding": 3}),
    "no W": ("reverse", {"cell": "mingru"}),
}


@cache
def run_of(name):
    source, choices = NETWORKS[name]
    own_cells.load(choices.get("cell"))
    return rnnviz.train(source, hidden=4, steps=3, **choices)


def model_of(name):
    return run_of(name)._model(False)


def examples_alone(model, count):
    """The first held-out examples, each as the window would read it."""
    examples = model.corpus.examples[1]
    for row in range(min(count, len(examples))):
        tokens = model.vocabulary.decode(examples.texts[row])
        yield model.answered(tokens, model.outputs.decode(examples.answers[row]))


@pytest.mark.parametrize("clamped", [False, True])
@pytest.mark.parametrize("name", NETWORKS)
def test_a_scan_has_the_states_of_each_example_read_alone(name, clamped, monkeypatch):
    monkeypatch.setattr("rnnviz.analysis.scan._VALUES_AT_ONCE", 2000)  # for several batches
    model = model_of(name)
    if clamped:
        model = model.what_if(Intervention(clamps=(Clamp(0, 1, 0.5), Clamp(1, 2))))
    passages = list(examples_alone(model, 80))
    records = [model.record_of(passage) for passage in passages]
    for chain in range(len(model.chains)):
        found = scan(ChainText(model.with_chain(chain), held_out=True), np.arange(2))
        count = len(found.positions)
        ids = [p.input_ids[r.columns(chain)] for p, r in zip(passages, records, strict=True)]
        np.testing.assert_array_equal(found.tokens, np.concatenate(ids)[:count])
        for signal, values in found.chains[chain].items():
            alone = np.concatenate([r.chains[chain].signals[signal][:, 0] for r in records])
            np.testing.assert_allclose(values, alone[:count], atol=1e-12)


@pytest.mark.parametrize("cell", ["lstm", "table"])
def test_every_layer_of_a_stack_that_resets_reads_each_sentence_alone(cell):
    own_cells.load(cell)
    model = small_model(3, cell=cell, layers=2, state="reset")
    ids = model.corpus.train
    found = scan(ChainText(model), np.arange(9))
    sentences = np.split(ids, np.flatnonzero(ids == model.vocabulary.boundary)[1:])
    for chain in range(2):
        alone = [model.unroll(sentence[:, None]).chains[chain].s[:, 0] for sentence in sentences]
        np.testing.assert_allclose(found.chains[chain]["s"], np.concatenate(alone), atol=1e-12)


def test_an_example_that_is_cut_by_a_stretch_is_still_read_whole():
    text = ChainText(model_of("translator").with_chain(1))
    whole = scan(text, np.arange(3))
    part = scan(text, np.array([1]))
    inside = whole.positions // STRETCH == 1
    np.testing.assert_allclose(part.chains[1]["s"], whole.chains[1]["s"][inside], atol=1e-12)


@pytest.mark.parametrize("name", NETWORKS)
def test_the_map_has_the_guesses_that_the_model_makes(name):
    model = model_of(name)
    expected = []
    for passage in examples_alone(model, 3):
        guesses = trace(model, passage).guess_ids[passage.source :]
        if name == "two-way classifier":
            guesses[:] = guesses[-1]
        expected += guesses.tolist()
    assert state_map(model).guesses[: len(expected)].tolist() == expected
    if model.architecture.decoder:
        assert state_map(model.with_chain(0)).guesses is None


@pytest.mark.parametrize("chain", [0, 1, 4])
def test_a_span_is_most_like_its_own_example_and_lies_within_one(chain):
    model = model_of("translator").with_chain(chain)
    states = model.states_of(model.answered(*ChainText(model).example(0)))[1:4]
    found, likeness = passages_like(model, states)
    assert likeness[3] == pytest.approx(1)
    _, steps = found.text.locate(found.positions)
    assert np.isnan(likeness[steps < 2]).all()


def test_each_chain_has_its_own_map_of_words():
    model = model_of("translator")
    for chain, name in ((0, "U"), (1, "U_reverse"), (5, "U_decoder")):
        columns = model.weights.named[name].T.astype(float)
        centred = columns - columns.mean(axis=0)
        expected = centred / np.linalg.norm(centred, axis=1, keepdims=True)
        np.testing.assert_allclose(word_map(model.with_chain(chain), "U").directions, expected)


@pytest.mark.parametrize("name", NETWORKS)
def test_units_are_ranked_for_every_network(name):
    shape = model_of(name).architecture
    ranking = run_of(name).units(position=True)
    width = 8 if shape.bidirectional and not shape.decoder else 4
    listed = sorted((unit.layer, unit.unit) for unit in ranking.units if unit.signal == "s")
    assert listed == [(layer, unit) for layer in range(shape.layers) for unit in range(width)]
    assert -1 <= ranking.probe <= 1.000001


def test_the_encoder_is_ranked_when_it_is_asked_for():
    run = run_of("translator")
    for question in ({"position": True}, {"effect": ("1 May 2000", "2000-05-01")}):
        assert {unit.unit for unit in run.units(encoder=True, **question).units} == set(range(8))
    with pytest.raises(rnnviz.RnnvizError, match="does not apply"):
        run_of("tagger").units(position=True, encoder=True)


def test_marked_spans_are_scored_at_their_own_tokens():
    model = model_of("translator").with_chain(0)
    found = rank_units(model, Property("marked", spans=((3, 6), (60, 63), (120, 123))))
    assert found.scan.positions[found.truth > 0][:2].tolist() == [3, 4]


def test_a_span_between_two_tokens_never_crosses_into_the_next_example():
    text = ChainText(model_of("tagger"))
    inside = Property("between", ("cat", "the")).over(text)  # "cat" only ever ends an example
    assert not inside.any()


def test_a_patch_carries_on_in_the_direction_that_each_chain_reads():
    model = rnnviz.train(text=TAGGED, task="tag", bidirectional=True, hidden=4, steps=3)
    model = model._model(False)
    pinned = model.passage("dog the saw the cat")
    sentence = model.passage("fish the saw the dog")
    for chain, expected in ((0, [1, 1, 0, 0, 1]), (1, [1, 0, 0, 1, 1])):
        model = model.with_chain(chain)
        reading = read_row(patched(model, sentence, 2, pinned), sentence)
        apart = distances(reading, read_row(model, pinned))
        assert [distance > 1e-12 for distance in apart.values()] == expected


def test_two_texts_stay_apart_while_a_matrix_remembers_what_its_output_does_not_show():
    model = rnnviz.train("pairs", cell="delta", hidden=4, steps=1)._model(False)
    passages = [model.passage(f"c {value} m B ? m B") for value in "QF"]
    one, other = (model.record_of(passage).chains[0].computed for passage in passages)
    squares = ((one["S"] - other["S"]) ** 2).sum(axis=(1, 2, 3))
    squares += ((one["k"] - other["k"]) ** 2).sum(axis=(1, 2))
    apart = distances(*(read_row(model, passage) for passage in passages))
    assert squares[-1] > 0
    np.testing.assert_allclose(list(apart.values()), np.sqrt(squares))


def test_two_decoders_are_lined_up_at_their_starts():
    model = model_of("no attention")
    tokens, answer = ChainText(model).example(0)
    pinned = model.answered(tokens * 2, answer)
    sentence = model.answered(tokens, answer)
    t = sentence.source + 1
    reading = read_row(patched(model, sentence, t, pinned), sentence)
    apart = distances(reading, read_row(model, pinned))
    assert [step for step, distance in apart.items() if distance > 1e-12] == [sentence.source]
    assert len(apart) == len(sentence)
