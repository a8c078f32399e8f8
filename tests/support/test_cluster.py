"""`map_tasks`, here and on a real Dask cluster."""

import itertools
import os
import socket
import sys
import time

import pytest

import core.support.cluster
from core.support.cache import file_digest
from core.support.cluster import map_tasks
from core.support.errors import Cancelled, FlutuiError, InputError
from core.support.progress import Monitor


def test_local_results_come_in_order_with_progress():
    fractions = []
    monitor = Monitor(lambda label, fraction: fractions.append(fraction))
    assert list(map_tasks(abs, [-2, 1], None, monitor)) == [2, 1]
    assert fractions == [0, 0.5, 1]


def test_tasks_are_drawn_only_as_needed(cluster):
    for scheduler in (None, cluster.address):
        tasks = itertools.count()
        outcomes = map_tasks(str, tasks, scheduler)
        assert list(itertools.islice(outcomes, 3)) == ["0", "1", "2"]
        outcomes.close()
        assert next(tasks) < 10


def test_a_killed_worker_loses_no_task(cluster):
    def slow(task):
        time.sleep(0.1)
        return task, os.getpid()

    outcomes = []
    for outcome in map_tasks(slow, range(16), cluster.address):
        outcomes.append(outcome)
        if len(outcomes) == 6:
            cluster.kill_worker()
    assert [task for task, _ in outcomes] == list(range(16))
    assert len({pid for _, pid in outcomes} - {os.getpid()}) == 2


def test_a_task_raises_its_own_error(cluster, tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        list(map_tasks(file_digest, [tmp_path / "absent"], cluster.address))


def test_a_scheduler_without_workers_or_that_dies(lone_scheduler, monkeypatch):
    address, polls = lone_scheduler.address, itertools.count()
    with pytest.raises(Cancelled):
        list(map_tasks(abs, [1], address, Monitor(should_stop=lambda: next(polls) > 0)))
    with monkeypatch.context() as patch, pytest.raises(FlutuiError, match="has no workers"):
        patch.setattr(core.support.cluster, "WORKERLESS_SECONDS", 0)
        list(map_tasks(abs, [1], address))
    monkeypatch.setattr(core.support.cluster, "CONNECT_SECONDS", 2)
    polls = itertools.count()
    killer = Monitor(lambda label, fraction: next(polls) == 1 and lone_scheduler.close())
    with pytest.raises(FlutuiError, match="Lost the connection"):
        list(map_tasks(abs, [1], address, killer))


def test_an_address_where_nothing_listens(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(core.support.cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as ours, pytest.raises(FlutuiError, match="No Dask scheduler answers"):
        ours.bind(("127.0.0.1", 0))
        list(map_tasks(abs, [1], f"tcp://127.0.0.1:{ours.getsockname()[1]}"))
    with pytest.raises(InputError, match="expected an address"):
        list(map_tasks(abs, [1], "tcp://127.0.0.1:port"))


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"flutui\[cluster\]"):
        list(map_tasks(abs, [1], "never-reached"))
