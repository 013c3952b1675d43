import threading

import pytest
from safetensors.numpy import load_file

from rnnviz.errors import RnnvizError
from rnnviz.gui.files import saving
from rnnviz.gui.kit.preferences import Preferences
from rnnviz.gui.session.kept import compared, keep_copy
from rnnviz.locator import user_folder
from rnnviz.storage.run_file import load_run, save_run
from rnnviz.training.period import Length
from tests.helpers import same_weights, small_trainer


def autosaves():
    return list(user_folder("state").glob("autosave/*/run.rnnviz"))


def autosave(desk):
    desk.files.autosave.save()
    desk.lab.settle()


def interrupt(desk):
    desk.lab.window.close_without_asking()
    desk.files.wait_for_saves()
    desk.files.autosave.release()


@pytest.fixture
def disk(monkeypatch):
    """Saves wait until it is set."""
    free = threading.Event()
    monkeypatch.setattr(saving, "save_run", lambda s, path: free.wait(30) and save_run(s, path))
    yield free
    free.set()


def test_a_run_is_saved_saved_again_and_opened(desk, tmp_path):
    lab = desk.lab
    path = tmp_path / "mine.rnnviz"
    lab.train(3)
    desk.menu("Save")
    desk.pick(tmp_path / "mine")
    lab.settle()
    assert lab.window.windowTitle() == "mine – rnnviz" and not lab.session.run.has_unsaved_work
    lab.train(2)
    assert desk.menu("Save") is None
    lab.settle()
    before = lab.session.run
    desk.menu("Recent files", "mine.rnnviz")
    lab.settle()
    assert lab.session.run is not before and lab.session.run.path == path
    assert same_weights(lab.session.run.trainer.weights, before.trainer.weights)
    assert lab.session.live.update == 5 and not lab.session.running


def test_updates_made_during_a_save_count_as_unsaved(desk, disk, tmp_path):
    lab = desk.lab
    run = desk.lab.session.run
    lab.train(3)
    desk.files.save_to(tmp_path / "a.rnnviz")
    lab.session.update_once()
    lab.until(lambda: lab.session.live.update == 4)
    disk.set()
    lab.settle()
    assert run.saved == (load_run(run.path).checkpoint.update, 0) == (3, 0)
    assert run.has_unsaved_work


def test_every_save_in_flight_finishes_before_exit(desk, disk, tmp_path):
    for name in "abc":
        desk.files.save_to(tmp_path / f"{name}.rnnviz")
    threading.Timer(0.05, disk.set).start()
    interrupt(desk)
    assert len(list(tmp_path.glob("*.rnnviz"))) == 3


def test_the_question_before_dropping_work(desk, tmp_path):
    lab = desk.lab
    run = desk.lab.session.run
    lab.train(2)
    lab.click(lab.workspace.toolbar.reset)
    desk.press("Cancel")
    lab.settle()
    assert lab.session.run is run
    run.path = tmp_path / "gone" / "a.rnnviz"
    lab.click(lab.workspace.toolbar.reset)
    desk.press("Save")
    lab.settle()
    assert lab.session.run is run and "does not exist" in lab.notice
    lab.take_offer("another place")
    desk.pick(tmp_path / "b.rnnviz")
    lab.settle()
    assert lab.session.live.update == 0
    assert load_run(tmp_path / "b.rnnviz").checkpoint.update == 2


def test_closing_saves_the_kept_runs_too(desk, tmp_path):
    lab = desk.lab
    lab.train(2)
    lab.session.runs.branch(lab.session.live.checkpoints[0], {"lr": 0.01})
    lab.until(lambda: lab.session.runs.kept)
    lab.train(1)
    assert not lab.window.close() and "these 2 first" in desk.dialog.text()
    desk.press("Save")
    for name in "ab":
        lab.until(lambda: desk.dialog)
        desk.pick(tmp_path / name)
        lab.settle()
    assert not lab.window.isVisible() and len(list(tmp_path.glob("*.rnnviz"))) == 2


def test_closing_asks_about_a_sweeps_results_until_they_are_saved(desk, tmp_path):
    lab = desk.lab
    sweeps = desk.lab.session.sweeps
    sweeps.add("hidden", [4, 6], 1, 3)
    lab.until(lambda: sweeps.shown.ended)
    assert not lab.window.close() and "sweep “Hidden units on" in desk.dialog.text()
    desk.press("Save")
    desk.dialog.reject()
    lab.settle()
    assert lab.window.isVisible() and not lab.window.close()
    desk.press("Save")
    desk.pick(tmp_path / "trials")
    lab.settle()
    assert not lab.window.isVisible() and not sweeps.shown.has_unsaved_work
    assert len((tmp_path / "trials.csv").read_bytes().splitlines()) == 3


def test_two_windows_do_not_undo_each_others_preferences():
    one = Preferences()
    other = Preferences()
    one.set(theme="dark")
    other.set(language="zh")
    assert (Preferences().get("theme", ""), Preferences().get("language", "")) == ("dark", "zh")


def test_an_untouched_default_run_closes_without_a_question_or_a_copy(open_desk):
    desk = open_desk("stories")
    desk.lab.train(2)
    desk.lab.session.run.seconds = 1000
    autosave(desk)
    assert autosaves()
    assert desk.lab.window.close() and not autosaves()


def test_discarding_on_close_removes_the_copy(desk):
    desk.lab.train(2)
    autosave(desk)
    assert autosaves() and not desk.lab.window.close()
    desk.press("Discard")
    desk.files.wait_for_saves()
    desk.files.autosave.release()
    assert not desk.lab.window.isVisible() and not autosaves()


def test_an_interrupted_run_is_recovered_and_its_copy_lasts_until_it_is_saved(open_desk, tmp_path):
    first = open_desk()
    first.lab.train(3)
    interrupt(first)
    first.lab.settle()  # on a slow disk the last write may still be under way
    undecided = open_desk()
    assert "“pasted text” was saved" in undecided.lab.notice
    assert undecided.lab.window.close()
    undecided.files.wait_for_saves()
    undecided.files.autosave.release()
    desk = open_desk()
    desk.lab.take_offer("Recover")
    desk.lab.settle()
    run = desk.lab.session.run
    assert same_weights(run.trainer.weights, first.lab.session.run.trainer.weights)
    assert run.has_unsaved_work and run.path is None and len(autosaves()) == 1
    desk.files.save_to(tmp_path / "a.rnnviz")
    desk.lab.settle()
    assert not autosaves()


def test_two_windows_keep_their_own_copies(open_desk):
    desks = []
    for updates in (1, 2):
        desk = open_desk()
        desks.append(desk)
        assert "copy" not in desk.lab.notice
        desk.lab.train(updates)
        autosave(desk)
    interrupt(desks[0])
    third = open_desk()
    third.lab.take_offer("Discard")
    assert [load_run(path).checkpoint.update for path in autosaves()] == [2]
    assert "copy" not in third.lab.notice


def test_a_failing_autosave_is_mentioned_once(desk):
    user_folder("state").touch()
    desk.lab.train(1)
    autosave(desk)
    assert "Autosave is not working" in desk.lab.notice
    desk.lab.click(desk.lab.workspace.notice_bar.dismiss)
    autosave(desk)
    assert "Autosave" not in desk.lab.notice


def test_in_a_lesson_the_users_own_run_is_the_one_kept(desk):
    lab = desk.lab
    lab.train(3)
    lab.window.lessons.start_named("1")
    lab.until(lambda: lab.session.run.disposable)
    lab.train(1)
    autosave(desk)
    assert load_run(autosaves()[0]).corpus.name == "pasted text"
    assert not lab.window.close() and "training run on “pasted text”" in desk.dialog.text()


def test_a_web_page_has_the_moments_only_if_they_are_asked_for(desk, tmp_path):
    desk.lab.train(6)
    for label, has_moments in (("a web page…", False), ("a web page with", True)):
        desk.menu(label)
        desk.pick(tmp_path / f"{has_moments}")
        desk.lab.settle()
        page = (tmp_path / f"{has_moments}.html").read_text(encoding="utf-8")
        assert '{"update":6,' in page and ('{"update":0,' in page) == has_moments


def test_a_model_that_cannot_be_exported_is_refused_before_a_name_is_asked_for(desk):
    desk.lab.session.runs.start("waves")
    desk.lab.until(lambda: desk.lab.session.run.source == "waves")
    desk.lab.train(0)
    desk.menu("a web page…")
    assert "predicts the next token" in desk.lab.notice and desk.dialog is None


def test_export_for_pytorch_writes_the_shown_weights(desk, tmp_path):
    desk.lab.train(2)
    desk.menu("PyTorch")
    desk.pick(tmp_path / "model")
    desk.lab.settle()
    exported = load_file(tmp_path / "model.safetensors")["rnn.weight_hh_l0"]
    assert (exported == desk.lab.session.run.trainer.weights.chains[0].W).all()


def test_every_unsaved_run_and_sweep_is_copied_and_recovered(open_desk):
    first = open_desk()
    lab = first.lab
    lab.train(3)
    keep_copy(lab.session, "kept")
    lab.settle()
    lab.set("hidden", 5)
    lab.settle()
    lab.train(1)
    sweeps = lab.session.sweeps
    sweeps.add("hidden", [4, 6], 1, 3)
    lab.until(lambda: sweeps.shown.ended)
    lab.settle()
    autosave(first)
    assert sorted(load_run(path).checkpoint.update for path in autosaves()) == [1, 3]
    interrupt(first)
    lab = open_desk().lab
    for _ in range(3):
        lab.take_offer("Recover")
        lab.settle()
    assert sorted(run.snapshot.update for run in compared(lab.session)) == [1, 3]
    assert lab.session.sweeps.shown.results == sweeps.shown.results
    assert len(autosaves()) == 2 and "copy" not in lab.notice


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.rnnviz"


def quit_(desk):
    desk.lab.window.close_without_asking()
    desk.lab.application.wrap_up()


@pytest.mark.parametrize("leave", ["reset", "lesson"])
def test_out_gets_the_launched_run_and_no_other(open_desk, out, leave):
    desk = open_desk(launch={"out": out, "length": Length(steps=4)})
    lab = desk.lab
    lab.train(4)
    if leave == "reset":
        lab.click(lab.workspace.toolbar.reset)
    else:
        lab.window.lessons.start_named("1")
    lab.settle()
    lab.session.run.end_after(Length(steps=1))
    lab.train(1)
    quit_(desk)
    saved = load_run(out)
    assert (saved.checkpoint.update, saved.corpus.name) == (4, "pasted text")


@pytest.mark.parametrize("updates", [0, 2])
def test_a_discarded_or_untrained_run_leaves_out_alone(open_desk, out, updates):
    out.write_bytes(b"an earlier model")
    desk = open_desk(launch={"out": out})
    desk.lab.train(updates)
    if not desk.lab.window.close():
        desk.press("Discard")
    desk.lab.application.wrap_up()
    assert out.read_bytes() == b"an earlier model" and not autosaves()


def test_a_last_save_that_fails_is_rescued_and_keeps_its_autosave(open_desk, tmp_path):
    desk = open_desk(launch={"out": tmp_path / "gone" / "a.rnnviz", "quit_when_done": True})
    desk.lab.train(2)
    with pytest.raises(RnnvizError, match="is kept in"):
        quit_(desk)
    copies = [*user_folder("state").glob("rescued-*"), *autosaves()]
    assert [load_run(path).checkpoint.update for path in copies] == [2, 2]


@pytest.mark.parametrize("length", [Length(), Length(seconds=100)])
def test_a_saved_run_opens_paused_unless_it_is_given_an_end(open_lab, out, length):
    save_run(small_trainer(3).state(), out)
    lab = open_lab(out, launch={"paused": False, "length": length})
    assert lab.session.running == bool(length)
