import pytest
from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QLineEdit,
    QScrollBar,
)

from rnnviz.gui.kit import theme
from rnnviz.gui.views.registry import VIEWS
from rnnviz.gui.workspace.explanations import Glossary, entries
from rnnviz.gui.workspace.tabs import PAGES, SCENES, home_of
from rnnviz.i18n import LANGUAGES
from rnnviz.locator import user_folder
from rnnviz.text.corpora.builtin import default_source
from rnnviz.training.period import Length
from tests.gui.fitting import SMALL_SCREENS, faults


def test_language_and_theme_change_in_place_and_keep_the_work(lab):
    lab.train(3)
    lab.type(lab.workspace.prediction.field, "the cat")
    lab.window.show_view("weights")
    lab.change_look(language="zh", theme="dark")
    assert QApplication.translate("QPlatformTheme", "Cancel") == "取消"
    assert lab.workspace.toolbar.train.text() == "训练"
    assert theme.colours is theme.DARK
    assert lab.frame.snapshot.update == 3
    assert lab.workspace.prediction.field.toPlainText() == "the cat"
    assert lab.workspace.current_name == "weights"


@pytest.mark.parametrize("source", ["stories", "reviews", "dates"])
@pytest.mark.parametrize(("size", "look"), SMALL_SCREENS)
def test_every_page_fits_a_small_screen(open_lab, size, look, source):
    lab = open_lab(source, cell="lstm", hidden=24)
    found = {}
    lab.train(2)
    lab.change_look(size, **look)
    for name, scene in SCENES.items():
        if scene.suits(lab.frame.model.has):
            lab.workspace.show_scene(scene)
            lab.settle()
            found[name] = faults(lab.window)
    assert lab.window.size().toTuple() == size
    assert {page: listed for page, listed in found.items() if listed} == {}


def test_every_view_has_a_page_and_an_explanation_in_each_language(lab):
    assert all(home_of(name) in SCENES.values() for name in VIEWS)
    assert len([page for page in PAGES if page.scenes_for(lab.frame.model.has)]) <= 14
    assert entries("views").keys() == VIEWS.keys()
    for texts in (
        *entries("views").values(),
        *entries("numbers").values(),
        *entries("glossary").values(),
    ):
        assert texts.keys() == LANGUAGES.keys()
    glossary = Glossary(lab.window)
    glossary.search.setText("交叉熵")
    assert "cross-entropy" in glossary.text.toPlainText().lower()
    assert "Dropout" not in glossary.text.toPlainText()


def test_a_view_fills_the_window_and_comes_back_and_f11_presents_it(lab):
    lab.until(lab.window.isActiveWindow)
    lab.click(lab.workspace.fill_buttons["loss"])
    assert [n for n, view in lab.workspace.views.items() if view.isVisible()] == ["loss"]
    lab.qtbot.keyClick(lab.window.focusWidget(), Qt.Key.Key_Escape)
    assert lab.workspace.views["curve"].isVisible()
    lab.qtbot.keyClick(lab.window, Qt.Key.Key_F11)
    lab.until(lambda: lab.workspace.presenting)
    assert [n for n, view in lab.workspace.views.items() if view.isVisible()] == ["loss"]
    assert lab.workspace.toolbar.train.isVisible() and lab.workspace.sentence.isVisible()
    lab.click(lab.workspace.toolbar.leave)
    lab.until(lambda: not lab.workspace.presenting)
    assert lab.workspace.views["curve"].isVisible()


def test_building_the_window_again_leaves_no_widgets_behind(lab):
    def count_after(**look):
        lab.change_look(**look)
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        return len(QApplication.allWidgets())

    first = count_after(theme="dark")
    assert count_after(theme="light") == first


def test_a_notice_moves_nothing(lab):
    def places():
        return [b.mapTo(lab.window, b.rect().center()) for b in lab.workspace.fill_buttons.values()]

    before = places()
    lab.session.notices.tell("test", "a long notice " * 80)
    lab.settle()
    assert places() == before and lab.workspace.notice_bar.more.isVisible()


def test_a_notice_that_hides_a_recovery_offer_says_so_and_leads_to_it(lab):
    bar = lab.workspace.notice_bar
    lab.session.notices.tell("recovery", "Recover?")
    assert not bar.others.isVisible()
    lab.session.notices.tell("test", "Something else")
    assert bar.others.text() == "1 more notice: work to recover"
    lab.click(bar.others)
    assert lab.notice == "Recover?"
    assert bar.others.text() == "1 more notice"


def test_a_newcomer_sees_the_goal_and_few_controls_and_a_page_remembers_its_scene(lab):
    workspace = lab.workspace
    assert workspace.sentence.goal.isVisible() and "next word" in workspace.sentence.goal.text()
    assert lab.window.lessons.invitation.isVisible()
    assert not workspace.settings.editors["truncate"].isVisible()
    assert "epoch" not in workspace.toolbar.figures.values()
    lab.click(workspace.toolbar.more)
    lab.click(workspace.settings.more)
    assert workspace.settings.editors["truncate"].isVisible()
    assert "epoch" in workspace.toolbar.figures.values()
    lab.show("map")
    lab.click(workspace.switch.buttons[SCENES["Words"]])
    workspace.tabs.choose_tab(0)
    workspace.tabs.choose_tab(3)
    assert workspace.current_name == "words"


def test_a_first_launch_in_chinese_opens_the_chinese_stories(open_lab):
    lab = open_lab("stories", launch={"language": "zh"})
    assert default_source() == "stories-zh"
    lab.session.runs.start(default_source())
    lab.settle()
    assert "“" in lab.frame.model.vocabulary


def test_the_layout_is_remembered_and_damaged_preferences_are_ignored(open_lab):
    first = open_lab()
    first.window.show_view("units")
    first.window.close_without_asking()
    assert open_lab().workspace.current_name == "units"
    (user_folder("config") / "preferences.json").write_bytes(b'{"layout": {"tabs": 3}, "theme": 1}')
    assert open_lab().workspace.current_name == "network"
    (user_folder("config") / "preferences.json").write_bytes(b'{"layout": {"page": "The maths"}}')
    assert open_lab().workspace.current_name == "network"


def test_a_window_that_opens_on_the_step_through_trains_only_if_told_how_long(open_lab):
    first = open_lab()
    first.window.show_view("walk")
    first.window.close_without_asking()
    assert not open_lab(launch={"paused": False}).session.running
    told = open_lab(launch={"paused": False, "length": Length(steps=300)})
    told.until(lambda: told.session.live.update == 300, seconds=20)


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
                assert control.accessibleName(), (owner, control.objectName())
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
