"""Fixtures that run a real Dask cluster on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    """A real Dask scheduler and worker processes, on loopback only."""

    def __init__(self, folder):
        self._folder, self.workers = folder, []
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        _wait(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def staff(self, count):
        """Start workers until `count` are connected."""
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < count:
            self.workers.append(self._start("worker", self.address, "--no-nanny", "--nthreads", 1))
        with self.client() as client:
            _wait(lambda: len(client.nthreads()) == count)

    @contextmanager
    def client(self):
        from distributed import Client

        with Client(self.address, set_as_default=False) as client:
            yield client

    def kill_worker(self):
        worker = self.workers.pop()
        worker.kill()
        worker.wait()

    def close(self):
        for process in [*self.workers, self.scheduler]:
            process.kill()
            process.wait()

    def _start(self, *words):
        # Not in the tests' folder, so that a relative path would not be found.
        variables = {"PYTHONPATH": str(Path(__file__).parents[1])}
        variables["FLUTUI_CACHE_DIR"] = variables["DASK_TEMPORARY_DIRECTORY"] = str(self._folder)
        return subprocess.Popen(
            [sys.executable, "-m", "dask", *map(str, words), *_LOOPBACK],
            cwd=self._folder,
            env=os.environ | variables,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )


def _wait(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "the cluster did not start"
        time.sleep(0.05)


@contextmanager
def _running(folder):
    pytest.importorskip("distributed")
    started = Cluster(folder)
    try:
        yield started
    finally:
        started.close()


@pytest.fixture(scope="session")
def shared_cluster(tmp_path_factory):
    with _running(tmp_path_factory.mktemp("cluster")) as started:
        yield started


@pytest.fixture
def cluster(shared_cluster):
    """A scheduler with two workers."""
    shared_cluster.staff(2)
    return shared_cluster


@pytest.fixture
def lone_scheduler(tmp_path):
    with _running(tmp_path) as started:
        yield started
