"""The text that was typed into a Jupyter notebook's cells."""

import json
import re
from typing import Any

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message

_PASTED_PICTURE = re.compile(r"data:[\w/+.-]{1,60};base64,[\w+/=]+")


def notebook_text(text: str, name: str, notices: list[Message]) -> str:
    """Every cell's source, with a blank line between cells. Outputs and pictures are counted."""
    try:
        cells = _cells(json.loads(text, strict=False))
        # A source is a string or a list of lines. Version 3 calls a code cell's source its input.
        sources = ["".join(cell.get("source", cell.get("input", ""))) for cell in cells]
        outputs = sum(len(cell.get("outputs") or ()) for cell in cells)
        attachments = sum(len(cell.get("attachments") or ()) for cell in cells)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise RnnvizError(
            "“{name}” is damaged, or is not a Jupyter notebook. Rename it to .json or .txt to "
            "read it in another way.",
            name=name,
        ) from error
    typed, pasted = _PASTED_PICTURE.subn("", "\n\n".join(filter(None, map(str.strip, sources))))
    notices.append(
        Message(
            "Read the text of the notebook's cells. Outputs and pictures left out: {count:,}.",
            count=outputs + attachments + pasted,
        )
    )
    return typed + "\n"


def _cells(notebook: Any) -> list[Any]:
    sheets = notebook.get("worksheets", [notebook])  # version 3 has worksheets
    return [cell for sheet in sheets for cell in sheet["cells"]]
