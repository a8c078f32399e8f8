"""The backtest: fit each fold on what was known then, and estimate its periods."""

from dataclasses import dataclass, replace

import numpy as np

from core.backtest.results import Backtest, GuardAction, Selection
from core.backtest.seasons import Fold, Schedule
from core.data.table import PERIODS_PER_YEAR, Dataset
from core.metrics import intervals
from core.regressors import model_named
from core.regressors.base import Fit, History, Model
from core.regressors.baselines import SEASONAL_AVERAGE
from core.selectors import guard
from core.selectors.background import background_columns
from core.selectors.hybrid import Topic
from core.study.settings import Study
from core.support.progress import SILENT, Monitor

_PRESELECTOR = "paper-elastic-net"


@dataclass(frozen=True, eq=False)
class FittedFold:
    columns: np.ndarray
    history: History
    fit: Fit
    guard_actions: tuple[GuardAction, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Experiment:
    """All that a backtest depends on. The study is resolved."""

    study: Study
    dataset: Dataset
    schedule: Schedule
    correlations: np.ndarray
    """(folds, queries)."""
    topic: Topic

    @property
    def model(self) -> Model:
        assert self.study.model
        return model_named(self.study.model)

    def columns(self, fold: int) -> np.ndarray:
        if not self.model.uses_queries:
            return np.zeros(0, dtype=int)
        return self.topic.select(self.correlations[fold], self.study.min_r)

    def fitted_columns(self, fold: int) -> np.ndarray:
        """The fold's candidates, cut down to as many as the model takes."""
        columns, most = self.columns(fold), self.model.most_queries
        if most is None or len(columns) <= most:
            return columns
        strength = np.abs(self.correlations[fold, columns]) + self.topic.forced_in[columns]
        return np.sort(columns[np.argpartition(strength, -most)[-most:]])

    def fit(self, index: int) -> FittedFold:
        fold, columns = self.schedule.folds[index], self.fitted_columns(index)
        if self.study.preselect and len(columns):
            columns = columns[self._fit(model_named(_PRESELECTOR), fold, columns).fit.weights != 0]
        if len(columns) or not self.model.uses_queries:
            return self._fit(self.model, fold, columns)
        stand_in = self.model if self.model.uses_truth else SEASONAL_AVERAGE
        basis = "from past figures alone" if self.model.uses_truth else "the seasonal average"
        warning = f"No query passed the filters in {fold.season}, so its estimates are {basis}."
        return replace(self._fit(stand_in, fold, columns), warnings=(warning,))

    def _fit(self, model: Model, fold: Fold, columns: np.ndarray) -> FittedFold:
        dataset, stop = self.dataset, fold.rows.stop
        rows = fold.training_rows(dataset.truth)
        raw = dataset.values[:stop, columns]
        queries, actions = guard.prepare(raw, rows, not self.study.unguarded)
        # What a model may not see is not passed to it.
        visible = slice(0, stop - fold.delay) if model.uses_truth else rows
        truth = np.full(stop, np.nan)
        truth[visible] = dataset.truth[visible]
        history = History(
            ends=dataset.ends[:stop],
            per_year=PERIODS_PER_YEAR[dataset.frequency],
            queries=queries,
            truth=truth,
            names=tuple(dataset.names[column] for column in columns.tolist()),
            delay=fold.delay,
            penalty_choice=self.study.penalty_choice,
            background=dataset.values[:stop, background_columns(dataset)],
        )
        fit = model.fit(history.until(fold.training.stop), rows)
        acted = tuple(
            GuardAction(int(row), int(columns[position]), float(value), float(limit))
            for row, position, value, limit in actions
            if row in fold.rows
        )
        return FittedFold(columns, history, fit, acted, fit.warnings)

    def run(self, monitor: Monitor = SILENT, label: str = "Fitting") -> Backtest:
        periods, folds = len(self.dataset.ends), self.schedule.folds
        last_folds = self.schedule.last_folds()
        estimate = np.full(periods, np.nan)
        quantiles = np.full((periods, len(intervals.LEVELS)), np.nan)
        delays = np.zeros(periods, dtype=int)
        selections: dict[str, Selection] = {}
        actions: list[GuardAction] = []
        warnings: list[str] = []
        for index, fold in enumerate(folds):
            monitor.step(f"{label} {fold.season}", index / len(folds))
            fitted, rows = self.fit(index), np.array(fold.rows)
            estimate[rows] = np.maximum(fitted.fit.predict(fitted.history, rows), self._floor(fold))
            earlier = np.where(delays == fold.delay, estimate, np.nan)
            quantiles[rows] = self._quantiles(fold, fitted, earlier, estimate[rows])
            delays[rows] = fold.delay
            if index == last_folds[fold.season]:
                selections[fold.season] = Selection(fitted.columns, fitted.fit.weights)
            actions += fitted.guard_actions
            warnings += fitted.warnings
        lower, upper = quantiles[:, intervals.LOWER], quantiles[:, intervals.UPPER]
        unique = tuple(dict.fromkeys(warnings))
        return Backtest(estimate, quantiles, lower, upper, selections, tuple(actions), unique)

    def _floor(self, fold: Fold) -> float:
        """No rate is below zero, but a standardised target can be."""
        return -np.inf if (self.dataset.truth[: fold.training.stop] < 0).any() else 0.0

    def _quantiles(
        self, fold: Fold, fitted: FittedFold, earlier: np.ndarray, estimates: np.ndarray
    ) -> np.ndarray:
        """Calibrate on earlier folds' real errors, and on the fit's held-out ones before those."""
        truth, rows = (
            fitted.history.truth[: fold.training.stop],
            fold.training_rows(self.dataset.truth),
        )
        past = earlier[: len(truth)]
        held_out = np.maximum(fitted.fit.held_out, self._floor(fold))
        past[rows] = np.where(np.isfinite(past[rows]), past[rows], held_out)
        return intervals.quantiles(truth, past, estimates, fitted.history.per_year)
