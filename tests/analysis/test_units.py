import numpy as np
import pytest

from rnnviz.analysis.units import scan_corpus
from tests.helpers import CELLS, small_model
from tests.model import reference


@pytest.mark.parametrize("cell", CELLS)
def test_each_sentence_is_read_from_a_zero_state(cell):
    model = small_model(cell=cell)
    scan, zero = scan_corpus(model, "c" if cell == "lstm" else "s"), (np.zeros(8),) * 2
    p = {name: matrix.astype(float) for name, matrix in model.weights.named.items()}
    assert len(scan.values) == len(model.corpus.train) - 1
    for token, values in zip(scan.ids, scan.values, strict=False):
        if token == 1:
            state = reference.step(cell, p, token, zero)
            assert np.isnan(values).all()
        else:
            state = reference.step(cell, p, token, state)
            np.testing.assert_allclose(values, state[cell == "lstm"], atol=1e-12)


def test_extremes_are_in_order_and_repeated_contexts_come_once():
    scan = scan_corpus(small_model(), "s")
    values = scan.values[:, 3]
    highest, lowest = (values[scan.extremes(3, 6, way)] for way in (True, False))
    assert (highest[0], lowest[0]) == (np.nanmax(values), np.nanmin(values))
    assert (np.diff(highest) < -1e-9).all() and (np.diff(lowest) > 1e-9).all()
    assert len(highest) == len(lowest) == 6


def test_one_long_line_is_cut_into_pieces_that_can_be_inspected():
    model = small_model(2, tokens="char")
    scan = scan_corpus(model, "s")
    piece = scan.piece_of(850)
    assert piece == range(801, 1201)
    read = model.read(np.append(1, scan.ids[piece.start : piece.stop])).s
    np.testing.assert_allclose(scan.values[piece.start : piece.stop], read[1:], atol=1e-12)
