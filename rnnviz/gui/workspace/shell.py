"""What the File menu, the lessons and the menus need of the window."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMainWindow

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
        self.session, self.preferences = session, Preferences()
        self.look = {name: self.preferences.get(name, value) for name, value in _LOOK.items()}
        self.ask_before_closing = True

    def show_view(self, name: str) -> View:
        view = self.workspace.show_view(name)
        view.focus_content()
        return view

    def close_view(self) -> None:
        self.workspace.tabs.close_tab(self.workspace.tabs.currentIndex())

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
        name = run.name.replace("[*]", "[*][*]") if run else ""
        self.setWindowTitle(f"{name} – rnnviz" if name else "rnnviz")

    def close_without_asking(self) -> None:
        self.ask_before_closing = False
        self.close()
