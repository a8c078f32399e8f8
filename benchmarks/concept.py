"""What the concept is worth, what it keeps, and how fast an edit is at the paper's scale.

Usage: python -m benchmarks.concept [--nowcast] [--paper-scale FOLDER]

The default model's MAE is set against the same model's with `--min-z off`, and against its own
on the same series with their names shuffled, which has all the machinery and none of the meaning.
FOLDER holds the output of `benchmarks.paper_scale --real`.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.accuracy import geometric_mean
from benchmarks.measuring import reference_data
from core import Engine, Study
from core.study.edits import concept_of, steered, with_words
from core.study.settings import NOWCAST_MODEL

SCARES = [
    ("2009-04-25", "2009-06-13"),
    ("2013-01-05", "2013-02-09"),
    ("2018-01-06", "2018-02-24"),
    ("2020-02-01", "2020-04-30"),
]
SHUFFLES = 3
SHORT = "Wikipedia pages, 52 weeks of training", "Lyme, 24 months of training"
LYME = {"positive": "lyme disease, tick bite, rash", "negative": "baseball"}
COVID = {"positive": "covid, corona, fieber, husten, geruchsverlust, atemnot"}
LARGE_STATES = "TX", "NY", "VA", "WA", "MA"
ADDED = "tamiflu", "robitussin", "thermometer"
EDITS = "cough", "chills", "tamiflu", "sore throat", "pneumonia"

Row = tuple[str, str]
Settings = dict[str, Any]


def families(data: Path) -> dict[str, list[Settings]]:
    """The settings of each run. A run of one region among several has the key 'region'."""

    def mixed(queries: str, truth: str, first: str) -> Settings:
        return {
            "queries": data / f"mixed/{queries}-queries.csv.gz",
            "truth": data / f"mixed/{truth}-truth.csv",
            "test_from": first,
            "season_start": first[5:],
        }

    states = [
        {"queries": path, "truth": data / "us-states/ili.csv", "truth_column": path.name[:2]}
        for path in sorted(data.glob("us-states/??.csv.gz"))
    ]
    symptoms = mixed("symptoms", "symptoms", "2019-08-01") | {"regions": "all"}
    places = sorted(set(pd.read_csv(symptoms["truth"])["region"]))
    pages = [mixed("dutch", country, "2014-08-01") for country in ("netherlands", "belgium")]
    lyme = [mixed(name, name, "2015-01-01") | LYME for name in ("lyme-west", "lyme-southwest")]
    eras = (2008, 2010), (2010, 2015), (2015, 2019), (2019, 2022), (2022, 2025)
    return {
        "Correlate and Trends, 2010-15": [
            _national(data, name) | _seasons(2010, 2016)
            for name in ("correlate-2009", "correlate-2010", "trends")
        ],
        "Searches, five eras from 2008": [_recent(data) | _seasons(*era) for era in eras],
        "US states": [state | _seasons(2012, 2017) for state in states],
        "14 symptoms, by state": [symptoms | {"region": place} for place in places],
        "1,000 health terms": [mixed("us", "us", "2018-09-08") | {"season_start": "09-05"}],
        "Wikipedia pages": pages,
        SHORT[0]: [each | {"window": 52} for each in pages],
        "Lyme": lyme,
        SHORT[1]: [each | {"window": 24} for each in lyme],
        "COVID-19 searches": [mixed("covid-google", "covid-google", "2021-03-01") | COVID],
    }


def scare_runs(data: Path) -> list[Settings]:
    national = [_national(data, name) for name in ("correlate-2009", "trends")]
    return [
        *(each | _seasons(2008, 2016) for each in national),
        _recent(data) | _seasons(2008, 2025),
        *families(data)["1,000 health terms"],
    ]


def _national(data: Path, name: str) -> Settings:
    return {"queries": data / f"us-national/{name}.csv", "truth": data / "us-national/ILINet.csv"}


def _recent(data: Path) -> Settings:
    return {"queries": data / "us-recent/queries.csv.gz", "truth": data / "us-recent/ili.csv"}


def _seasons(first: int, stop: int) -> Settings:
    return {"test_from": f"{first}-08-01", "test_to": f"{stop}-07-31", "season_start": "08-01"}


def errors(engine: Engine, settings: Settings) -> pd.Series:
    """The absolute error of each test period, by its date."""
    engine, study = _opened(engine, settings)
    experiment = engine.experiment(study)
    dataset, scored = experiment.dataset, experiment.schedule.scored
    missed = np.abs(engine.backtest(experiment).estimate - dataset.truth)
    return pd.Series(missed[scored], dataset.ends[scored])


def shuffled(engine: Engine, settings: Settings, seed: int, scratch: Path) -> Settings:
    """The same run, on a file in which each series has another's name."""
    engine, study = _opened(engine, settings)
    dataset = engine.dataset(study)
    names = np.random.default_rng(seed).permutation(dataset.names)
    dates, folder = pd.Index(dataset.ends, name="end"), Path(tempfile.mkdtemp(dir=scratch))
    files = {"queries": folder / "queries.csv", "truth": folder / "truth.csv"}
    pd.DataFrame(dataset.values[:, :], dates, names).to_csv(files["queries"])
    pd.Series(dataset.truth, dates, name="rate").to_csv(files["truth"])
    return settings | files | {"region": None, "regions": (), "truth_column": None}


def _opened(engine: Engine, settings: Settings) -> tuple[Engine, Study]:
    settings = dict(settings)
    region = settings.pop("region", None)
    return engine.region(region) if region else engine, Study().changed(**settings)


def comparison(engine: Engine, data: Path, model: str | None, shuffles: int) -> pd.DataFrame:
    """Each run's MAE, and its ratio to that of each control."""
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for family, runs in families(data).items():
            for run in (each | {"model": model} for each in runs):
                mae, off = (errors(engine, each).mean() for each in (run, run | {"min_z": "off"}))
                row = {"Family": family, "MAE": mae, "Over no concept": mae / off}
                if shuffles:
                    copies = (shuffled(engine, run, n, Path(scratch)) for n in range(shuffles))
                    control = pd.Series([errors(engine, copy).mean() for copy in copies])
                    row["Over shuffled names"] = mae / geometric_mean(control)
                rows.append(row)
    return pd.DataFrame(rows)


def scare_errors(engine: Engine, data: Path, **changes: Any) -> pd.DataFrame:
    """Each national set's MAE in the scares and elsewhere."""
    rows = []
    for run in scare_runs(data):
        missed = errors(engine, run | changes)
        inside = np.any([(missed.index >= a) & (missed.index <= b) for a, b in SCARES], axis=0)
        rows.append({"In scares": missed[inside].mean(), "Elsewhere": missed[~inside].mean()})
    return pd.DataFrame(rows)


def print_comparison(runs: pd.DataFrame) -> None:
    table = runs.groupby("Family", sort=False).agg(geometric_mean)
    ratios = table.drop(columns="MAE")
    print("| |", " | ".join(table.columns), "|\n" + "|---" * (len(table.columns) + 1) + "|")
    for family, mae, *rest in table.itertuples():
        print(f"| {family} | {mae:.3g} |", *(f"{ratio:.3f} |" for ratio in rest))
    overall = {
        "All families": ratios.agg(geometric_mean),
        "The two with short training": ratios.loc[list(SHORT)].agg(geometric_mean),
        "The worst run": runs[ratios.columns].max(),
    }
    for label, row in overall.items():
        print(f"| {label} | |", *(f"{ratio:.3f} |" for ratio in row))


def correlate(engine: Engine, data: Path) -> tuple[np.ndarray, np.ndarray]:
    """Whether each query is kept: those labelled on topic, and those labelled off topic."""
    folder = data / "us-national"
    study = Study().changed(queries=folder / "correlate-2009.csv", truth=folder / "ILINet.csv")
    off = np.isin(engine.dataset(study).names, (folder / "off-topic.txt").read_text().splitlines())
    kept = engine.ranking(study).on_topic
    return kept[~off], kept[off]


def tamiflu(engine: Engine, data: Path, state: str) -> np.ndarray:
    """Whether each of a state's Tamiflu and oseltamivir queries that has any data is kept."""
    files = {"queries": data / f"us-states/{state}.csv.gz", "truth": data / "us-states/ili.csv"}
    study = Study().changed(truth_column=state, **files)
    dataset = engine.dataset(study)
    named = np.flatnonzero(["tamiflu" in each or "oseltamivir" in each for each in dataset.names])
    return engine.ranking(study).on_topic[named[(dataset.values[:, named] > 0).any(axis=0)]]


def after_adding(engine: Engine, data: Path) -> np.ndarray:
    """Whether each query that C1 keeps is still kept after three more positive words."""
    folder = data / "us-recent"
    study = Study().changed(queries=folder / "queries.csv.gz", truth=folder / "ili.csv")
    more = with_words(study, positive=concept_of(study).positive + ADDED)
    return engine.ranking(more).on_topic[engine.ranking(study).on_topic]


def real_rows(engine: Engine, data: Path) -> Iterator[Row]:
    on, off = correlate(engine, data)
    ratios = (scare_errors(engine, data) / scare_errors(engine, data, min_z="off")).agg(
        geometric_mean
    )
    yield "MAE over no concept: in scares; elsewhere", "; ".join(f"{each:.2f}" for each in ratios)
    yield "Correlate: on topic kept; off topic kept", f"{_count(on)}; {_count(off)}"
    states = sorted(path.name[:2] for path in data.glob("us-states/??.csv.gz"))
    kept = {state: tamiflu(engine, data, state) for state in states}
    large = np.concatenate([kept.pop(state) for state in LARGE_STATES])
    yield "Tamiflu and oseltamivir queries that have data, 5 large states", _count(large)
    yield f"The same, {len(kept)} smaller states", _count(np.concatenate([*kept.values()]))
    yield (
        f"Searches: still kept after adding {', '.join(ADDED)}",
        _count(after_adding(engine, data)),
    )


def planted_rows(engine: Engine, folder: Path) -> Iterator[Row]:
    study = Study().changed(queries=folder / "queries.csv", truth=folder / "truth.csv")
    roles = pd.read_csv(folder / "planted.csv")["role"].to_numpy()
    result = engine.review(study)
    for role in ("flu", "spurious"):
        planted = roles == role
        yield (
            f"Paper scale, simulated: {role} queries kept",
            _count(result.ranking.on_topic[planted]),
        )
    seconds = []
    for word in EDITS:
        start = time.process_time()
        engine.review(study := steered(study, "positive", word))
        seconds.append(time.process_time() - start)
    yield "Paper scale: a new word to new estimates", f"{1000 * statistics.median(seconds):.0f} ms"


def _count(kept: np.ndarray) -> str:
    return f"{kept.sum()} of {len(kept)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--nowcast", action="store_true", help="only compare the nowcast's model")
    parser.add_argument("--paper-scale", type=Path, metavar="FOLDER")
    arguments, engine, data = parser.parse_args(), Engine(), reference_data()
    if arguments.nowcast:
        print_comparison(comparison(engine, data, NOWCAST_MODEL, 0))
        return
    print_comparison(comparison(engine, data, None, SHUFFLES))
    planted = planted_rows(engine, arguments.paper_scale) if arguments.paper_scale else ()
    print("\n| With the defaults | |\n|---|---|")
    for label, found in [*real_rows(engine, data), *planted]:
        print(f"| {label} | {found} |")


if __name__ == "__main__":
    main()
