"""What the File menu, the lessons and the menus need of the window."""

from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QApplication, QMainWindow

from rnnviz.gui.kit.preferences import Preferences
from rnnviz.gui.session.session import Session
from rnnviz.gui.views.common.base import View
from rnnviz.gui.workspace.layout import Workspace

_LOOK = {"theme": "system", "language": "system", "size": "normal"}


class Shell(QMainWindow):
    rebuild_wanted = Signal(object)  # with this arrangement

    workspace: Workspace  # built anew for another theme or language

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.preferences = Preferences()
        self.look = {name: self.preferences.get(name, value) for name, value in _LOOK.items()}
        self.ask_before_closing = True
        self.presenting = False
        self._before_presenting: tuple[dict[str, Any], Qt.WindowState] | None = None

    def show_view(self, name: str) -> View:
        view = self.workspace.show_view(name)
        view.focus_content()
        return view

    def view_in_use(self) -> str:
        """The view that has the keyboard focus, or else the one in front."""
        workspace = self.workspace
        focused = QApplication.focusWidget() or workspace.focusWidget()
        for name, view in workspace.views.items():
            if focused and view.isVisible() and (view is focused or view.isAncestorOf(focused)):
                return name
        return workspace.filled or workspace.current_name

    def toggle_presenting(self) -> None:
        """Presenting shows one view, large, with the sentence and the Train button."""
        self.presenting = not self.presenting
        if self._before_presenting is None:
            self._before_presenting = self.workspace.arrangement(), self.windowState()
            self.rebuild_wanted.emit({"filled": self.view_in_use()})
            self.showFullScreen()
        else:
            arrangement, state = self._before_presenting
            self._before_presenting = None
            self.rebuild_wanted.emit(arrangement)
            self.setWindowState(state)

    def arrangement(self) -> dict[str, Any]:
        """The layout to remember. While presenting, that is the one from before."""
        before = self._before_presenting
        return before[0] if before else self.workspace.arrangement()

    def branch(self) -> None:
        from rnnviz.gui.dialogs.branch import open_branch_dialog

        open_branch_dialog(self, self.session)

    def check_gradient(self) -> None:
        from rnnviz.gui.dialogs.check import open_check_dialog

        open_check_dialog(self, self.session)

    def set_look(self, **choices: str) -> None:
        """Changes `theme`, `language` or `size`."""
        self.look |= choices
        self.preferences.set(**choices)
        arrangement = self.workspace.arrangement()
        if "size" in choices:
            del arrangement["sizes"]
        self.rebuild_wanted.emit(arrangement)

    def restore_layout(self) -> None:
        self.rebuild_wanted.emit({})

    def show_title(self) -> None:
        run = self.session.run
        # Qt reads a single [*] as the place for its mark of unsaved work.
        name = run.name.replace("[*]", "[*][*]") if run else ""
        self.setWindowTitle(f"{name} – rnnviz" if name else "rnnviz")

    def close_without_asking(self) -> None:
        self.ask_before_closing = False
        self.close()
