import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractSlider, QComboBox, QLineEdit, QScrollBar

from rnnviz.gui.kit import theme
from rnnviz.gui.views.registry import VIEWS
from rnnviz.locator import user_folder


def change_look(lab, **choices):
    old = lab.workspace
    lab.window.set_look(**choices)
    lab.until(lambda: lab.workspace is not old)
    lab.settle()


def test_language_and_theme_change_in_place_and_keep_the_work(lab):
    lab.train(3)
    lab.type(lab.workspace.prediction.field, "the cat")
    lab.window.show_view("weights")
    change_look(lab, language="zh", theme="dark")
    assert lab.workspace.toolbar.train.text() == "训练"
    assert theme.colours is theme.DARK
    assert lab.frame.snapshot.update == 3
    assert lab.workspace.prediction.field.toPlainText() == "the cat"
    assert lab.workspace.tabs.current_name == "weights"


@pytest.mark.parametrize("look", [{}, {"size": "large"}, {"language": "zh"}])
def test_it_fits_a_small_screen_with_the_lower_right_as_tabs(open_lab, look):
    lab = open_lab(size=(1280, 720))
    change_look(lab, **look)
    assert lab.window.minimumSizeHint().width() <= 1280
    assert lab.window.minimumSizeHint().height() <= 690
    assert lab.workspace.lower_tabs.isVisible()
    assert not lab.workspace.views["maths"].isVisible()


def test_the_layout_is_remembered_and_damaged_preferences_are_ignored(open_lab):
    first = open_lab()
    first.window.show_view("units")
    first.window.close_without_asking()
    assert open_lab().workspace.tabs.current_name == "units"
    (user_folder("config") / "preferences.json").write_bytes(b'{"layout": {"tabs": 3}, "theme": 1}')
    assert open_lab().workspace.tabs.current_name is None


def test_every_control_has_an_accessible_name_and_takes_the_keyboard(lab):
    for name in VIEWS:
        lab.window.show_view(name)
    lab.workspace.settings.show_advanced(True)
    lab.settle()
    for kind in (QAbstractButton, QAbstractSlider, QComboBox, QLineEdit):
        for control in lab.workspace.findChildren(kind):
            owner = control.parentWidget()
            part_of_another = isinstance(control, QScrollBar) or owner.inherits("QTabBar")
            if not (
                part_of_another
                or control.objectName().startswith("qt_")
                or owner.inherits("QTableView")
            ):
                assert control.accessibleName(), control
                assert control.focusPolicy() & Qt.FocusPolicy.TabFocus, control.accessibleName()


def test_shortcuts(lab):
    lab.until(lab.window.isActiveWindow)
    lab.qtbot.keyClick(lab.window, Qt.Key.Key_F6)
    lab.settle()
    assert lab.frame.snapshot.update == 1
    lab.qtbot.keyClick(lab.window, Qt.Key.Key_P, Qt.KeyboardModifier.ControlModifier)
    assert lab.workspace.prediction.field.hasFocus()
    lab.qtbot.keyClick(lab.window, Qt.Key.Key_F5)
    assert lab.session.running


def test_tab_goes_round_the_whole_window_and_space_presses_a_button(lab):
    lab.until(lab.window.isActiveWindow)
    visited = set()
    for _ in range(70):
        lab.qtbot.keyClick(lab.window.focusWidget(), Qt.Key.Key_Tab)
        visited.add(lab.window.focusWidget())
    workspace = lab.workspace
    assert {
        workspace.prediction.field,
        workspace.toolbar.once,
        workspace.settings.corpus,
    } <= visited
    assert workspace.prediction.field.toPlainText() == ""
    workspace.toolbar.once.setFocus()
    lab.qtbot.keyClick(workspace.toolbar.once, Qt.Key.Key_Space)
    lab.settle()
    assert (lab.session.running, lab.frame.snapshot.update) == (False, 1)
