"""The backtest: fit each fold on what was known then, and estimate its periods."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from core.backtest.fitting import FittedFold, fit_fold, strongest
from core.backtest.folds import Schedule
from core.backtest.known import Archive, GuardAction
from core.backtest.plan import Plan
from core.backtest.results import Backtest, Selection
from core.concepts.ranking import Ranking
from core.data.table import Dataset
from core.metrics import intervals
from core.regressors import model_named
from core.regressors.base import Model
from core.selectors.hybrid import Topic
from core.study.settings import Study
from core.support.progress import SILENT, Monitor


@dataclass(frozen=True, eq=False)
class Experiment:
    """All that a backtest depends on."""

    study: Study
    plan: Plan
    archive: Archive
    schedule: Schedule
    correlations: Sequence[np.ndarray]
    """For each fold, every query's correlation with the truth in its training periods."""
    topics: Mapping[str, Topic]
    """By season."""
    rankings: Mapping[str, Ranking] = field(default_factory=dict)
    """What the topics were taken from, if from a concept."""

    @property
    def dataset(self) -> Dataset:
        return self.archive.dataset

    @property
    def model(self) -> Model:
        return model_named(self.plan.model)

    @property
    def ranking(self) -> Ranking:
        """The latest season's."""
        return self.rankings[self.schedule.folds[-1].season]

    def ranked(self, rankings: Mapping[str, Ranking]) -> "Experiment":
        topics = {season: Topic.of(ranking) for season, ranking in rankings.items()}
        return replace(self, topics=topics, rankings=rankings)

    def on(self, topic: Topic) -> "Experiment":
        """The same, with one topic for every season."""
        return replace(self, topics=dict.fromkeys(self.topics, topic), rankings={})

    def topic(self, fold: int) -> Topic:
        return self.topics[self.schedule.folds[fold].season]

    def columns(self, fold: int) -> np.ndarray:
        """The queries that pass the filters."""
        if not self.model.uses_queries:
            return np.zeros(0, dtype=int)
        return self.topic(fold).select(self.correlations[fold], self.plan.min_r)

    def fitted_columns(self, fold: int) -> np.ndarray:
        strength = np.abs(self.correlations[fold]) + self.topic(fold).forced_in
        return strongest(self.columns(fold), strength, self.model)

    def fit(self, index: int) -> FittedFold:
        fold, columns = self.schedule.folds[index], self.fitted_columns(index)
        return fit_fold(self.archive, fold, self.model, columns, self.study)

    def run(self, monitor: Monitor = SILENT, label: str = "Fitting") -> Backtest:
        periods, folds = len(self.dataset.ends), self.schedule.folds
        last_folds = self.schedule.last_folds()
        estimate = np.full(periods, np.nan)
        quantiles = np.full((periods, len(intervals.LEVELS)), np.nan)
        by_delay: dict[int, np.ndarray] = defaultdict(lambda: np.full(periods, np.nan))
        selections: dict[str, Selection] = {}
        actions: list[GuardAction] = []
        warnings: list[str] = []
        for index, fold in enumerate(folds):
            monitor.step(f"{label} {fold.season}", index / len(folds))
            fitted, rows = self.fit(index), np.array(fold.rows)
            estimate[rows] = fitted.estimates(rows)
            earlier = by_delay[fold.delay]
            earlier[rows] = estimate[rows]
            quantiles[rows] = self._quantiles(fitted, earlier)
            if index == last_folds[fold.season]:
                selections[fold.season] = Selection(fitted.columns, fitted.fit.weights)
            actions += fitted.guard_actions
            warnings += fitted.warnings
        unique = tuple(dict.fromkeys(warnings))
        return Backtest(estimate, quantiles, selections, tuple(actions), unique)

    def _quantiles(self, fitted: FittedFold, estimates: np.ndarray) -> np.ndarray:
        """Each period's are calibrated on the errors known on its own day.

        Those are the errors of earlier estimates, and the fit's held-out ones before any was made.
        """
        fold, past = fitted.fold, estimates.copy()
        held_out = np.maximum(fitted.fit.held_out, fitted.known.floor)
        past[fold.training] = np.where(np.isnan(past[fold.training]), held_out, past[fold.training])
        quantiles = []
        for row in fold.rows:
            known = self.archive.on(row)
            stop = known.rows[-1] + 1
            truth = known.only(known.rows[known.rows >= fold.training[0]])[:stop]
            per_year = fitted.history.per_year
            quantiles.append(intervals.quantiles(truth, past[:stop], estimates[[row]], per_year))
        return np.concatenate(quantiles)
