import errno
import os
import stat
import sys

import pytest

from rnnviz.errors import RnnvizError
from rnnviz.storage.atomic import _draft_prefix, atomic_write, require_writable

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files")


def write(path, data):
    with atomic_write(path) as file:
        file.write(data)


def test_the_old_file_stands_until_the_new_one_is_whole(tmp_path):
    path = tmp_path / "run"
    write(path, b"old")
    with atomic_write(path) as file:
        file.write(b"new")
        file.flush()
        assert path.read_bytes() == b"old"
    assert path.read_bytes() == b"new"
    assert list(tmp_path.iterdir()) == [path]


def test_a_full_disk_is_named_and_loses_nothing(tmp_path, monkeypatch):
    path = tmp_path / "run"
    write(path, b"old")

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(RnnvizError, match="No space left"):
        write(path, b"new")
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_an_interrupt_leaves_nothing_behind(tmp_path):
    with pytest.raises(KeyboardInterrupt), atomic_write(tmp_path / "run"):
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_killed_writers_draft_is_cleared_but_a_live_one_is_not(tmp_path):
    path = tmp_path / "run"
    (tmp_path / f"{_draft_prefix(path)}dead.rnnviz-part").write_bytes(b"half")
    with atomic_write(path) as slow:
        slow.write(b"slow")
        write(path, b"quick")
    assert path.read_bytes() == b"slow"
    assert list(tmp_path.iterdir()) == [path]


@posix
def test_permissions_are_normal_and_then_kept(tmp_path):
    plain, path = tmp_path / "plain", tmp_path / "run"
    plain.touch()
    write(path, b"1")
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o600)
    write(path, b"2")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@posix
def test_a_link_stays_a_link(tmp_path):
    link = tmp_path / "link"
    link.symlink_to(tmp_path / "real")
    write(link, b"data")
    assert link.is_symlink()
    assert (tmp_path / "real").read_bytes() == b"data"


@posix
def test_a_pipe_is_written_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(pipe, b"data")
        assert reader.read() == b"data"
    assert pipe.is_fifo()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing/run", "does not exist"),
        (".", "is a folder"),
        ("new/", "is a folder"),
        ("x" * 999, "Cannot write"),
        ("a\0b", "Cannot write"),
    ],
    ids=["no folder", "folder", "slash", "long", "null"],
)
def test_an_unwritable_path_is_found_early(tmp_path, name, cause):
    with pytest.raises(RnnvizError, match=cause):
        require_writable(f"{tmp_path}/{name}")


def test_checking_a_path_leaves_nothing_behind(tmp_path):
    require_writable(tmp_path / ("x" * 200))
    assert not list(tmp_path.iterdir())
