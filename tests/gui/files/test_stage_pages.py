import re

import pytest

import rnnviz
from rnnviz.analysis.walk.stages import Route
from rnnviz.cli.main import main
from rnnviz.errors import RnnvizError


def pages(path):
    return len(re.findall(rb"/Type /Page\b", path.read_bytes()))


def test_the_step_through_saves_a_page_for_each_stage_only_when_asked(qapp, tmp_path):
    run = rnnviz.train(text="the cat sat\n" * 40, steps=2, hidden=3, optimizer="sgd")
    out = tmp_path / "walk.pdf"
    run.save(saved := str(tmp_path / "a.rnnviz"))
    choices = ["--view", "walk", "--step", "0", "--range", "0", "0", "--size", "240", "170"]
    assert main(["figure", saved, "the", *choices, "--stages", "--out", str(out)]) == 0
    assert pages(out) == 4 + 3 + 3 + 1 + 3  # forward, once back, at k = 0, total, update
    run.figure("walk", "the", out=out)
    assert pages(out) == 1
    with pytest.raises(RnnvizError, match="view walk"):
        run.figure("loss", stages=True, out=out)


def test_the_dialog_saves_a_page_for_each_stage(desk, tmp_path):
    lab = desk.lab
    dialog = desk.menu("Export a view")
    assert not dialog.buttons["stages"].isVisible()
    dialog.views.choose("walk")
    dialog.form.first.setValue(1)
    dialog.form.last.setValue(1)
    lab.until(dialog.buttons["stages"].isEnabled)
    desk.press("Save all stages…")
    desk.pick(tmp_path / "a")
    lab.until(lambda: dialog.status.text() == "Saved a.pdf.")
    route = Route(lab.frame.model, lab.frame.passage, lab.session.inspection.selected)
    assert pages(tmp_path / "a.pdf") == sum(stage.step == 1 for stage in route.stages) > 1
    desk.press("Close")
