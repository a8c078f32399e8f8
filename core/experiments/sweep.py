"""The paper's Tables 2, 3, 5 and 6 on the user's data."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from core.backtest.assessment import measure
from core.backtest.diagnostics import input_warnings, require_queries
from core.backtest.experiment import Experiment
from core.concepts.concept import all_concepts, find_concept
from core.engine import Engine
from core.metrics.scores import Metrics, pearson, score
from core.study.jobs import SweepSettings
from core.study.settings import Study
from core.support.cluster import map_tasks
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor
from core.support.text import figure
from core.support.threads import one_thread

_PAPER_Z = (0.0, 1.0, 2.0, 2.5, 3.0, 3.5, "off")
_PAPER_R = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
# Below this correlation threshold the paper gives its GP only the elastic net's queries.
_GP_TRACTABLE_R = 0.3


@dataclass(frozen=True, eq=False)
class SweepRow:
    settings: dict[str, Any]
    """`study.changed(**settings)` is this row's study."""
    candidates: float = 0.0
    """Queries that pass the filters, averaged over the test seasons."""
    fitted: float = 0.0
    """Those of them that the model was given, averaged likewise."""
    selected: float = 0.0
    """Queries with a weight, averaged likewise."""
    metrics: Metrics | None = None
    """None when the filters keep nothing; `problem` then says so."""
    r_train: float = math.nan
    """Table 2: the training correlation of the candidates' mean frequency."""
    overlap: float = math.nan
    """Table 6: the percentage of the candidates that the first concept keeps too."""
    estimate: np.ndarray | None = None
    problem: str = ""

    @property
    def mae(self) -> float:
        return self.metrics.mae if self.metrics else math.inf

    @property
    def label(self) -> str:
        return ", ".join(part for part in _described(self.settings) if part)


@dataclass(frozen=True, eq=False)
class HonestScore:
    """Each season after the first, estimated by the row that was best on the seasons before it."""

    picks: dict[str, SweepRow]
    metrics: Metrics
    best_row_metrics: Metrics
    """The overall best row on the same seasons."""


@dataclass(frozen=True, eq=False)
class Sweep:
    table: str
    rows: tuple[SweepRow, ...]
    best: SweepRow
    honest: HonestScore | None
    warnings: tuple[str, ...]

    @property
    def verdict(self) -> str:
        best = (
            f"Best row: {self.best.label}, average error {figure(self.best.mae)}. It was picked "
            "on the test seasons, so that score is optimistic."
        )
        if not self.honest:
            return f"{best} An honest score needs two test seasons: set an earlier --test-from."
        return (
            f"{best} Picking on earlier seasons only gives {figure(self.honest.metrics.mae)} "
            f"from {next(iter(self.honest.picks))} on, where the best row has "
            f"{figure(self.honest.best_row_metrics.mae)}."
        )


def sweep(
    engine: Engine,
    study: Study,
    settings: SweepSettings,
    monitor: Monitor = SILENT,
    on_rows: Callable[[tuple[SweepRow, ...]], None] = lambda rows: None,
) -> Sweep:
    """Run a table. `on_rows` gets the table so far each time that it changes."""
    base = engine.experiment(study, monitor)
    grid = _grid(study, settings)
    # Workers cannot call back, but work in this process can be stopped inside a row.
    inner = SILENT if engine.scheduler else monitor.quiet()
    task = partial(_evaluate, engine, study.absolute(), settings.table, grid[0], inner)
    rows: list[SweepRow] = []
    with one_thread():
        for row in map_tasks(task, grid, engine.scheduler, monitor, "Sweeping", base.threads):
            rows.append(row)
            on_rows(_shown(rows, settings.table))
    best = min(rows, key=lambda row: row.mae)
    if best.problem:
        raise InputError(f"No row of the sweep could be fitted. {rows[0].problem}")
    shown = _shown(rows, settings.table)
    warnings = (
        *input_warnings(base, engine.ranking(study, monitor)),
        *(f"{row.label}: {row.problem}" for row in shown if row.problem),
    )
    return Sweep(settings.table, shown, best, _honest(base, rows), warnings)


def _grid(study: Study, settings: SweepSettings) -> list[dict[str, Any]]:
    if settings.table == "similarity":
        pairs = product(settings.r_grid or ["off"], settings.z_grid or _PAPER_Z)
        return [{"min_r": r, "min_z": z} for r, z in pairs]
    filters = settings.z_grid or ("auto" if study.min_z == "off" else study.min_z,)
    paper_r = _PAPER_R[1:-1] if settings.table == "gp" else _PAPER_R
    if settings.table == "concepts":
        names = [find_concept(name).name for name in settings.concepts or all_concepts()]
        return [
            {"concept": name, "positive": None, "negative": None, "min_r": r, "min_z": z}
            for name, r, z in product(names, settings.r_grid or paper_r, filters)
        ]
    pairs = product(settings.r_grid or paper_r, dict.fromkeys(["off", *filters]))
    grid: list[dict[str, Any]] = [{"min_r": r, "min_z": z} for r, z in pairs]
    if settings.table == "hybrid":
        return grid
    return [
        row | {"model": "gp", "preselect": preselect}
        for row, preselect in product(grid, [False, True])
        if preselect or settings.r_grid or row["min_r"] >= _GP_TRACTABLE_R
    ]


def _evaluate(
    engine: Engine,
    study: Study,
    table: str,
    first: dict[str, Any],
    monitor: Monitor,
    settings: dict[str, Any],
) -> SweepRow:
    study = study.changed(**settings)
    try:
        experiment = engine.experiment(study, monitor)
        require_queries(experiment, engine.ranking(study, monitor))
    except InputError as error:
        return SweepRow(settings, problem=str(error))
    backtest, schedule = engine.backtest(experiment, monitor), experiment.schedule
    folds = schedule.last_folds()
    seasons = schedule.scored_by_season()
    row = SweepRow(
        settings,
        candidates=float(np.mean([len(experiment.columns(folds[name])) for name in seasons])),
        fitted=float(np.mean([len(backtest.selections[name].columns) for name in seasons])),
        selected=float(
            np.mean([np.count_nonzero(backtest.selections[n].weights) for n in seasons])
        ),
        metrics=measure(experiment.dataset.truth, backtest, schedule.scored),
        estimate=backtest.estimate,
    )
    if table == "similarity":
        r_train = [_aggregate_correlation(experiment, folds[name]) for name in seasons]
        return replace(row, r_train=float(np.mean(r_train)))
    if table == "concepts":
        kept = np.concatenate([experiment.columns(folds[name]) for name in seasons])
        # If the first concept cannot be scored, its own row says why.
        with suppress(InputError):
            reference = engine.ranking(study.changed(concept=first["concept"]), monitor).on_topic
            return replace(row, overlap=100 * int(reference[kept].sum()) / max(len(kept), 1))
    return row


def _aggregate_correlation(experiment: Experiment, fold: int) -> float:
    rows = experiment.schedule.folds[fold].training
    day = experiment.archive.on(experiment.schedule.folds[fold].rows[0])
    values = day.queries(experiment.columns(fold))
    known = ~np.isnan(values)
    mean = values.sum(axis=1, where=known, dtype=float) / np.maximum(known.sum(axis=1), 1)
    rows = rows[known.any(axis=1)[rows]]
    return pearson(mean[rows], day.truth[rows])


def _shown(rows: list[SweepRow], table: str) -> tuple[SweepRow, ...]:
    """Table 6 shows each concept's best row only."""
    if table != "concepts":
        return tuple(rows)
    best: dict[str, SweepRow] = {}
    for row in rows:
        name = row.settings["concept"]
        best[name] = min(best.get(name, row), row, key=lambda each: each.mae)
    return tuple(best.values())


def _honest(experiment: Experiment, rows: list[SweepRow]) -> HonestScore | None:
    truth, scored = experiment.dataset.truth, experiment.schedule.scored
    estimates = {row: row.estimate for row in rows if row.estimate is not None}
    picked = np.full(len(truth), np.nan)
    picks = {}

    def best_on(figures: np.ndarray) -> SweepRow:
        return min(estimates, key=lambda row: np.nanmean(np.abs(estimates[row] - figures)[scored]))

    for name, periods in experiment.schedule.scored_by_season().items():
        known = experiment.archive.on(periods[0]).truth
        if np.isfinite(known[scored]).any():
            picks[name] = best_on(known)
            picked[periods] = estimates[picks[name]][periods]
    if not picks:
        return None
    hindsight = np.where(np.isfinite(picked), estimates[best_on(truth)], np.nan)
    return HonestScore(picks, score(truth, picked), score(truth, hindsight))


def _described(settings: dict[str, Any]) -> list[str]:
    r, z = settings["min_r"], settings["min_z"]
    return [
        settings.get("concept", ""),
        "" if r == "off" else f"correlation over {r:g}",
        {"off": "no concept", "auto": "meaning auto"}.get(z) or f"meaning over {z:g}",
        "elastic net first" if settings.get("preselect") else "",
    ]
