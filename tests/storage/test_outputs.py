import os
from functools import partial

import pytest

from rnnviz.errors import RnnvizError
from rnnviz.storage.atomic import write_bytes
from rnnviz.storage.kinds import FIGURE_KINDS
from rnnviz.storage.outputs import Outputs

PDF = FIGURE_KINDS[".pdf"]


def write(path, version):
    return Outputs().write(path, PDF, partial(write_bytes, b"%PDF-" + version))


def contents(folder):
    return {path.name: path.read_bytes().removeprefix(b"%PDF-") for path in folder.iterdir()}


def no_links(*_):
    raise PermissionError


@pytest.mark.parametrize("links", [True, False])
def test_every_version_is_kept_once(tmp_path, monkeypatch, links):
    if not links:
        monkeypatch.setattr(os, "link", no_links)
    notes = [write(tmp_path / "a.pdf", version) for version in (b"1", b"1", b"2", b"1", b"3")]
    assert contents(tmp_path) == {"a.pdf": b"3", "a.pdf.1.bak": b"1", "a.pdf.2.bak": b"2"}
    assert notes[:2] == [None, None] and str(tmp_path / "a.pdf.1.bak") in str(notes[-1])


def test_a_script_can_be_run_any_number_of_times(tmp_path):
    for number in range(120):
        write(tmp_path / "a.pdf", b"%d" % number)
    assert len(set(contents(tmp_path).values())) == 120


def test_a_write_that_fails_leaves_only_the_old_file(tmp_path):
    write(tmp_path / "a.pdf", b"1")
    with pytest.raises(ZeroDivisionError):
        Outputs().write(tmp_path / "a.pdf", PDF, lambda path: 1 / 0)
    assert contents(tmp_path) == {"a.pdf": b"1"}


def test_an_empty_file_needs_no_backup(tmp_path):
    (tmp_path / "a.pdf").touch()
    assert write(tmp_path / "a.pdf", b"1") is None
    assert contents(tmp_path) == {"a.pdf": b"1"}


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
@pytest.mark.parametrize("name", ["in/deep/a.csv", "soft.csv", "hard.csv", "outside.csv"])
def test_an_input_in_a_folder_is_known_by_any_link(tmp_path, name):
    (tmp_path / "in/deep").mkdir(parents=True)
    for table in ("in/deep/a.csv", "outside.csv"):
        (tmp_path / table).write_text("a,b\n", encoding="utf-8-sig")
    (tmp_path / "soft.csv").symlink_to(tmp_path / "in/deep/a.csv")
    (tmp_path / "hard.csv").hardlink_to(tmp_path / "in/deep/a.csv")
    (tmp_path / "in/b.csv").symlink_to(tmp_path / "outside.csv")
    with pytest.raises(RnnvizError, match="read as input"):
        Outputs(tmp_path / "in").check(tmp_path / name, FIGURE_KINDS[".csv"])
