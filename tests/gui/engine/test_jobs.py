import threading

import pytest
import shiboken6
from PySide6.QtCore import QObject

from rnnviz.gui.engine.jobs import JobQueue, Mailbox, Throttle


@pytest.fixture
def owner(qapp):
    return QObject()


@pytest.fixture
def errors():
    return []


@pytest.fixture
def queue(owner, errors):
    made = JobQueue(Mailbox(owner), errors.append)
    yield made
    assert made.stop(5)


@pytest.fixture
def release(queue, owner):
    """Keeps the queue busy until it is called."""
    began = threading.Event()
    released = threading.Event()
    queue.submit(owner, lambda _: (began.set(), released.wait(5)), lambda _: None, key="busy")
    assert began.wait(5)
    yield released.set
    released.set()


def test_work_runs_off_the_gui_thread_and_its_result_comes_back_to_it(qtbot, queue, owner):
    threads = []

    def done(worker):
        threads.extend((worker, threading.current_thread()))

    queue.submit(owner, lambda _: threading.current_thread(), done)
    assert not queue.idle
    qtbot.waitUntil(lambda: queue.idle)
    assert [thread is threading.main_thread() for thread in threads] == [False, True]


def test_a_newer_job_replaces_only_its_owners_waiting_one(qtbot, queue, owner, release):
    other = QObject()
    results = []
    for who, key, value in [(owner, 1, "old"), (owner, 2, "b"), (other, 1, "c"), (owner, 1, "a")]:
        queue.submit(who, lambda _, value=value: value, results.append, key=key)
    release()
    qtbot.waitUntil(lambda: queue.idle)
    assert results == ["a", "b", "c"]


def test_cancelling_stops_a_job_at_its_next_report_and_spares_others(qtbot, queue, owner):
    other = QObject()
    results = []

    def endless(progress):
        while True:
            progress(0.5)

    job = queue.submit(owner, endless, results.append)
    queue.submit(other, lambda _: "other", results.append)
    qtbot.waitUntil(lambda: job.share == 0.5)
    queue.cancel(owner)
    qtbot.waitUntil(lambda: queue.idle)
    assert results == ["other"]


def test_a_failure_is_reported_and_the_queue_goes_on(qtbot, queue, owner, errors):
    own = []
    results = []
    queue.submit(owner, lambda _: 1 / 0, results.append, key=1)
    queue.submit(owner, lambda _: {}[0], results.append, own.append, key=2)
    queue.submit(owner, lambda _: "fine", results.append, key=3)
    qtbot.waitUntil(lambda: queue.idle)
    assert [type(error) for error in errors + own] == [ZeroDivisionError, KeyError]
    assert results == ["fine"]


def test_a_deleted_owner_hears_nothing(qtbot, queue, release):
    gone = QObject()
    results = []
    queue.submit(gone, lambda _: 1, results.append)
    shiboken6.delete(gone)
    release()
    qtbot.waitUntil(lambda: queue.idle)
    assert results == []


def test_a_job_that_runs_elsewhere_never_lands_after_a_newer_one(qtbot, queue, owner):
    results = []
    taken = []
    queue.submit(owner, lambda _: "brief", results.append)
    qtbot.waitUntil(lambda: queue.idle)
    queue.submit(
        owner, lambda _: "old", results.append, run_between_updates=lambda do: not taken.append(do)
    )
    queue.submit(owner, lambda _: "new", results.append)
    qtbot.waitUntil(lambda: "new" in results)
    taken.pop()()
    qtbot.waitUntil(lambda: queue.idle)
    assert results == ["brief", "new"]


def test_a_throttle_calls_at_once_and_again_after_the_last_request(qtbot, owner):
    calls = []
    throttle = Throttle(owner, lambda: 20, lambda: calls.append(1))
    for _ in range(5):
        throttle.request()
    assert len(calls) == 1
    qtbot.waitUntil(lambda: not throttle.pending)
    assert len(calls) == 2
