import pytest

from rnnviz.analysis.model import Model
from rnnviz.analysis.traits import Has
from rnnviz.gui.files.import_dialog import ImportDialog
from rnnviz.gui.views.registry import FOUR_ROWS, VIEWS
from tests.storage.test_importing_exports import TEXTS, exported


def import_in_the_window(desk, path, text=None):
    desk.lab.window.files.open(path)
    if text:
        desk.lab.window.findChild(ImportDialog)._files["text"] = text
    desk.press("Import")
    desk.lab.until(lambda: desk.lab.frame.model.corpus.answers is not None)


@pytest.mark.parametrize("task", TEXTS)
@pytest.mark.parametrize("with_text", [False, True])
def test_an_imported_export_opens_and_offers_the_views_that_it_can(desk, tmp_path, task, with_text):
    lab = desk.lab
    original, path = exported(tmp_path, task, bidirectional=True)
    text = tmp_path / ("a.conll" if task == "tag" else "a.csv")
    text.write_text(TEXTS[task], encoding="utf-8")
    import_in_the_window(desk, path, text if with_text else None)
    assert lab.workspace.toolbar.train.isEnabled() == with_text
    available = Model.of(original._state).has
    if not with_text:
        available &= ~Has.CORPUS
    assert set(lab.offered) == {name for name, view in VIEWS.items() if view.needs in available}
    for name in FOUR_ROWS:
        assert lab.show(name).table(lab.frame).rows, name
    assert ("No text" in lab.workspace.settings.summary.text()) != with_text
