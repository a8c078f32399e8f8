"""What was known on a given day. No other code builds what a model or a baseline may see."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.data.table import PERIODS_PER_YEAR, Dataset
from core.regressors.base import History
from core.regressors.baselines import last_known, seasonal_average
from core.selectors import guard
from core.selectors.background import background_columns
from core.study.settings import Study


@dataclass(frozen=True)
class GuardAction:
    """A query's value was held back in one period."""

    row: int
    column: int
    value: float
    limited_to: float


@dataclass(frozen=True, eq=False)
class Known:
    """What could be used on the day when period `row` was estimated."""

    dataset: Dataset
    row: int
    truth: np.ndarray
    """A figure for every period of the dataset: NaN unless it was known."""

    @cached_property
    def rows(self) -> np.ndarray:
        """The periods that may be learned from."""
        return np.flatnonzero(np.isfinite(self.truth))

    @property
    def floor(self) -> float:
        """No rate is below zero, but a standardised target can be."""
        return -np.inf if (self.truth < 0).any() else 0.0

    def only(self, rows: np.ndarray) -> np.ndarray:
        """The truth with nothing but these periods."""
        truth = np.full(len(self.truth), np.nan)
        truth[rows] = self.truth[rows]
        return truth

    def queries(self, columns: np.ndarray) -> np.ndarray:
        """These queries' raw values, up to the period being estimated."""
        return self.dataset.values[: self.row + 1, columns]

    def history(
        self, columns: np.ndarray, training: np.ndarray, delay: int, reads_truth: bool, study: Study
    ) -> tuple[History, list[GuardAction]]:
        """What a model is handed. It gets later figures than it trains on if it reads them."""
        dataset, stop = self.dataset, self.row + 1
        queries, actions = guard.prepare(self.queries(columns), training, not study.unguarded)
        history = History(
            ends=dataset.ends[:stop],
            per_year=PERIODS_PER_YEAR[dataset.frequency],
            queries=queries,
            truth=(self.truth if reads_truth else self.only(training))[:stop],
            names=tuple(dataset.names[column] for column in columns.tolist()),
            delay=delay,
            penalty_choice=study.penalty_choice,
            background=self.queries(background_columns(dataset)),
        )
        return history, [GuardAction(row, int(columns[at]), *rest) for row, at, *rest in actions]


@dataclass(frozen=True, eq=False)
class Archive:
    """All the data of one region, and the rules that say when each part of it became known."""

    dataset: Dataset
    delay: int = 1
    """A figure is first known this many periods after its own."""

    @cached_property
    def pending(self) -> np.ndarray:
        """The periods after the last official figure. They are estimated today."""
        truth = self.dataset.truth
        return np.arange(np.flatnonzero(np.isfinite(truth))[-1] + 1, len(truth))

    def on(self, row: int) -> Known:
        truth = self.dataset.truth.copy()
        if row not in self.pending:
            truth[max(row - self.delay + 1, 0) :] = np.nan
        return Known(self.dataset, row, truth)

    def baselines(self) -> dict[str, np.ndarray]:
        """Each period's last known value and seasonal average, from what was known then."""
        truth, per_year = self.dataset.truth, PERIODS_PER_YEAR[self.dataset.frequency]
        return {
            "naive": last_known(truth, self.delay),
            "seasonal": seasonal_average(truth, per_year, self.delay),
        }
