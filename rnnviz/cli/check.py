"""rnnviz check"""

from argparse import ArgumentParser, Namespace

from rnnviz.analysis.check.gradient_check import check_gradient, compare_with
from rnnviz.analysis.model import Model
from rnnviz.cli import options, output
from rnnviz.i18n import tr
from rnnviz.storage.run_file import load_run


def declare(parser: ArgumentParser) -> None:
    parser.epilog = (
        "The exit status is 1 if any matrix differs.\n\n"
        'example: rnnviz check book.rnnviz "the time machine" --against mine.npz'
    )
    options.add_run(parser)
    options.add_text(parser)
    parser.add_argument(
        "--against",
        metavar="FILE.npz",
        help="your own gradients for this text, such as dU and dV; a likely mistake is named",
    )
    options.add_json(parser)


def run(arguments: Namespace) -> int:
    model = Model.of(load_run(arguments.run), arguments.best)
    passage = model.passage(arguments.text)
    if arguments.against is None:
        subject = tr("BPTT against finite differences")
        checks = check_gradient(model, passage)
    else:
        subject = tr("{file} against BPTT", file=arguments.against)
        checks = compare_with(model, passage, arguments.against)
    passed = all(check.passed for check in checks)
    if arguments.json:
        matrices = [vars(c) | {"note": str(c.note) if c.note else None} for c in checks]
        output.show_json({"passed": passed, "matrices": matrices})
    else:
        rows = [(tr("gradient"), tr("relative error"), tr("result"))]
        for check in checks:
            verdict = tr("ok") if check.passed else f"{tr('differs.')} {check.note or ''}"
            rows.append((f"d{check.name}", f"{check.relative_error:.1e}", verdict))
        output.show_table(rows)
        output.say(*{str(check.note) for check in checks if check.passed and check.note})
        output.show(f"{subject}: {tr('passed') if passed else tr('FAILED')}")
    return 0 if passed else 1
