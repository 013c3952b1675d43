"""The menu bar, as one table."""

from bisect import bisect_left
from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QKeySequence

from rnnviz.analysis.traits import Has
from rnnviz.gui.app import help_dialogs
from rnnviz.gui.kit.commands import Command, MenuItem, Submenu
from rnnviz.gui.session.playback import SPEEDS
from rnnviz.gui.views.common.time_axis import ZOOM_STEP
from rnnviz.gui.workspace.explanations import Glossary
from rnnviz.gui.workspace.shell import Shell
from rnnviz.gui.workspace.tabs import TABS
from rnnviz.i18n import LANGUAGES, tr


def menu_table(
    window: Shell, files: list[MenuItem], lessons: list[MenuItem]
) -> dict[str, list[MenuItem]]:
    return {
        tr("&File"): [
            *files,
            None,
            Command(tr("&Quit"), window.close, (QKeySequence.StandardKey.Quit, "Ctrl+Q")),
        ],
        tr("&Run"): _run_menu(window),
        tr("&View"): _view_menu(window),
        tr("&Lessons"): lessons,
        tr("&Help"): [
            Command(
                tr("&Keyboard and mouse"), partial(help_dialogs.show_shortcuts, window), ("F1",)
            ),
            Command(tr("&Glossary"), lambda: Glossary(window).show(), ("F2",)),
            Command(tr("&About rnnviz"), partial(help_dialogs.show_about, window)),
        ],
    }


def _run_menu(window: Shell) -> list[MenuItem]:
    session = window.session

    def rewind(by: int) -> None:
        if session.live is not None and session.shown is not None:
            updates = sorted({m.update for m in session.live.checkpoints} | {session.live.update})
            here = bisect_left(updates, session.shown.update)
            session.rewind(updates[max(0, min(here + by, len(updates) - 1))])

    def change_speed(by: int) -> None:
        index = bisect_left(SPEEDS, session.speed) + by
        session.set_speed(SPEEDS[max(0, min(index, len(SPEEDS) - 1))])

    return [
        Command(tr("&Train or pause"), lambda: session.set_running(not session.running), ("F5",)),
        Command(tr("&One update"), session.update_once, ("F6",)),
        Command(tr("&Reset"), session.runs.reset, ("Ctrl+R",)),
        Command(tr("&Slower"), partial(change_speed, -1), ("F3",)),
        Command(tr("&Faster"), partial(change_speed, 1), ("F4",)),
        Command(tr("Use the &best weights"), session.use_best_weights),
        None,
        Command(tr("&Earlier moment"), partial(rewind, -1), ("Ctrl+[",)),
        Command(tr("&Later moment"), partial(rewind, 1), ("Ctrl+]",)),
        Command(tr("Br&anch from here…"), window.branch, ("Ctrl+B",)),
        None,
        Command(tr("&Check the gradient…"), window.check_gradient, ("Ctrl+G",)),
    ]


def _view_menu(window: Shell) -> list[MenuItem]:
    keys = QKeySequence.StandardKey
    inspection = window.session.inspection

    def type_prefix() -> None:
        if Has.NUMBERS in window.workspace.tabs.has:  # which have no prediction box
            edit_sentence()
        else:
            window.show_view("prediction")

    def edit_sentence() -> None:
        window.workspace.show_sentence_field()
        window.workspace.sentence.field.setFocus()

    def choose_tab(index: int) -> None:
        if window.presenting:
            page = list(TABS.values())[index][0]
            window.show_view(next(iter(page.scenes.values())).views[0])
        else:
            window.workspace.tabs.choose_tab(index)

    def fill() -> None:
        if not window.presenting:
            window.workspace.fill_buttons[window.view_in_use()].click()

    def choices(name: str, labels: dict[str, str]) -> Callable[[], list[MenuItem]]:
        return lambda: [
            Command(
                text, partial(window.set_look, **{name: value}), checked=window.look[name] == value
            )
            for value, text in labels.items()
        ]

    system = {"system": tr("Follow the system")}
    large = window.look["size"] == "large"
    return [
        *(
            Command(tr(name), partial(choose_tab, index), (f"Ctrl+{index + 1}",))
            for index, name in enumerate(TABS)
        ),
        None,
        Command(tr("&Fill the window with this view"), fill, ("F10",)),
        Command(tr("Pr&esent"), window.toggle_presenting, ("F11",)),
        None,
        Command(tr("Type a &prefix"), type_prefix, ("Ctrl+P",)),
        Command(tr("Edit the &sentence"), edit_sentence, ("Ctrl+L",)),
        Command(
            tr("Previous step"), lambda: inspection.select(inspection.selected - 1), ("Alt+Left",)
        ),
        Command(
            tr("Next step"), lambda: inspection.select(inspection.selected + 1), ("Alt+Right",)
        ),
        None,
        Command(
            tr("Zoom &in"),
            lambda: window.workspace.timeline.axis.zoom(ZOOM_STEP),
            (keys.ZoomIn, "Ctrl+="),
        ),
        Command(
            tr("Zoom &out"),
            lambda: window.workspace.timeline.axis.zoom(1 / ZOOM_STEP),
            (keys.ZoomOut,),
        ),
        Command(
            tr("Show the &whole text"),
            lambda: window.workspace.timeline.axis.show_all(),
            ("Ctrl+0",),
        ),
        None,
        Submenu(
            tr("&Theme"), choices("theme", system | {"light": tr("Light"), "dark": tr("Dark")})
        ),
        Submenu(tr("&Language / 语言"), choices("language", system | LANGUAGES)),
        Command(
            tr("Larger te&xt"),
            partial(window.set_look, size="normal" if large else "large"),
            checked=large,
        ),
        Command(tr("&Restore the layout"), window.restore_layout),
    ]
