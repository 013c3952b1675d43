"""The pages for linear memories, and for lengths beyond training."""

import numpy as np
import pytest

from rnnviz.gui.lessons.facts import gather
from rnnviz.gui.lessons.facts.state import WindowState
from rnnviz.gui.session.kept import keep_copy


def facts_of(lab, *names):
    kept = lab.session.runs.kept[-1].snapshot if lab.session.runs.kept else None
    options = lab.inspection.options
    scene = WindowState(lab.frame, lab.inspection.selected, options, "", "", False, False, kept)
    return gather(scene, names)


def test_a_matrix_memory_beside_a_kept_run(open_lab):
    lab = open_lab("pairs", cell="gru", hidden=4, items=2, batch=4)
    assert not {"scan", "table"} & set(lab.offered)
    keep_copy(lab.session)
    lab.settle()
    lab.set("cell", "delta")
    lab.settle()

    rows = lab.show("lengths").table(lab.frame).rows
    assert {row[1] for row in rows} == {4, 20}
    assert [row[2] for row in rows if row[3]] == [1, 2, 1, 2]
    facts = facts_of(lab, "score_at_5", "kept_score_at_5", "score_at_200", "largest_lambda")
    assert list(facts.values()) == [*(row[4] for row in rows if row[2] == 5), None, None]

    view = lab.show("table")
    view.one_answer.pressed.emit(3.2, 0)
    lab.settle()
    assert lab.inspection.selected == 3
    shares = view.one_answer.chart.series[-1].ys
    assert shares.sum() == pytest.approx(100)
    assert not shares[4:].any()
    assert facts_of(lab, "source_step")["source_step"] == shares.argmax()

    view = lab.show("scan")
    lab.click(view.canvas, view.canvas.box(1, 2).center())
    lab.settle()
    assert "round 1, step 2 (A₂, b₂) joins step 1" in view.worked.text()


def test_the_gradient_is_followed_along_the_part_that_is_carried(open_lab):
    lab = open_lab(cell="lru")
    assert "lengths" not in lab.offered
    view = lab.show("vanishing")
    line = next(series for series in view.chart.chart.series if series.name)
    assert line.ys[5] > 0.5 * line.ys[0]
    lab.click(view.choice.buttons["eigenvalues"])
    lab.settle()
    dots = view.close_up.chart.series[-1]
    facts = facts_of(lab, "largest_lambda", "first_share")
    assert np.hypot(dots.xs, dots.ys).max() == pytest.approx(facts["largest_lambda"])
    assert 0.1 < facts["first_share"] < 1
