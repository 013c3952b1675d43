import os
import re
import signal
import subprocess
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import pytest

import rnnviz
from rnnviz.cli import options, window
from rnnviz.cli.parser import COMMANDS, Parser
from rnnviz.training.period import Length
from rnnviz.training.settings import SPECS, Settings
from tests.docs_examples import DOCS

MAIN = [sys.executable, str(DOCS.parent / "main.py")]
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and pipes")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("trian text.txt", "Did you mean “train”"),
        ("predcit", "Did you mean “predict”"),
        ("storeis", "Did you mean “stories”"),
        ("zzz.txt", "no file, folder, corpus or command"),
        ("--json train text.txt", "must come first"),
        ("train text.txt --hid 3", "Did you mean “--hidden”"),
        ("train text.txt --zzz", "no option --zzz"),
        ("train", "SOURCE"),
        ("train nothing.txt", "nothing.txt"),
        ("train text.txt --hidden 0", "--hidden"),
        ("train text.txt --lr nan", "--lr"),
        ("train text.txt --steps -1", "steps must be 0 or more"),
        ("train text.txt --preset nothing", "no preset"),
        ("train nothing.txt --out no/folder.rnnviz", "no/folder.rnnviz"),
        ("train text.txt --out ./text.txt", "would replace"),
        ("train a.rnnviz --vocab 50 --cell gru", "vocab = 1000, cell = tanh"),
        ("corpus a.rnnviz --tokens char", "tokens = word"),
        ("predict text.txt the", "not an rnnviz run"),
        ("predict missing.rnnviz the", "no run file"),
        ("predict a.rnnviz the cat", "Put quotes"),
        ("predict a.rnnviz the --top 0", "at least one"),
        ("generate a.rnnviz --seed -1", "Seed"),
        ("trace a.rnnviz the --truncate -1", "--truncate"),
        ("check a.rnnviz the --against text.txt", "not a readable .npz"),
        ("check a.rnnviz the --against missing.npz", "missing.npz"),
        ("figure a.rnnviz the --view nothing --out a.png", "invalid choice"),
        ("trace a.rnnviz the --npz a.rnnviz", "would replace"),
        ("sweep text.txt --vary cell --values gru,gro", "not gro"),
        ("predict missing.rnnviz the --language zh", "训练记录"),
    ],
)
def test_a_mistake_gives_one_message_and_changes_nothing(cli, words, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = cli(words)
    assert result.status != 0 and result.out == ""
    assert cause in result.err and len(result.err.splitlines()) == 1
    assert before == {path: path.read_bytes() for path in Path().iterdir()}


def test_running_out_of_memory_is_explained(cli, monkeypatch):
    def exhausted(*arguments, **named):
        raise MemoryError

    monkeypatch.setattr(rnnviz.Run, "predict", exhausted)
    assert "out of memory" in cli("predict a.rnnviz the").err


def parser_of(name):
    parser = Parser("rnnviz", "")
    import_module(f"rnnviz.cli.{name}".replace("import", "import_")).declare(parser)
    return parser


@pytest.mark.parametrize("name", ["window", *COMMANDS])
def test_the_manual_and_the_help_have_every_option(cli, name):
    result = cli("--help" if name == "window" else f"{name} --help")
    page = (DOCS / "commands.md").read_text(encoding="utf-8")
    assert result.status == 0
    for action in parser_of(name)._actions:
        for flag in action.option_strings[-1:] if action.dest not in SPECS else ():
            assert flag in result.out and flag in page


def test_the_manuals_table_matches_the_settings():
    page = (DOCS / "commands.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(--[\w-]+)`.*?\| (.*?) \| (.*?) \| (.*?) \| .+ \|$", page, re.M)
    expected = []
    for name, spec in SPECS.items():
        values = ", ".join(spec.options) or ("file" if spec.path else "name")
        if spec.kind is bool:
            values = "on, off"
        elif spec.kind is not str:
            style = "," if spec.kind is int else "g"
            values = f"{spec.low:{style}} to {spec.high:{style}}"
        default = getattr(Settings, name)
        default = "none" if default is None and spec.kind is str else options.shown(default)
        expected.append((options.flag(name), values, default, "yes" if spec.live else "no"))
    assert rows == expected


def test_the_window_gets_only_what_was_given(preset):
    def launch(words):
        return window.launch_for(parser_of("window").parse([*words.split(), "--json"]))

    plain = launch("stories --lr 0.1 --no-bias --paused --seconds 2")
    assert (plain.source, plain.choices) == ("stories", {"lr": 0.1, "bias": False})
    assert (plain.length, plain.paused, plain.summarise) == (Length(seconds=2), True, True)
    tuned = launch("--preset tiny --hidden 4")
    assert (tuned.source, tuned.choices) == ("agreement", {"hidden": 4, "cell": "gru"})
    assert not tuned.length and launch("--preset tiny --quit-when-done").length.steps == 7


def test_no_help_imports_qt():
    code = (
        "import sys; from rnnviz.cli.main import COMMANDS, main;"
        "[main([*name.split(), '--help']) for name in ('', *COMMANDS)];"
        "assert not {'PySide6', 'pyqtgraph', 'tqdm', 'pooch'} & set(sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", code], cwd=DOCS.parent, capture_output=True)
    assert result.returncode == 0, result.stderr


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_saves_a_run_that_goes_on_exactly(cli, name):
    words = [*MAIN, "train", "a.rnnviz", "--seconds", "60", "--out", "b.rnnviz"]
    number, pipes = getattr(signal, name), {"stderr": subprocess.PIPE, "stdout": subprocess.PIPE}
    not_under_nohup = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)
    with subprocess.Popen(words, preexec_fn=not_under_nohup, **pipes) as child:
        child.stderr.readline()
        child.send_signal(number)
        _, err = child.communicate(timeout=30)
    assert child.returncode == 128 + number and b"Traceback" not in err
    saved, again = rnnviz.load("b.rnnviz"), rnnviz.load("a.rnnviz")
    again.train(steps=saved.steps - again.steps)
    assert (saved.weights()["W"] == again.weights()["W"]).all()


@posix
def test_closed_pipes_neither_crash_nor_lose_the_run(cli):
    reader, writer = os.pipe()
    os.close(reader)
    words = ["train", "a.rnnviz", "--steps", "2", "--out", "b.rnnviz"]
    status = subprocess.run([*MAIN, *words], stdout=writer, stderr=writer).returncode
    os.close(writer)
    assert (status, rnnviz.load("b.rnnviz").steps) == (141, 32)


def test_an_ascii_terminal_gets_escapes(cli):
    Path("t.txt").write_text("时间 café " * 30, encoding="utf-8")
    words = [*MAIN, "corpus", "t.txt", "--tokens", "whitespace"]
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    result = subprocess.run(words, env=ascii_only, capture_output=True, check=True)
    assert rb"\u65f6\u95f4 caf\xe9" in result.stdout
