from rnnviz.gui.kit.widgets import Choice
from rnnviz.text.corpora.builtin import BUILT_IN


def test_built_in_names_fit_their_boxes_and_a_long_file_name_ends_in_an_ellipsis(
    open_lab, tmp_path
):
    path = tmp_path / "a very long name for a file of text, longer than any box.txt"
    path.write_text("One two three four. " * 50, encoding="utf-8")
    settings = open_lab(path, size=(1280, 650), tokens="char").workspace.settings
    assert settings.corpus.fitted_label().currentText.endswith("…")
    for box in settings.findChildren(Choice):
        if box is not settings.corpus and box.isVisible():
            assert box.fitted_label().currentText == box.currentText()
    for name in BUILT_IN:
        settings.corpus.choose(name)
        assert settings.corpus.fitted_label().currentText == BUILT_IN[name].title
