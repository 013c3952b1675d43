"""The main window: the menus and the workspace, in the chosen language and theme."""

import contextlib
from typing import Any

import shiboken6
from PySide6.QtCore import QByteArray, QEvent, QLibraryInfo, QLocale, Qt, QTimer, QTranslator
from PySide6.QtGui import QCloseEvent, QIcon
from PySide6.QtWidgets import QApplication, QMenuBar

from rnnviz import i18n
from rnnviz.gui.app import menus
from rnnviz.gui.files.controller import Files
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.commands import fill
from rnnviz.gui.lessons.controller import Lessons
from rnnviz.gui.session.options import WHAT_IFS
from rnnviz.gui.session.session import Session
from rnnviz.gui.workspace.layout import Workspace
from rnnviz.gui.workspace.shell import Shell
from rnnviz.i18n import Message
from rnnviz.locator import resource


class MainWindow(Shell):
    def __init__(self, session: Session, language: str | None = None) -> None:
        super().__init__(session)
        if language:
            self.look["language"] = language
        self._qt_translator = QTranslator(self)
        self._apply_look()
        self.setWindowIcon(QIcon(str(resource("icons", "rnnviz.svg"))))
        self.files = Files(self)
        self.lessons = Lessons(self)
        self._build(self.preferences.get("layout", dict[str, Any]()))
        self._restore_geometry()
        self.rebuild_wanted.connect(self._rebuild_soon)
        self.lessons.menu_changed.connect(self._build_menus)
        session.run_changed.connect(self.show_title)
        session.runs.kept_changed.connect(self.show_title)
        session.controls_changed.connect(self._mention_rewind)
        session.inspection.view_requested.connect(self.show_view)
        session.inspection.option_changed.connect(self._mention_what_if)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.ask_before_closing and not self.files.may_close():
            event.ignore()
            return
        self.lessons.leave()
        self.files.on_closing()
        geometry = ""  # the next launch should not open in full screen
        if not self.presenting:
            geometry = bytes(self.saveGeometry().toBase64().data()).decode()
        self.preferences.set(layout=self.arrangement(), geometry=geometry)
        QApplication.removeTranslator(self._qt_translator)
        event.accept()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.WindowStateChange:
            self.session.set_watched(not self.isMinimized())
        super().changeEvent(event)

    def _rebuild_soon(self, arrangement: dict[str, Any]) -> None:
        def rebuild() -> None:
            if self.presenting:
                arrangement.setdefault("filled", self.workspace.filled or "network")
            # Delete the old widgets first, or Qt would restyle every one of them for nothing.
            self.workspace.hide()
            shiboken6.delete(self.workspace)
            self._apply_look()
            self._build(arrangement)
            self.workspace.show()

        # Wait for the event loop, as the caller may be a menu or button that the rebuild deletes.
        QTimer.singleShot(0, self, rebuild)

    def _apply_look(self) -> None:
        language = self.look["language"]
        if language not in i18n.LANGUAGES:
            language = "zh" if QLocale.system().uiLanguages()[0].startswith("zh") else "en"
        i18n.set_language(language)
        QApplication.removeTranslator(self._qt_translator)
        folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
        if language == "zh" and self._qt_translator.load("qtbase_zh_CN", folder):
            QApplication.installTranslator(self._qt_translator)
        chosen = self.look["theme"]
        dark = chosen == "dark" or (chosen != "light" and theme.system_is_dark())
        scale = theme.LARGE if self.look["size"] == "large" else 1.0
        if self.presenting:  # use the largest text with which one view still fits
            room = self.screen().size()
            largest = min(room.width() / 940, room.height() / 540, 2)
            scale = round(max(scale, largest), 1)
        theme.apply(dark, scale)

    def _build(self, arrangement: dict[str, Any]) -> None:
        self.workspace = Workspace(self, self.session, self.files.open_actions(), self.presenting)
        self.workspace.presenting_ended.connect(self.toggle_presenting)
        self.setCentralWidget(self.workspace)
        with contextlib.suppress(TypeError, AttributeError, OverflowError):  # a damaged preference
            self.workspace.arrange(arrangement)
        self._build_menus()
        self.show_title()
        self.lessons.on_built()
        self.workspace.views[self.workspace.shown.views[0]].focus_content()

    def _build_menus(self) -> None:
        bar = QMenuBar()
        table = menus.menu_table(self, self.files.commands(), self.lessons.commands())
        for title, entries in table.items():
            fill(bar.addMenu(title), entries)
        if self.presenting:  # hiding it would turn its shortcuts off
            bar.setFixedHeight(0)
        self.setMenuBar(bar)

    def _restore_geometry(self) -> None:
        saved = self.preferences.get("geometry", "").encode("ascii", "ignore")
        restored = self.restoreGeometry(QByteArray.fromBase64(saved))
        if not restored or self.height() > self.screen().availableGeometry().height():
            room = self.screen().availableGeometry()
            self.resize(min(1440, room.width()), min(900, room.height()))
            if room.width() <= 1440 or room.height() <= 900:
                self.setWindowState(Qt.WindowState.WindowMaximized)

    def _follow_system(self) -> None:
        if self.look["theme"] == "system":
            self._rebuild_soon(self.workspace.arrangement())

    def _mention_rewind(self) -> None:
        session = self.session
        if session.rewound is not None and session.live is not None:
            text = Message(
                "Rewound: every view shows the model as it was at update {then:,} of {now:,}.",
                then=session.rewound.update,
                now=session.live.update,
            )
            offers = (
                (Message("Branch from here…"), self.branch),
                (Message("Back to the present"), lambda: session.rewind(None)),
            )
            session.notices.tell("rewind", text, offers=offers)

    def _mention_what_if(self, option: str) -> None:
        inspection = self.session.inspection
        if option not in WHAT_IFS:
            return
        changes = inspection.options.what_ifs()
        if changes:
            untouched = Message("The run itself is untouched.")
            back = (Message("Back to the real network"), inspection.end_what_ifs)
            self.session.notices.tell(
                "what-if", *changes, untouched, kind="warning", offers=(back,)
            )
        else:
            self.session.notices.dismiss("what-if")
