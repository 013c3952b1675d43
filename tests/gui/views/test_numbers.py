"""The window on corpora of numbers."""

from rnnviz.gui.views.common.network_parts import describe_step
from rnnviz.text.sources import PastedText


def test_every_view_on_offer_shows_numbers(open_lab):
    lab = open_lab(PastedText("\n".join(str(n * n % 17) for n in range(60))), hidden=3, batch=2)
    assert {"network", "walk", "vanishing"} <= set(lab.offered) and "words" not in lab.offered
    for name in lab.offered:
        view = lab.show(name)
        view.grab()
        view.table(lab.frame)
    walk = lab.show("walk")
    for kind in walk.position.route.kinds:
        walk.go_to(*walk.position.route.first(kind))
        lab.settle()
        walk.grab()
        assert "softmax(" not in walk.sheet.symbols and "one-hot" not in walk.hint.text()
    network = lab.show("network")
    for form in ("inside", "folded", "unrolled"):
        lab.inspection.set_option("network", form)
        lab.settle()
        network.grab()
    lab.inspection.set_option("follow", True)
    lab.settle()
    assert lab.frame.passage.start is not None
    assert len(describe_step(lab.frame, len(lab.frame.passage) - 1)) == 3
    assert "as a series of numbers" in lab.notice  # and no error has taken its place
