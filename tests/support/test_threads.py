import threading
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from core.support.errors import Cancelled
from core.support.progress import SILENT
from core.support.threads import blocks, map_threads, one_thread


@given(st.integers(0, 10**5), st.integers(0, 10**6))
def test_blocks_cover_everything_once_and_none_is_a_sliver(count, length):
    runs = blocks(count, length)
    assert (runs[0].start, runs[-1].stop) == (0, count)
    assert all(a.stop == b.start for a, b in pairwise(runs))
    assert all(run.stop - run.start >= min(count, 64) for run in runs)


def test_an_interruption_stops_the_other_threads_at_their_next_step(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    started, stopped = threading.Event(), threading.Event()

    def work(is_first):
        if is_first:
            started.wait()
            raise KeyboardInterrupt
        started.set()
        with pytest.raises(Cancelled):
            for _ in range(1000):
                SILENT.step("Working")
                stopped.wait(0.01)
        stopped.set()

    with pytest.raises(KeyboardInterrupt):
        list(map_threads(work, [True, False]))
    assert stopped.is_set()


def test_blas_stays_on_one_thread_until_the_last_holder_leaves():
    def counts():
        np.ones((2, 2)) @ np.ones(2)
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before, first, second = counts(), one_thread(), one_thread()
        first.__enter__(), second.__enter__()
        first.__exit__(None, None, None)
        held = counts()
        second.__exit__(None, None, None)
        assert (held, counts()) == ({1}, before)
