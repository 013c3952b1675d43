"""The rows of an Excel workbook, by python-calamine."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message
from rnnviz.progress import Progress
from rnnviz.text.limits import check_size
from rnnviz.text.reading.document import Document
from rnnviz.text.reading.files import unreadable
from rnnviz.text.reading.rows import Row
from rnnviz.text.tokens.normalise import canonical


def workbook_rows(path: Path, document: Document, progress: Progress) -> Iterator[Row]:
    """The rows that are not blank, of the first sheet that is not empty."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with zipfile.ZipFile(path) as archive:
            document.size = sum(part.file_size for part in archive.infolist())
        check_size(document.name, document.size)
        with CalamineWorkbook.from_path(path, load_merged_cells=False) as book:
            sheets = [book.get_sheet_by_name(name) for name in book.sheet_names]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise RnnvizError(
            "“{name}” cannot be read as an Excel workbook. It may be damaged or have a password. "
            "Save it again, as .xlsx or .csv.",
            name=document.name,
        ) from error
    except OSError as error:
        raise unreadable(document.name, error) from error
    sheets = [sheet for sheet in sheets if sheet.height]
    if not sheets:
        return
    if len(sheets) > 1:
        document.notices.append(
            Message(
                "Only the sheet “{sheet}” was read. These were left out: {others}.",
                sheet=sheets[0].name,
                others=", ".join(sheet.name for sheet in sheets[1:]),
            )
        )
    for number, values in enumerate(sheets[0].iter_rows(), 1):
        progress(min(1.0, number / sheets[0].height))
        cells = [_as_shown(value) for value in values]
        if any(map(str.strip, cells)):
            yield number, cells


def _as_shown(value: object) -> str:
    """Excel keeps the number 1 as 1.0."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return canonical(str(value))
