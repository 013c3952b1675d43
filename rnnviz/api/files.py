"""The work behind a run's methods that read one file and write another."""

from functools import partial

from rnnviz.analysis.model import Model
from rnnviz.analysis.review import file_cases, review
from rnnviz.api.questions import announce
from rnnviz.api.results import AnsweredFile
from rnnviz.bars import progress_bar
from rnnviz.i18n import tr
from rnnviz.storage.answers import answers_for, mistakes_table
from rnnviz.storage.kinds import CSV
from rnnviz.storage.outputs import Outputs
from rnnviz.storage.tables import save_csv
from rnnviz.text.corpus import TextOptions
from rnnviz.text.sources import Source


def answer_file(
    model: Model, source: Source, options: TextOptions, out: str, outputs: Outputs
) -> AnsweredFile:
    outputs.also_reads(source)
    outputs.check(out, CSV)
    with progress_bar(lambda: tr("answering"), delay=1) as progress:
        found = answers_for(model, source, options, progress)
    notices = announce(found.notices)
    outputs.write(out, CSV, partial(save_csv, found.table))
    return AnsweredFile(len(found.table.rows), found.answered, found.column, notices)


def save_mistakes(
    model: Model, source: Source, options: TextOptions, out: str, outputs: Outputs
) -> None:
    outputs.also_reads(source)
    outputs.check(out, CSV)
    found = review(model, file_cases(model, source, options).cases)
    outputs.write(out, CSV, partial(save_csv, mistakes_table(found)))
