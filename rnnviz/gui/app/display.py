"""Starts Qt, or says what is missing instead of aborting."""

import ctypes
import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.locator import resource

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

_NO_DISPLAY = Message(
    "There is no display to open a window on. Run rnnviz from a desktop, or over ssh -X or "
    "xvfb-run. “rnnviz train” and “rnnviz figure” need no display."
)


def application(offscreen: bool = False) -> "QApplication":
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    on_x11 = sys.platform == "linux" and not offscreen and platform in ("", "xcb")
    if on_x11 and not os.environ.get("DISPLAY") and not os.environ.get("WAYLAND_DISPLAY"):
        raise RnnvizError("{advice}", advice=_NO_DISPLAY)
    try:
        from PySide6.QtCore import qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise _missing(error) from error
    if isinstance(existing := QApplication.instance(), QApplication):
        return existing
    if on_x11 and not os.environ.get("WAYLAND_DISPLAY"):
        _require_x11_libraries()

    def on_message(kind: object, context: object, text: str) -> None:
        if getattr(kind, "name", "") == "QtFatalMsg":  # Qt would abort as soon as this returns
            print(f"rnnviz: {_NO_DISPLAY}", *qt_messages[:1], sep="\n", file=sys.stderr, flush=True)
            os._exit(1)
        qt_messages.append(text)

    qt_messages: list[str] = []
    qInstallMessageHandler(on_message)
    # Only Linux needs the offscreen platform, and elsewhere it finds no fonts.
    headless = ["-platform", "offscreen"] if offscreen and sys.platform == "linux" else []
    app = QApplication(["rnnviz", *headless])
    qInstallMessageHandler(None)
    # Without a name, the taskbar would file the window under Python, with its icon.
    app.setDesktopFileName("rnnviz")
    if sys.platform == "win32":
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("rnnviz.rnnviz")
    return app


def alert(text: str) -> None:
    """Shows an error in a message box, for when there is no console to print it on."""
    application()
    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QMessageBox

    box = QMessageBox(QMessageBox.Icon.Warning, "rnnviz", text)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.exec()


def _require_x11_libraries() -> None:
    package = find_spec("PySide6")
    if package is None:
        return
    plugin = Path(package.origin or "").parent / "Qt/plugins/platforms/libqxcb.so"
    if plugin.is_file():
        try:
            ctypes.CDLL(str(plugin))
        except OSError as error:
            raise _missing(error) from error


def _missing(error: Exception) -> RnnvizError:
    if isinstance(error, ModuleNotFoundError):
        return RnnvizError(
            "Qt is not installed ({cause}). Install rnnviz again with pip.", cause=error
        )
    if shutil.which("apt-get") is None:
        return RnnvizError(
            "Qt needs a system library that is missing ({cause}). Install it, or see the README "
            "for the oldest systems that Qt runs on.",
            cause=error,
        )
    return RnnvizError(
        "Qt needs a system library that is missing ({cause}). On Debian or Ubuntu, run: "
        "sudo apt-get install {packages}",
        cause=error,
        packages=" ".join(resource("debian-packages.txt").read_text(encoding="utf-8").split()),
    )
