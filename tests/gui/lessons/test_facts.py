"""A student may change the corpus in mid-lesson, so any fact can be asked of any run."""

from rnnviz.gui.lessons.facts import NAMES, gather
from rnnviz.gui.lessons.facts.state import WindowState


def test_a_fact_that_a_run_lacks_is_none(lab):
    found = {}
    for source in ("agreement", "adding", "waves", "parity", "dates"):
        lab.session.runs.start(source, {"hidden": 2, "batch": 2, "cell": "tanh"})
        lab.settle()
        frame = lab.frame
        options = lab.inspection.options
        state = WindowState(frame, 0, options, "network", "", False, False, frame.snapshot)
        found[source] = gather(state, NAMES)
    assert found["agreement"]["unigram"] > 0
    assert found["adding"]["unigram"] is None
    assert all(facts["hidden"] == 2 for facts in found.values())
