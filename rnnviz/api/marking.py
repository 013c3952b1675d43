"""Marks a folder of handed-in files."""

from functools import partial
from pathlib import Path

from rnnviz.api.arguments import takes_text
from rnnviz.api.making import load
from rnnviz.api.questions import FileName
from rnnviz.api.run import Run
from rnnviz.bars import progress_bar
from rnnviz.errors import RnnvizError
from rnnviz.i18n import tr
from rnnviz.storage.kinds import CSV
from rnnviz.storage.marking import MarkedFile, handed_in, mark_files, marks_table
from rnnviz.storage.outputs import Outputs
from rnnviz.storage.tables import save_csv


@takes_text
def mark(
    folder: FileName,
    *,
    run: Run | FileName | None = None,
    text: str | None = None,
    csv: FileName | None = None,
    best: bool = False,
) -> list[MarkedFile]:
    """A result for each file of lesson answers, or of gradients for this run and text."""
    if (run is None) != (text is None):
        raise RnnvizError("To mark gradients, give the run and the text that they are for.")
    folder = Path(folder).expanduser()
    out = None if csv is None else Path(csv).expanduser()
    files = handed_in(folder, out)
    outputs = Outputs(run, *files)
    if out is not None:
        outputs.check(out, CSV)
    homework = None
    if run is not None and text is not None:
        model = (run if isinstance(run, Run) else load(run))._model(best)
        homework = model, model.passage(text)
    with progress_bar(lambda: tr("marking"), delay=1) as progress:
        rows = mark_files(folder, files, homework, progress)
    if out is not None:
        outputs.write(out, CSV, partial(save_csv, marks_table(rows)))
    return rows
