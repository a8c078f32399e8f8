"""The backtest: fit each fold on what was known then, and estimate its periods."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from core.backtest.fitting import FittedFold, fit_fold, strongest
from core.backtest.folds import Schedule
from core.backtest.plan import Plan
from core.backtest.trace import Trace
from core.concepts.ranking import Ranking
from core.data.table import Dataset
from core.panel.archive import Archive
from core.regressors import model_named
from core.regressors.base import Model
from core.selectors.hybrid import Topic
from core.study.settings import Study
from core.support.progress import SILENT, Monitor

# Threads share NumPy's work but not Python's, and fewer queries than this fit in a moment.
_FITS_AT_ONCE, _LEAST_THREADED = 2, 5000


@dataclass(frozen=True)
class RunRequest:
    """What an experiment was made from, so that other regions can be asked for the same."""

    study: Study
    is_nowcast: bool = False
    rival: str | None = None
    """The name of a baseline to fit in the study's place."""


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
    request: RunRequest | None = None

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

    @property
    def threads(self) -> int:
        """How many fits to run at once. A set that stays in its files has memory for only one."""
        is_held = isinstance(self.dataset.values, np.ndarray)
        return _FITS_AT_ONCE if is_held and len(self.dataset.names) >= _LEAST_THREADED else 1

    @property
    def effort(self) -> int:
        """In fits. A period that is estimated from a report of its own costs about as much."""
        replayed = self.schedule.scored >= self.archive.first_replayed
        return max(len(self.schedule.folds), int(replayed.sum()) * self.model.uses_truth)

    def ranked(self, rankings: Mapping[str, Ranking]) -> "Experiment":
        topics = {season: Topic.of(ranking) for season, ranking in rankings.items()}
        return replace(self, topics=topics, rankings=rankings)

    def on(self, topic: Topic) -> "Experiment":
        """The same, with one topic for every season."""
        return replace(self, topics=dict.fromkeys(self.topics, topic), rankings={}, request=None)

    def topic(self, fold: int) -> Topic:
        return self.topics[self.schedule.folds[fold].season]

    def columns(self, fold: int) -> np.ndarray:
        """The queries that pass the filters."""
        if not self.model.uses_queries:
            return np.zeros(0, dtype=int)
        return self.topic(fold).select(self.correlations[fold], self.plan.min_r)

    def fitted_columns(self, fold: int) -> np.ndarray:
        """Those that the model is handed. One that weighs queries gets off-topic ones too."""
        topic, r, columns = self.topic(fold), self.correlations[fold], self.columns(fold)
        strength = np.abs(r) + topic.forced_in
        if self.model.weighs_relevance and topic.relevance is not None:
            columns = topic.select(r, self.plan.min_r, weighed=True)
            strength = strength * topic.relevance
        return strongest(columns, strength, self.model)

    def fits(self, index: int) -> Iterator[tuple[range, FittedFold]]:
        """A fold's one fit, as it stands on the day of each run of its periods."""
        fold, model = self.schedule.folds[index], self.model
        views = self.archive.views(fold.rows, model.uses_truth)
        first, known = next(views)
        columns, topic = self.fitted_columns(index), self.topic(index)
        fitted = fit_fold(known, fold, model, columns, self.study, topic.relevance, topic.worried)
        yield first, fitted
        yield from ((run, fitted.on(later)) for run, later in views)

    def trace(self, monitor: Monitor = SILENT, label: str = "Fitting") -> Trace:
        folds, last_folds = self.schedule.folds, self.schedule.last_folds()
        trace = Trace.empty(len(self.dataset.ends))
        for index, fold in enumerate(folds):
            monitor.step(f"{label} {fold.season}", index / len(folds))
            for run, fitted in self.fits(index):
                trace.add_estimates(fitted, run)
                if run.start == fold.rows.start:
                    known_by_end = self.archive.on(fold.rows[-1]).rows
                    trace.add_fit(fitted, index == last_folds[fold.season], known_by_end)
                for row in run:
                    if row in self.archive.pending:
                        trace.drivers[row] = fitted.contributions(row)
        return trace
