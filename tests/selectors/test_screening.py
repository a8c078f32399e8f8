"""A set screened in chunks gives what the same files give in memory."""

import itertools
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import core.selectors.screening.dataset
import core.selectors.screening.jobs
import core.selectors.screening.query_file
from core.engine import Engine
from core.selectors.screening.jobs import Piece, plan
from core.selectors.screening.values import ChunkedValues
from core.support.errors import InputError
from core.support.progress import Monitor
from tests.simulated import NOISE, arguments, simulate


@pytest.fixture
def simulated():
    """The usual queries, and 300 of noise with gaps and zeros."""
    usual, random = simulate(), np.random.default_rng(1)
    noise = random.lognormal(size=(len(usual.ends), 300))
    noise[random.random(noise.shape) < 0.02], noise[random.random(noise.shape) < 0.1] = np.nan, 0
    names = [f"{NOISE[number % len(NOISE)]} no.{number}" for number in range(300)]
    order = random.permutation(len(usual.names) + 300)
    values = np.hstack([usual.values, noise])[:, order].round(3)
    return usual.changed(values=values, names=tuple(np.array([*usual.names, *names])[order]))


@pytest.fixture
def frame(simulated):
    dates = pd.DatetimeIndex(simulated.ends, name="week_ending")
    return pd.DataFrame(simulated.values, dates, pd.Index(simulated.names, name="query"))


@pytest.fixture
def study_of(simulated, tmp_path):
    def write(frames, **settings):
        (tmp_path / "set").mkdir(exist_ok=True)
        for number, each in enumerate(frames):
            each.to_parquet(tmp_path / f"set/{number}.parquet", row_group_size=len(each) // 3)
        return simulated.study(tmp_path, **settings).changed(queries=tmp_path / "set")

    return write


@pytest.fixture
def chunked(monkeypatch):
    """Call it to have every set count as large, with blocks of about 25 queries."""

    def start():
        monkeypatch.setattr(core.selectors.screening.dataset, "LARGE_CELLS", 0)
        monkeypatch.setattr(core.selectors.screening.dataset, "_SMALL_BYTES", 0)
        for module in (core.selectors.screening.query_file, core.selectors.screening.jobs):
            monkeypatch.setattr(module, "BLOCK_VALUES", 8000)

    return start


def by_query(frame, count=4):
    return [frame.iloc[:, part] for part in np.array_split(range(frame.shape[1]), count)]


def rows(frame):
    return frame.T.set_axis(frame.index.astype(str), axis=1).reset_index()


def long(frame):
    return frame.melt(ignore_index=False).reset_index()


def stacked(frame):
    """Two regions, of which one is chosen, and each date downloaded twice."""
    here = [long(frame * (1 + n)).assign(region="here", retrieved=f"2020-01-0{n}") for n in (1, 2)]
    there = long(frame.iloc[:, :9].add_suffix(" there")).assign(region="x", retrieved="2020-01-01")
    return pd.concat([there, *here], ignore_index=True)


def with_outage(frame):
    frame = frame.copy()
    frame.iloc[100] = 0
    return frame


def with_empty_ends(frame):
    frame = frame.copy()
    frame.iloc[-4:], frame.iloc[:3], frame.iloc[:9, :250] = np.nan, np.nan, np.nan
    return frame


LAYOUTS = {
    "many wide": by_query,
    "one wide": lambda frame: [frame],
    "whole numbers": lambda frame: by_query((frame * 9).round().astype("Int32")),
    "decimals": lambda frame: [frame.astype(pd.ArrowDtype(pa.decimal128(12, 3)))],
    "an unnamed index": lambda frame: [frame.reset_index().sample(frac=1, random_state=0)],
    "dates as an unnamed index": lambda frame: [frame.rename_axis(None)],
    "long with decimals": lambda frame: [
        long(frame).astype({"value": pd.ArrowDtype(pa.decimal128(12, 3))})
    ],
    "shuffled dates": lambda frame: by_query(frame.sample(frac=0.95, random_state=0)),
    "text dates": lambda frame: [frame.set_axis(frame.index.strftime("%d/%m/%Y")).reset_index()],
    "daily": lambda frame: by_query(frame.replace(0, 0.5).resample("D").bfill()),
    "an outage": lambda frame: by_query(with_outage(frame)),
    "empty ends": lambda frame: [with_empty_ends(frame)],
    "split by time": lambda frame: [frame.iloc[:150], frame.iloc[140:] * 2],
    "a query twice": lambda frame: [frame.iloc[:, :200], frame.iloc[:, 199:]],
    "a region in the names": lambda frame: [frame.add_suffix(": (France)")],
    "snapshots": lambda frame: [
        pd.concat(
            (frame[start:stop] * scale).assign(as_of=frame.index[stop - 1] + pd.Timedelta(days=2))
            for start, stop, scale in ((0, 300, 3), (9, len(frame), 1))
        )
    ],
    "a stray file": lambda frame: [pd.DataFrame({"note": list("abc")}), frame],
    "years and weeks": lambda frame: [
        frame.set_index([(week := frame.index.isocalendar()).year, week.week]).reset_index()
    ],
    "a row per query": lambda frame: list(map(rows, by_query(frame, 2))),
    "long": lambda frame: list(map(long, by_query(frame, 2))),
    "long by date": lambda frame: [long(frame).sort_values("week_ending", kind="stable").dropna()],
    "long with categories": lambda frame: [long(frame).astype({"query": "category"})],
    "long with regions": lambda frame: [stacked(frame)],
}


def assert_same(first, second):
    assert first.dataset.names == second.dataset.names
    assert np.array_equal(first.dataset.ends, second.dataset.ends)
    assert np.array_equal(first.ranking.z, second.ranking.z, equal_nan=True)
    assert np.allclose(first.backtest.estimate, second.backtest.estimate, 1e-6, equal_nan=True)
    rivals = (result.baselines["correlation_only"].estimate for result in (first, second))
    assert np.allclose(*rivals, 1e-6, equal_nan=True)
    for ours, theirs in zip(first.seasons, second.seasons, strict=True):
        assert np.allclose(ours.correlations, theirs.correlations, 0, 1e-6, equal_nan=True)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_equals_the_run_in_memory(layout, frame, study_of, chunked):
    study = study_of(LAYOUTS[layout](frame), query_where=["region=here"] * ("regions" in layout))
    whole = Engine().run(study)
    chunked()
    screened = Engine().run(study)
    assert isinstance(whole.dataset.values, np.ndarray)
    assert isinstance(screened.dataset.values, ChunkedValues)
    if not whole.dataset.reports:  # Only a set in memory is replayed report by report.
        assert_same(screened, whole)
    every = np.arange(len(whole.dataset.names))
    assert np.allclose(screened.dataset.values[:, every], whole.dataset.values, equal_nan=True)
    assert screened.dataset.values[:5, 7].shape == (5,)


def test_a_very_wide_file_equals_the_run_in_memory(frame, study_of, monkeypatch):
    study = study_of([frame])
    whole = Engine().run(study)
    monkeypatch.setattr("core.selectors.screening.dataset._SMALL_BYTES", 0)
    monkeypatch.setattr("core.selectors.screening.dataset.LARGE_COLUMNS", 100)
    screened = Engine().run(study)
    assert isinstance(screened.dataset.values, ChunkedValues)
    assert_same(screened, whole)


def test_refitting_each_step_equals_the_run_in_memory(frame, study_of, chunked):
    study = study_of(by_query(frame), model="fusion", test_from="2016-05-01", include="sofa")
    whole = Engine().run(study)
    chunked()
    assert_same(Engine().run(study), whole)


@given(st.lists(st.lists(st.integers(0, 9), max_size=8), min_size=1), st.sets(st.integers(0, 9)))
def test_jobs_cover_every_copy_of_each_wanted_query_once(files, wanted):
    places = {query: place for place, query in enumerate(dict.fromkeys(itertools.chain(*files)))}
    pieces = [
        Piece(number, "", np.arange(len(file)), np.array([places[query] for query in file], int))
        for number, file in enumerate(files)
    ]
    jobs = plan(pieces, np.isin(list(places), list(wanted)), periods=2_000_000)
    planned = [column for job in jobs for column in job.columns]
    assert sorted(planned) == sorted(places[query] for query in wanted & set(places))
    read = [files[p.file][at] for job in jobs for p in job.pieces for at in p.positions]
    assert sorted(read) == sorted(query for query in itertools.chain(*files) if query in wanted)


def passes(study):
    labels = []
    result = Engine().run(study, Monitor(lambda label, done: done == 0 and labels.append(label)))
    return result, [label for label in labels if label.startswith(("Screening", "Reading the s"))]


def test_only_survivors_are_read_again_and_all_is_cached_by_content(frame, study_of, chunked):
    chunked()
    study = study_of(by_query(frame))
    first, labels = passes(study)
    assert labels == ["Screening queries", "Reading the survivors"]
    assert len(first.dataset.values.hold([])["columns"]) <= 220  # 200 show the shared traffic.
    assert passes(study.changed(positive="cough"))[1] == []

    changed, labels = passes(study_of(by_query(frame.assign(flu=1.0))))
    assert "Screening queries" in labels
    assert np.isnan(changed.seasons[0].correlations[changed.dataset.names.index("flu")])


def test_movement_needs_no_pass_of_its_own_and_equals_that_in_memory(
    frame, simulated, study_of, chunked, monkeypatch
):
    monkeypatch.setattr("core.concepts.tracking.MOST_QUERIES", 50)
    follower = simulated.truth * np.random.default_rng(2).lognormal(0, 0.1, len(frame))
    study = study_of(by_query(frame.assign(zzz=follower)), min_z="auto")
    whole = Engine().run(study)
    chunked()
    screened, labels = passes(study)
    assert labels == ["Screening queries", "Reading the survivors"]
    assert_same(screened, whole)
    assert screened.ranking.rescued[screened.dataset.names.index("zzz")]
    assert np.array_equal(screened.ranking.grounds, whole.ranking.grounds)


def test_a_copy_of_the_truth_is_never_fitted(frame, simulated, study_of, chunked):
    chunked()
    result = Engine().run(study_of(by_query(frame.assign(**{"flu flu": 3 * simulated.truth}))))
    copy = result.dataset.names.index("flu flu")
    assert result.ranking.on_topic[copy]
    assert all(copy not in season.selection.columns for season in result.seasons)


def test_a_copy_of_the_truth_file_and_another_place_are_kept_out(
    frame, simulated, study_of, chunked
):
    chunked()
    report = pd.DataFrame({"rate": simulated.truth, "total patients": 9e3}, frame.index)
    assert Engine().dataset(study_of([frame, report[:-1]])).names == simulated.names
    with pytest.raises(InputError, match="different places"):
        Engine().dataset(study_of([frame, frame[::-1].set_axis(frame.index)]))


def test_a_file_that_changes_during_a_run_is_refused(frame, study_of, chunked):
    chunked()
    dataset = Engine().dataset(study_of([frame]))
    study_of([frame * 2])
    with pytest.raises(InputError, match="changed while"):
        dataset.values[:, 0]


def test_bad_files_are_named(frame, study_of, chunked, tmp_path):
    chunked()
    with pytest.raises(InputError, match=r"0\.parquet: 'flu' is stored as text"):
        Engine().run(study_of([frame.astype({"flu": str})]))
    with pytest.raises(InputError, match=r"0\.parquet: .*region"):
        Engine().run(study_of([stacked(frame)]))
    study, file = study_of(by_query(frame)), tmp_path / "set/2.parquet"
    file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"2\.parquet: it is not a sound Parquet file"):
        Engine().run(study)


def test_a_cluster_gives_the_same_though_a_worker_is_killed(frame, study_of, cluster):
    def report(label, done):
        if label == "Screening queries" and done and len(cluster.workers) == 2:
            cluster.kill_worker()

    study = study_of(by_query(frame, 8))
    remote = Engine(cluster.address).run(study, Monitor(report))
    assert len(cluster.workers) == 1 and isinstance(remote.dataset.values, ChunkedValues)
    assert_same(remote, Engine().run(study))


def test_batch_on_a_cluster_takes_relative_paths(frame, study_of, cluster, cli, monkeypatch):
    study = study_of(by_query(frame))
    monkeypatch.chdir(study.truth.parent)
    words = ["--batch", "set", *arguments(study)[1:], "--format", "json"]
    local, remote = (
        json.loads(cli(*words, *m).out) for m in ([], ["--scheduler", cluster.address])
    )
    assert remote["queries"] == local["queries"]
    assert remote["metrics"] == pytest.approx(local["metrics"])
