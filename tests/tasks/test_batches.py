import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rnnviz
from rnnviz.tasks.batches import Sentences, Windows
from rnnviz.text.tokens.vocabulary import BOUNDARY_ID
from rnnviz.training.recipe import run_notices, start_run
from rnnviz.training.settings import Settings
from tests.helpers import small_trainer


def numbered_sentences(lengths):
    """Every word is a different token, so a batch shows where it came from."""
    words = iter(range(2, 10_000))
    sentences = [[next(words) for _ in range(length)] for length in lengths]
    return sentences, np.array([BOUNDARY_ID] + [t for s in sentences for t in (*s, BOUNDARY_ID)])


@given(tokens=st.integers(1, 300), batch=st.integers(1, 9), window=st.integers(1, 30))
def test_windows_read_on_in_order_and_cover_the_text(tokens, batch, window):
    batches = Windows(np.arange(tokens + 1), Settings(batch=batch, window=window, restarts=0))
    rng, state = np.random.default_rng(0), np.ones((1, batches.size, 1))
    updates = -(-tokens // (batches.size * batches.steps))
    drawn = [batches.draw(rng, state) for _ in range(updates)]
    inputs = np.concatenate([batch.inputs for batch, _ in drawn])
    assert set(inputs.flat) == set(range(tokens))
    np.testing.assert_array_equal(inputs[1:], (inputs[:-1] + 1) % tokens)
    for one, count in drawn:
        np.testing.assert_array_equal(one.targets, one.inputs + 1)
        assert len(set(one.inputs.flat)) == count


def test_a_few_windows_start_from_zero():
    batches, rng = Windows(np.arange(5000), Settings(batch=50)), np.random.default_rng(0)
    starts = [batches.draw(rng, np.ones((2, 50, 3)))[0].start for _ in range(100)]
    assert 0.03 < 1 - np.mean(starts) < 0.05


@given(
    lengths=st.lists(st.integers(1, 12), min_size=1, max_size=10),
    batch=st.integers(1, 4),
    window=st.integers(1, 14),
)
def test_sentences_come_whole_from_a_zero_state_and_padding_is_unscored(lengths, batch, window):
    sentences, ids = numbered_sentences(lengths)
    batches = Sentences(ids, Settings(batch=batch, window=window, state="reset"))
    reading, finished = [[] for _ in range(batches.size)], []
    for _ in range(len(ids) + 13):
        one, count = batches.draw(None, np.ones((1, batches.size, 1)))
        scored = np.ones(one.inputs.shape, bool) if one.scored is None else one.scored
        assert scored.sum() == count
        for reader, so_far in enumerate(reading):
            assert one.start[0, reader, 0] == bool(so_far)
            assert one.inputs[0, reader] == (so_far[-1] if so_far else BOUNDARY_ID)
            so_far += one.targets[scored[:, reader], reader].tolist()
            if so_far[-1] == BOUNDARY_ID:
                finished.append(tuple(so_far[:-1]))
                so_far.clear()
    assert set(finished) == set(map(tuple, sentences))


def test_each_epoch_deals_every_sentence_once_in_a_new_order():
    sentences, ids = numbered_sentences([2] * 12)
    batches = Sentences(ids, Settings(batch=12, state="reset"))
    first, second = (batches.draw(None, np.ones((1, 12, 1)))[0].targets[0].tolist() for _ in "12")
    assert first != second
    assert sorted(first) == sorted(second) == [sentence[0] for sentence in sentences]


def test_the_last_output_of_a_sentence_is_its_last_word():
    sentences, ids = numbered_sentences([1, 3, 5])
    one, _ = Sentences(ids, Settings(outputs="last")).draw(None, np.ones((1, 3, 1)))
    assert sorted(one.targets[one.scored]) == [sentence[-1] for sentence in sentences]


@pytest.mark.parametrize("state", ["carry", "reset"])
def test_a_small_corpus_shrinks_the_batch_and_says_so(state):
    trainer = small_trainer(2, batch=500, state=state)
    assert 1 < trainer.last_batch.inputs.shape[1] < 500
    assert "instead of 500" in str(run_notices(trainer)[0])


def test_recall_draws_fresh_sequences_and_scores_only_the_answer():
    trainer, _ = start_run("recall", {"lag": 6})
    trainer.step()
    first = trainer.last_batch
    trainer.step()
    assert (first.inputs != trainer.last_batch.inputs).any()
    np.testing.assert_array_equal(first.targets[first.scored], first.inputs[1])
    assert not trainer.last_batch.start.any()


def test_restarts_go_back_to_a_boundary_and_skip_no_text():
    _, ids = numbered_sentences([7] * 500)
    batches = Windows(ids, Settings(batch=1, window=12, restarts=0.5))
    rng, read, restarts = np.random.default_rng(0), set(), 0
    for _ in range(200):
        batch, _ = batches.draw(rng, np.ones((1, 1, 1)))
        restarts += batch.inputs[0, 0] == BOUNDARY_ID and not batch.start.any()
        read |= set(batch.inputs.flat)
    assert 80 < restarts < 120 and read == set(range(1, max(read) + 1))


def test_the_zero_state_is_learnt_well_enough_for_a_typed_prefix():
    first = rnnviz.train("agreement", cell="lstm", steps=500).predict("").predictions[0]
    assert first.token == "the" and first.probability > 0.9
