import numpy as np
import pytest

from rnnviz.gui.files.figures import Figure
from rnnviz.gui.files.preview import PreviewDialog
from rnnviz.gui.views.registry import VIEWS
from rnnviz.text.sources import PastedText
from tests.helpers import TAGGED

MODELS = [
    ("reviews", {}),
    ("reviews-zh", {"bidirectional": True, "cell": "lstm"}),
    (PastedText(TAGGED), {"task": "tag"}),
    (PastedText(TAGGED), {"task": "tag", "bidirectional": True, "layers": 2}),
    ("dates", {"bidirectional": True, "embedding": 4}),
    ("reverse", {"attention": False, "truncate": 3}),
]


@pytest.mark.parametrize(("source", "choices"), MODELS)
def test_every_view_is_either_drawn_and_exported_or_not_offered(open_lab, source, choices):
    lab = open_lab(source, hidden=6, **choices)
    lab.train(3)
    lab.session.notices.dismiss("reading")
    lab.inspection.set_option("memory", True)
    for name, spec in VIEWS.items():
        assert lab.show(name).isVisible() == spec.suits(lab.frame.model.has), name
        lab.window.grab()
        if spec.suits(lab.frame.model.has) and name not in ("compare", "sweep"):
            figure = Figure(lab.session, name)
            with lab.qtbot.waitSignal(figure.ready, timeout=30_000):
                pass
            assert figure.view.table(lab.frame).rows, name
            figure.close_for_good()
        assert not lab.notice, name


def test_the_task_is_one_more_choice_until_it_is_asked_for(open_lab):
    lab = open_lab("stories", hidden=4)
    editors = lab.workspace.settings.editors
    assert not editors["bidirectional"].isVisible() and not editors["attention"].isVisible()
    lab.show("samples")
    lab.set("task", "translate")
    lab.settle()
    assert lab.frame.model.corpus.name == "reverse" and lab.workspace.current_name == "network"
    assert editors["attention"].isVisible() and not editors["window"].isVisible()
    lab.set("task", "tag")
    lab.settle()
    assert lab.frame.model.corpus.name == "grammar" and editors["bidirectional"].isVisible()


def test_typing_classifies_and_a_mistake_can_be_inspected(open_lab):
    lab = open_lab("reviews", cell="gru", hidden=16)
    lab.train(200)
    box = lab.workspace.prediction
    lab.type(box.field, "it was terrible")
    lab.settle()
    assert box.bars.candidates[0].token == "negative" and np.nanargmax(box.tokens.influence[1]) == 3
    view = lab.show("mistakes")
    found = view.report.result
    assert found.pair_counts.total() == 240
    assert found.accuracy == pytest.approx(
        sum(found.pair_counts[c, c] for c in lab.frame.model.outputs.tokens) / 240
    )
    lab.click(view.list.viewport(), view.list.visualItemRect(view.list.item(0, 3)).center())
    lab.settle()
    assert np.exp(-lab.frame.trace.loss.sum()) == pytest.approx(1 - view.worst[0].probability)


def test_the_preview_offers_the_task_and_counts_the_classes(lab, tmp_path):
    rows = "".join(f"some text number {i},{'ab'[i < 10]}\n" for i in range(40))
    (path := tmp_path / "a.csv").write_text("text,label\n" + rows, encoding="utf-8")
    lab.window.files.open(path)
    dialog = lab.window.findChild(PreviewDialog)
    lab.until(dialog.offer.isVisible)
    lab.click(dialog.offer)
    lab.until(lambda: "a (30), b (10)" in dialog.notes.text())
    lab.click(dialog.train)
    lab.until(lambda: lab.frame.model.settings.task == "classify")


def test_a_view_ignores_a_model_that_it_does_not_suit_until_it_is_hidden(
    lab, open_lab, monkeypatch
):
    view = lab.show("samples")
    translator = open_lab("dates", hidden=6)
    refreshed = []
    monkeypatch.setattr(view, "refresh", refreshed.append)
    own = lab.frame
    for frame in (translator.frame, own):
        lab.inspection.frame = frame
        view.request_refresh()
    assert refreshed == [own]
