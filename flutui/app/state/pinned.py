"""The pinned run, and its figures lined up with those of another run."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from core.backtest.results import Result
from core.data.table import Dataset
from core.engine import Engine
from core.study.edits import has_same_truth
from core.study.settings import Study
from flutui.app.state.jobs import Jobs
from flutui.app.state.runs import Run
from flutui.plots.newest import on_dates


class Pin:
    def __init__(self, jobs: Jobs, refuse: Callable[[str], None]) -> None:
        self._jobs, self._refuse = jobs, refuse
        self._run: Run | None = None
        self.fitted: tuple[Run, Result] | None = None
        """The run with its result in the region on screen, once that is ready."""

    def toggle(self, run: Run, engine: Engine, result: Result | None) -> None:
        """Pin a run, or stop if it is the pinned one. `result` is its own, if that is at hand."""
        if self._run and self._run.study == run.study:
            self._drop()
        elif result:
            self._run, self.fitted = run, (run, result)
        else:
            self._fit(run, engine)

    def follow(self, study: Study) -> None:
        """A run cannot be compared with one that estimates something else."""
        if self._run and not has_same_truth(self._run.study, study):
            self._drop()

    def _drop(self) -> None:
        self._jobs.cancel("pin")
        self._run = self.fitted = None

    def refit(self, engine: Engine) -> None:
        """For another region."""
        self.fitted = None
        if self._run:
            self._fit(self._run, engine)

    def _fit(self, run: Run, engine: Engine) -> None:
        def keep(result: Result) -> None:
            self.fitted = replace(run, metrics=result.metrics), result

        self._run = run
        self._jobs.start("pin", "Pinning", partial(engine.run, run.study), keep, self._refuse)


def estimates_on(result: Result, ends: np.ndarray) -> np.ndarray:
    """A result's estimates on other dates; NaN where it has none."""
    return on_dates(ends, result.dataset.ends, result.backtest.estimate)


def gain_over(pinned: Result, ends: np.ndarray, truth: np.ndarray, estimate: np.ndarray) -> float:
    """How much smaller the average error is than the pinned run's, where both have estimates."""
    gains = np.abs(estimates_on(pinned, ends) - truth) - np.abs(estimate - truth)
    return float(np.nanmean(gains)) if np.isfinite(gains).any() else np.nan


def by_name(amounts: dict[str, float], dataset: Dataset) -> np.ndarray:
    """An amount for each of the dataset's queries; NaN for one that has none."""
    return np.array([amounts.get(name, np.nan) for name in dataset.names])


def weights_by_name(pinned: Result, season_name: str, dataset: Dataset) -> np.ndarray:
    """The pinned run's weights in the season of this name, for the queries of `dataset`."""
    fits = (each.selection for each in pinned.seasons if each.name == season_name)
    pairs = (pair for fit in fits for pair in zip(fit.columns, fit.weights, strict=True))
    return by_name({pinned.dataset.names[column]: weight for column, weight in pairs}, dataset)
