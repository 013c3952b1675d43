"""Records what a release gives and offers, through its public API and commands alone.

In a checkout of the release: python record.py FOLDER
"""

import contextlib
import dataclasses
import inspect
import io
import json
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

import rnnviz
from rnnviz.cli.main import main

TEXT = (
    "The cat sat on the mat. The dog ran to the park, and the cat ran home.\n\n"
    "A bird sang in the tree. The dog sat under the tree and slept.\n\n"
) * 8
SMALL = {"text": TEXT, "hidden": 5, "batch": 4, "window": 8, "lr": 0.05}
SENTENCES = ["the dog ran", "a cat sat", "the cat ran to the park", "a dog slept", "the bird sang"]
SENTENCES += ["a bird sat in the tree", "the dog ran home", "a cat slept", "the dog sat", "a bird"]
CLASSIFY = "text,label\n" + "".join(f"{s},{s.split()[1]}\n" for s in SENTENCES)
TRANSLATE = "from,to\n" + "".join(f"{s},{' '.join(s.split()[::-1])}\n" for s in SENTENCES)
TAG = "\n".join("".join(f"{w}\tL{len(w)}\n" for w in s.split()) for s in SENTENCES)
LABELLED = {"hidden": 4, "batch": 3, "lr": 0.05, "tokens": "whitespace", "dropout": 0.1}
BOTH_WAYS = LABELLED | {"bidirectional": True, "layers": 2}
RUNS = {
    "next": SMALL | {"cell": "lstm", "layers": 2, "tie": True, "moments": True},
    "classify": LABELLED | {"text": CLASSIFY, "task": "classify", "cell": "gru"},
    "classify-both-ways": BOTH_WAYS | {"text": CLASSIFY, "task": "classify", "cell": "lstm"},
    "tag": BOTH_WAYS | {"text": TAG, "task": "tag", "embedding": 3, "truncate": 2},
    "translate": BOTH_WAYS | {"text": TRANSLATE, "task": "translate", "cell": "gru"},
    "translate-no-attention": LABELLED
    | {"text": TRANSLATE, "task": "translate", "cell": "lstm", "attention": False, "truncate": 3},
}
ANSWERED = {
    "classify": ("the dog ran to the zoo → dog", CLASSIFY),
    "tag": ("the dog ran to the zoo → L3 L3 L3 L2 L3 L4", TAG),
    "translate": ("the dog ran to the zoo → park the to ran dog the", TRANSLATE),
}
COMMANDS = ("", "train", "corpus", "predict", "generate", "eval", "trace", "check", "figure")
COMMANDS += ("export", "sweep", "import", "units")
JSON_COMMANDS = {
    "train": ["{run}", "--steps", "1"],
    "corpus": ["{run}"],
    "predict": ["{run}", "the"],
    "generate": ["{run}"],
    "eval": ["{run}", "stories"],
    "trace": ["{run}", "the cat"],
    "check": ["{run}", "the cat"],
    "sweep": ["{run}", "--vary", "lr", "--values", "0.1,0.01", "--steps", "2", "--seeds", "1"],
}


def numbers(path):
    """What the saved run predicts, traces and exports, and its weights some updates later."""
    run = rnnviz.load(path)
    text = "B 1 7 ? B" if "recall" in path.name else "the dog ran to the zoo"
    task = run.settings["task"]
    answered, scored = ANSWERED.get(task, (text, text))
    trace = vars(run.trace(answered))
    found = {
        "vocabulary": run.vocabulary,
        "predict": run.predict(text).probabilities,
        "predict best": run.predict(text, best=True).probabilities,
        "predict silenced": run.predict(text, silence=[1], layer=0).probabilities,
        "candidates": [candidate.token for candidate in run.predict(text, top=3).predictions],
        "own answer": run.trace(text).targets,
        "eval": run.evaluate(text=scored).loss,
    }
    if task in ("next", "translate"):
        found["generate"] = run.generate(text if task == "translate" else "", length=12, seed=1)
    with tempfile.TemporaryDirectory() as folder:
        run.export(exported := Path(folder, "model.safetensors"))
        groups = {"signal": trace.pop("signals"), "trace": trace, "export": load_file(exported)}
    groups["gradient"] = run.gradients(answered)
    groups["truncated"] = run.gradients(answered, truncate=1)
    found["valid loss"] = run.train(steps=25).valid_loss
    groups["trained on"] = run.weights()
    for group, values in groups.items():
        found |= {f"{group} {name}": v for name, v in values.items() if v is not None}
    return found


def interface(run):
    """A line for each flag, JSON key and Python name."""
    lines = [f"setting {name}" for name in rnnviz.load(run).settings]
    for command in COMMANDS:
        options = re.findall(r"^  (-.*?)(?:  |$)", _output(*command.split(), "--help"), re.M)
        for option in options:
            lines += [f"flag {command} {flag}" for flag in re.findall(r"--[a-z-]+", option)]
    for command, words in JSON_COMMANDS.items():
        result = json.loads(_output(command, *(word.format(run=run) for word in words), "--json"))
        lines += [f"json {command} {key}" for key in _keys(result)]
    for name in rnnviz.__all__:
        lines += _python_names(name, getattr(rnnviz, name))
    return sorted({" ".join(line.split()) for line in lines})


def _output(*words):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert main(words) == 0
    return out.getvalue()


def _keys(value, prefix=""):
    if isinstance(value, list):
        for item in value:
            yield from _keys(item, prefix)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield prefix + key
            yield from _keys(item, f"{prefix}{key}.")


def _python_names(name, value):
    yield f"python {name}"
    if inspect.isfunction(value):
        for place, parameter in enumerate(inspect.signature(value).parameters.values()):
            positional = parameter.kind == parameter.POSITIONAL_OR_KEYWORD
            optional = parameter.default is not parameter.empty
            yield f"python {name}({parameter.name}{'=' * optional}) {place if positional else ''}"
    elif inspect.isclass(value):
        fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
        yield from (f"python {name}.{field.name}" for field in fields)
        for member, item in vars(value).items():
            if not member.startswith("_"):
                yield from _python_names(f"{name}.{member}", item)


def record(folder):
    folder.mkdir()
    for name, choices in RUNS.items():
        path = folder / f"{name}.rnnviz"
        rnnviz.train(steps=30, **choices).save(path)
        np.savez_compressed(path.with_suffix(".npz"), **numbers(path))
    lines = interface(folder / "next.rnnviz")
    (folder / "interface.txt").write_text("\n".join([*lines, ""]), encoding="utf-8")


if __name__ == "__main__":
    record(Path(sys.argv[1]).absolute())
