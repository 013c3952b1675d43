"""What the window does to the files that are already there."""

from rnnviz.storage import unnamed
from rnnviz.storage.run_file import load_run, save_run
from rnnviz.training.period import Length
from tests.helpers import TEXT, small_trainer


def updates(folder):
    return {path.name: load_run(path).checkpoint.update for path in folder.iterdir()}


def test_two_windows_on_one_run_lose_neither_version(open_desk, tmp_path):
    path = tmp_path / "a.rnnviz"
    save_run(small_trainer(3).state(), path)
    first = open_desk(path)
    second = open_desk(path)
    for desk, more in ((first, 1), (first, 1), (second, 7)):
        desk.lab.train(more)
        desk.menu("Save")
        desk.lab.settle()
    assert updates(tmp_path) == {"a.rnnviz": 10, "a.rnnviz.1.bak": 5}
    assert "Another window" in second.lab.notice and "a.rnnviz.1.bak" in second.lab.notice


def test_closing_an_unchanged_run_leaves_another_windows_save(open_desk, tmp_path):
    path = tmp_path / "a.rnnviz"
    save_run(small_trainer(3).state(), path)
    desk = open_desk(path, launch={"out": path})
    save_run(small_trainer(5).state(), path)
    desk.lab.window.close_without_asking()
    desk.lab.application.wrap_up()
    assert updates(tmp_path) == {"a.rnnviz": 5}


def test_save_refuses_the_text(open_desk, tmp_path):
    text = tmp_path / "a.txt"
    text.write_text(TEXT, encoding="utf-8")
    desk = open_desk(text)
    desk.files.save_to(text)
    desk.lab.settle()
    assert "read as input" in desk.lab.notice and text.read_text(encoding="utf-8") == TEXT


def test_a_run_that_diverges_leaves_out_alone(open_desk, tmp_path):
    path = tmp_path / "a.rnnviz"
    save_run(small_trainer(3).state(), path)
    launch = {"out": path, "length": Length(steps=99)}
    lab = open_desk(launch=launch, optimizer="sgd", lr=1e6, clip=0).lab
    lab.run_flat_out()
    lab.until(lambda: "diverged" in lab.notice)
    lab.window.close_without_asking()
    lab.application.wrap_up()
    assert updates(tmp_path) == {"a.rnnviz": 3}


def test_the_runs_that_train_kept_are_offered(open_desk, private_home):
    for count in (2, 3):
        unnamed.keep(small_trainer(count).state(), unnamed.new_path(f"my-book{count}.txt"))
    lab = open_desk().lab
    assert "“my-book3.txt”" in lab.notice
    lab.take_offer("Recover")
    lab.settle()
    assert lab.session.live.update == 3 and lab.session.run.has_unsaved_work
    lab.take_offer("Discard")
    (copy,) = private_home.rglob("*.rnnviz")
    assert load_run(copy).checkpoint.update == 3 and not unnamed.saved_times()
