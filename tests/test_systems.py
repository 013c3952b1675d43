"""What differs on Windows and macOS, brought about here on any system."""

import errno
import io
import shutil
import sys
from pathlib import Path

import pytest

import rnnviz
from rnnviz import streams
from rnnviz.cli import output
from rnnviz.cli.main import main
from rnnviz.gui.app import display
from rnnviz.gui.files.copies import Copy
from rnnviz.storage.atomic import require_writable, write_bytes
from rnnviz.text.tokens import words
from rnnviz.training import blas
from tests.helpers import TEXT, small_trainer


def test_a_pipe_gets_utf_8(monkeypatch):
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    streams.prepare()
    print("最", end="", flush=True)
    assert pipe.buffer.getvalue() == "最".encode()


def test_windows_closed_pipe_is_a_closed_pipe(monkeypatch):
    class Closed(io.StringIO):
        def write(self, text):
            raise OSError(errno.EINVAL, "Invalid argument")

    with monkeypatch.context() as patched, pytest.raises(BrokenPipeError):
        patched.setattr(sys, "stdout", Closed())
        patched.setattr(sys, "platform", "win32")
        output.show("text")


def test_a_command_works_with_no_console(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    assert main(["train", "stories", "--steps", "1", "--out", str(tmp_path / "a.rnnviz")]) == 0
    sys.stdout.close()
    sys.stderr.close()
    assert rnnviz.load(tmp_path / "a.rnnviz").steps == 1


def test_a_save_waits_for_a_scanner(monkeypatch, tmp_path):
    replace, refusals = Path.replace, [PermissionError()] * 2

    def held(draft, target):
        if refusals:
            raise refusals.pop()
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", held)
    write_bytes(b"whole", tmp_path / "a")
    assert (tmp_path / "a").read_bytes() == b"whole"


def test_an_over_long_name_is_refused_early(tmp_path):
    with pytest.raises(rnnviz.RnnvizError, match="too long"):
        require_writable(tmp_path / ("a" * 300))


def test_a_discarded_copy_that_cannot_be_deleted_is_not_offered_again(monkeypatch, tmp_path):
    (folder := tmp_path / "copy").mkdir()
    Copy(folder).write_run("a", small_trainer(1).state())
    with monkeypatch.context() as patched:
        patched.setattr(shutil, "rmtree", lambda *given, **named: None)
        Copy(folder).discard()
    assert Copy(folder).saved_at is None
    Copy(folder).discard()
    assert not [*tmp_path.glob("copy*")]


def test_threads_that_cannot_be_set_are_owned_up_to(monkeypatch):
    monkeypatch.setattr(blas, "takes_a_limit", lambda: False)
    assert "Accelerate" in " ".join(rnnviz.train(text=TEXT, steps=0, threads=2).notices)


def test_chinese_falls_back_to_characters(monkeypatch):
    monkeypatch.setattr(words, "find_spec", lambda name: None)
    words.can_cut_chinese.cache_clear()
    try:
        run = rnnviz.train("stories-zh", steps=0, tokens="word")
        assert run.predict("第二天").tokens == tuple("第二天") and "rjieba" in " ".join(run.notices)
    finally:
        words.can_cut_chinese.cache_clear()


@pytest.mark.parametrize("apt", [None, "apt-get"])
def test_apt_is_advised_only_where_it_exists(monkeypatch, apt):
    monkeypatch.setattr(shutil, "which", lambda name: apt)
    assert ("apt-get" in str(display._missing(OSError("libEGL")))) == bool(apt)
