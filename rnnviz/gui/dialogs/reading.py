"""Asks what a file leaves unsettled, such as a column, its header or its encoding."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QLabel, QWidget

from rnnviz.i18n import tr
from rnnviz.text.corpus import TextOptions
from rnnviz.text.reading.rows import UnsettledError


def encodings() -> dict[str, str]:
    """Those that the window offers, by Python's name."""
    return {
        "utf-8": "UTF-8", "utf-8-twice": tr("UTF-8 twice (Ã©)"),
        "utf-16": "UTF-16", "utf-16-be": "UTF-16 BE", "gb18030": "GBK, GB18030",
        "cp950": "Big5", "big5hkscs": "Big5-HKSCS",
        "cp932": "Shift-JIS", "euc_jp": "EUC-JP", "cp949": "EUC-KR",
        **{f"cp{page}": f"Windows-{page}" for page in (1252, 1250, 1251, *range(1253, 1259), 874)},
        "iso8859-2": "ISO 8859-2", "iso8859-15": "ISO 8859-15", "koi8_r": "KOI8-R",
        "mac_roman": "Mac Roman",
    }  # fmt: skip


def ask_how_to_read(
    parent: QWidget,
    name: str,
    error: UnsettledError,
    options: TextOptions,
    read_again: Callable[[TextOptions], object],
) -> None:
    columns = {column: column for column in error.columns}
    question, answers = {
        "column": (tr("Which column holds the texts?"), columns),
        "label": (tr("Which column holds the right answers?"), columns),
        "header": (
            tr("What does the first row hold?"),
            {"yes": tr("The names of the columns"), "no": tr("Data, like the other rows")},
        ),
        "encoding": (tr("Its encoding is uncertain. Which should be used?"), encodings()),
    }.get(error.setting, (str(error), columns))

    def answered(shown: str) -> None:
        chosen: dict[str, Any] = {error.setting: {v: k for k, v in answers.items()}[shown]}
        read_again(replace(options, **chosen))

    dialog = QInputDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle(tr("Open “{name}”", name=name).replace("[*]", "[*][*]"))
    dialog.setLabelText(question)
    dialog.setComboBoxItems(list(answers.values()))
    for label in dialog.findChildren(QLabel):
        label.setTextFormat(Qt.TextFormat.PlainText)
        label.setWordWrap(True)
    dialog.setOkButtonText(tr("Read it"))
    dialog.setCancelButtonText(tr("Cancel"))
    dialog.textValueSelected.connect(answered)
    dialog.open()
