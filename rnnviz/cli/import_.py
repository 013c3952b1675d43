"""rnnviz import"""

from argparse import ArgumentParser, Namespace
from functools import partial

from rnnviz.bars import reading_bar
from rnnviz.cli import options, output
from rnnviz.i18n import tr
from rnnviz.storage.foreign.importing import open_model
from rnnviz.storage.kinds import RUN
from rnnviz.storage.run_file import save_run
from rnnviz.text.tokens.tokenizer import KINDS


def declare(parser: ArgumentParser) -> None:
    parser.epilog = (
        "A file from “rnnviz export” needs only --out.\n\n"
        "example: rnnviz import lm.pt --vocabulary words.json --tokens word --out lm.rnnviz"
    )
    add = parser.add_argument
    add(
        "model",
        metavar="MODEL",
        help="an export, a PyTorch state dict, or U, W and V: .safetensors, .npz or .pt",
    )
    add("--vocabulary", metavar="FILE", help="a JSON list or a token on each line, in row order")
    add("--tokens", choices=KINDS, help="how text is cut for this model")
    add("--boundary", metavar="TOKEN", help="read before any text (default: such as <s> or <eos>)")
    add("--cell", metavar="NAME", help="needed for tanh, relu and the cells without W")
    add("--text", metavar="SOURCE", help="a text to train on, and for the views that need one")
    add("--out", required=True, metavar="RUN", help="the .rnnviz file to write")


def run(arguments: Namespace) -> None:
    model = arguments.model
    vocabulary = arguments.vocabulary
    text = arguments.text
    outputs = options.outputs_of(arguments, model, vocabulary, text)
    outputs.check(arguments.out, RUN)
    with reading_bar() as progress:
        trainer, notices, sentence = open_model(
            model, vocabulary, arguments.tokens, arguments.boundary, arguments.cell, text, progress
        )
    outputs.write(arguments.out, RUN, partial(save_run, trainer.state(sentence)))
    summary = trainer.settings.summary(trainer.architecture.size)
    output.say(*notices, summary, tr("Saved {name}.", name=arguments.out))
