"""The runs so far, and the pinned one that later runs are set against."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from core.backtest.results import Result
from core.data.table import Dataset
from core.engine import Engine
from core.export.result_charts import on_dates
from core.metrics.scores import Metrics
from core.study.edits import describe_change, has_same_truth
from core.study.settings import Study
from flutui.app.state.jobs import Jobs


@dataclass(frozen=True, eq=False)
class LoggedRun:
    """What is kept of a result. The engine gives the rest again from the study."""

    number: int
    study: Study
    change: str
    model: str
    region: str
    """The one on screen, whose figures these are. Empty in a study without regions."""
    fitted: int
    """How many queries the model was given in the latest season."""
    metrics: Metrics
    agreement: float
    """Of the queries, where there are no figures to score against; otherwise NaN."""
    this_week: float
    """NaN until the nowcast is ready, or with nothing to estimate."""
    ends: np.ndarray
    estimate: np.ndarray


class RunLog:
    def __init__(self) -> None:
        self.all: tuple[LoggedRun, ...] = ()
        self.current: LoggedRun | None = None
        self._previous: LoggedRun | None = None
        self._version: Hashable = None
        self._is_new = False

    def record(
        self, study: Study, result: Result, version: Hashable, region: str, this_week: float
    ) -> None:
        """Runs of one `version` of the document are a word being typed: only the last is kept."""
        if version != self._version:
            self._previous = self.current
        elif self._is_new:
            self.all = self.all[:-1]
        self._version = version
        run = LoggedRun(
            len(self.all) + 1,
            study,
            describe_change(self._previous.study, study) if self._previous else "start",
            result.plan.model,
            region,
            len(result.seasons[-1].selection.columns) if result.seasons else 0,
            result.metrics,
            result.index.agreement if result.index and not result.is_checked else np.nan,
            this_week,
            result.dataset.ends,
            result.backtest.estimate,
        )
        same = next((each for each in self.all if each.study == study), None)
        self._is_new = same is None
        self.current = replace(run, number=same.number, change=same.change) if same else run
        place = self.current.number
        self.all = (*self.all[: place - 1], self.current, *self.all[place:])


class Pin:
    def __init__(self, jobs: Jobs, refuse: Callable[[str], None]) -> None:
        self._jobs, self._refuse = jobs, refuse
        self.study: Study | None = None
        self.label = ""
        self.result: Result | None = None
        """In the region on screen, once that is ready."""

    def toggle(self, study: Study, label: str, engine: Engine, result: Result | None) -> None:
        """Pin a run, or stop if it is the pinned one. `result` is its own, if that is at hand."""
        if study == self.study:
            self._drop()
            return
        self._jobs.cancel("pin")
        self.study, self.label, self.result = study, f"pinned {label}", result
        if result is None:
            self.refit(engine)

    def follow(self, study: Study) -> None:
        """A run cannot be compared with one that estimates something else."""
        if self.study and not has_same_truth(self.study, study):
            self._drop()

    def refit(self, engine: Engine) -> None:
        self.result = None
        if self.study:
            work, keep = partial(engine.run, self.study), partial(setattr, self, "result")
            self._jobs.start("pin", "Pinning", work, keep, self._refuse)

    def _drop(self) -> None:
        self._jobs.cancel("pin")
        self.study = self.result = None


def worst_rows(result: Result, rows: np.ndarray) -> np.ndarray:
    """The scored `rows`, largest error first."""
    errors = np.abs(result.backtest.estimate[rows] - result.dataset.truth[rows])
    return rows[np.argsort(-errors, kind="stable")]


def estimates_on(result: Result, ends: np.ndarray) -> np.ndarray:
    """A result's estimates on other dates; NaN where it has none."""
    return on_dates(ends, result.dataset.ends, result.backtest.estimate)


def weights_by_name(pinned: Result, season_name: str, dataset: Dataset) -> np.ndarray:
    """The pinned run's weights in the season of this name, for the queries of `dataset`."""
    fits = (each.selection for each in pinned.seasons if each.name == season_name)
    pairs = (pair for fit in fits for pair in zip(fit.columns, fit.weights, strict=True))
    weights = {pinned.dataset.names[column]: weight for column, weight in pairs}
    return np.array([weights.get(name, np.nan) for name in dataset.names])
