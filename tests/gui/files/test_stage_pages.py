import re

import pytest

import rnnviz
from rnnviz.errors import RnnvizError


def pages(path):
    return len(re.findall(rb"/Type /Page\b", path.read_bytes()))


def test_the_step_through_saves_a_page_for_each_stage_only_when_asked(qapp, tmp_path):
    run = rnnviz.train(text="the cat sat\n" * 40, steps=2, hidden=3, optimizer="sgd")
    out = tmp_path / "walk.pdf"
    run.figure("walk", "the", step=0, steps=(0, 0), stages=True, out=out)
    assert pages(out) == 4 + 3 + 3 + 1 + 3  # forward, once back, at k = 0, total, update
    run.figure("walk", "the", out=out)
    assert pages(out) == 1
    with pytest.raises(RnnvizError, match="view walk"):
        run.figure("loss", stages=True, out=out)
