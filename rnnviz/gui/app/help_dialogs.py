"""The Help menu's two pages."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from rnnviz.i18n import tr


def show_shortcuts(parent: QWidget) -> None:
    rows = {
        tr("Click, ← →"): tr("select a step in every view"),
        tr("Click, ↑ ↓"): tr("select a unit in the hidden states"),
        tr("Hover"): tr("exact values; on an arrow, every copy of its matrix"),
        tr("Wheel, Ctrl+wheel"): tr("scroll and zoom the text"),
        tr("Drag on the learning curve"): tr("rewind every view"),
        tr("Tab, ↑ ↓ in the prefix"): tr("accept or choose a guess"),
        tr("Enter, Shift+Enter in the prefix"): tr(
            "go to the unrolled network, or start a new line"
        ),
        tr("Esc in the prefix"): tr("move on to the next control"),
        tr("← →, F, B, P in the step-through"): tr(
            "one stage, forward pass, backward pass, slow motion"
        ),
    }
    cells = "".join(f"<tr><td><b>{how}</b></td><td>{what}</td></tr>" for how, what in rows.items())
    footer = tr("The menus show the other shortcuts.")
    _show_page(
        parent, tr("Keyboard and mouse"), f"<table cellspacing='6'>{cells}</table><p>{footer}</p>"
    )


def show_about(parent: QWidget) -> None:
    from importlib.metadata import version

    about = tr("A desktop lab that makes a recurrent network transparent.")
    _show_page(parent, tr("About rnnviz"), f"<b>rnnviz {version('rnnviz')}</b><p>{about}</p>")


def _show_page(parent: QWidget, title: str, markup: str) -> None:
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, markup, parent=parent)
    box.addButton(tr("Close"), QMessageBox.ButtonRole.AcceptRole)
    box.setTextFormat(Qt.TextFormat.RichText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
