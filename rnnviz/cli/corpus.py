"""rnnviz corpus"""

from argparse import ArgumentParser, Namespace
from typing import Any

from rnnviz.bars import reading_bar
from rnnviz.cli import options, output
from rnnviz.i18n import tr
from rnnviz.storage.opening import resume
from rnnviz.storage.run_file import is_run, load_run
from rnnviz.tasks.registry import task_of
from rnnviz.text.corpus import Corpus
from rnnviz.training.evaluation import unknown_warning
from rnnviz.training.recipe import read_corpus
from rnnviz.training.settings import SPECS

_TOKENS_SHOWN = 60


def declare(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s SOURCE [text options] [--json]"
    parser.epilog = "example: rnnviz corpus reviews.csv --column body --vocab 5000"
    options.add_source(parser, "a saved run, ")
    options.add_json(parser)
    options.add_settings(parser, ["text"])


def run(arguments: Namespace) -> None:
    corpus = _read(arguments)
    report = corpus.report
    notices = [*report.notices, *unknown_warning(corpus.held_out_unknown)]
    output.say(*notices)
    if arguments.json:
        output.show_json(
            {
                "encoding": report.encoding,
                "tokens": report.tokens,
                "vocab_size": len(corpus.vocabulary),
                "unknown_rate": report.unknown_rate,
                "preview": report.preview,
                "column": report.column,
                "columns": report.columns,
                "format": report.format,
                "rows": report.rows,
                "left_out": report.left_out,
                "layout": corpus.layout,
                **task_of(corpus).corpus_details(),
                "notices": list(map(str, notices)),
            }
        )
        return
    rows = [(tr("Source"), corpus.name), (tr("Encoding"), report.encoding)]
    if corpus.numbers:
        output.show_table([*rows, *_number_rows(task_of(corpus).corpus_details())])
        return
    if report.column is not None:
        columns = ", ".join(map(output.visible, report.columns))
        rows.append(
            (
                tr("Column"),
                tr(
                    "{column} (of {columns})", column=output.visible(report.column), columns=columns
                ),
            )
        )
    if report.label is not None:
        rows.append((tr("Label column"), output.visible(report.label)))
    if corpus.example_count:
        rows.append((tr("Examples"), f"{corpus.example_count:,}"))
    rows += [
        (tr("Layout"), corpus.layout),
        (tr("Tokens"), f"{report.tokens:,} ({corpus.tokenizer.kind})"),
        (tr("Held out"), f"{len(corpus.valid) - 1:,}" if corpus.has_text else "0"),
        (tr("Vocabulary"), f"{len(corpus.vocabulary):,}"),
        (tr("Unknown"), f"{report.unknown_rate:.1%}"),
        (tr("Begins"), " ".join(map(output.visible, report.preview[:_TOKENS_SHOWN]))),
    ]
    if corpus.classes:
        counts = (f"{output.visible(name)} {count:,}" for name, count in corpus.classes.items())
        rows.append((tr("Classes"), ", ".join(counts)))
    output.show_table(rows)


def _number_rows(details: dict[str, Any]) -> list[tuple[str, str]]:
    rows = [
        (tr("Task"), tr(SPECS["task"].options[details["task"]])),
        (tr("Inputs"), ", ".join(map(output.visible, details["inputs"]))),
        (tr("Outputs"), ", ".join(map(output.visible, details["outputs"]))),
        (tr("Rows"), f"{details['rows']:,}"),
        (tr("Gaps"), f"{details['missing']:,}"),
        (tr("Held out"), f"{details['held_out']:,}"),
        (tr("Scaling"), tr(SPECS["scaling"].options[details["scaling"]])),
    ]
    if details["first"]:
        rows.append((tr("Dates"), f"{details['first']} – {details['last']}"))
    return rows


def _read(arguments: Namespace) -> Corpus:
    choices = options.chosen_settings(arguments)
    if is_run(arguments.source):
        state = load_run(arguments.source)
        if choices:
            resume(state, choices)  # refuses any that differ from the run's
        return state.corpus
    with reading_bar() as progress:
        return read_corpus(arguments.source, choices, progress)
