"""The data as they stood on one day, and what a model is handed from them."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from core.data.table import PERIODS_PER_YEAR, Columns, Dataset
from core.regressors.base import History
from core.regressors.filling import Revisions
from core.selectors import guard
from core.selectors.background import background_columns
from core.selectors.guard import Figures, GuardAction
from core.selectors.leaps import Leap, find_leaps
from core.study.settings import Study
from core.support.memo import Memo

_leaps = Memo[list[Leap]](64)

_USUALLY_PERCENT = re.compile(r"%|per ?cent|pct|positivit|^(?:(?:un)?weighted.?|w)?ili$", re.I)


@dataclass(frozen=True, eq=False)
class Known:
    """What could be used on the day when period `row` was estimated."""

    dataset: Dataset
    row: int
    truth: np.ndarray
    """A figure for every period of the dataset: NaN unless it was known and could be believed."""
    values: Columns
    """The queries as they then stood."""
    skipped: np.ndarray
    revisions: Revisions | None = None
    """The newest figures, incomplete ones too, if they could still change."""
    signals: dict[str, np.ndarray] = field(default_factory=dict)
    """By name, with a value or NaN for every period of the dataset."""

    @classmethod
    def everything(cls, dataset: Dataset) -> Self:
        nothing = np.zeros(len(dataset.ends), dtype=bool)
        return cls(dataset, len(dataset.ends) - 1, dataset.truth, dataset.values, nothing)

    @cached_property
    def rows(self) -> np.ndarray:
        """The periods that may be learned from."""
        return np.flatnonzero(np.isfinite(self.truth) & ~self.skipped)

    def newest(self, with_incomplete: bool = False) -> int:
        """The last period that has a figure."""
        believed = int(np.flatnonzero(np.isfinite(self.truth))[-1])
        revisions = with_incomplete and self.revisions
        return max(believed, *revisions.rows) if revisions else believed

    @property
    def ceiling(self) -> float:
        """No share passes the whole. Figures that do, beyond a typo, show that it is no share."""
        unit, name = self.dataset.unit, self.dataset.truth_name
        whole = 1.0 if unit == "proportion" else 100.0
        is_share = unit in ("percent", "proportion") or _USUALLY_PERCENT.search(name)
        return whole if is_share and np.count_nonzero(self.truth > whole) < 2 else np.inf

    @property
    def floor(self) -> float:
        """No rate is below zero, but a standardised target can be."""
        return -np.inf if (self.truth < 0).any() else 0.0

    def only(self, rows: np.ndarray) -> np.ndarray:
        """The truth with nothing but these periods."""
        truth = np.full(len(self.truth), np.nan)
        truth[rows] = self.truth[rows]
        return truth

    def readable(self, first: int) -> np.ndarray:
        """The truth for estimating from row `first` on. Skipped figures count while recent."""
        recent = np.arange(len(self.truth)) > first - PERIODS_PER_YEAR[self.dataset.frequency]
        return np.where(self.skipped & ~recent, np.nan, self.truth)

    def training_history(self, history: History, training: np.ndarray) -> History:
        """What a fit is handed: nothing after its training periods, and no skipped figure."""
        truth = np.where(self.skipped[: len(history.truth)], np.nan, history.truth)
        return replace(history, truth=truth).until(training[-1] + 1)

    def queries(self, columns: np.ndarray) -> np.ndarray:
        """These queries' raw values, up to the period being estimated."""
        return self.values[: self.row + 1, columns]

    def on_scale_of(self, other: "Known", rows: np.ndarray) -> "Known":
        """Each download of the queries has a scale of its own. These rows put it on another's."""
        ours, theirs = self.values[:, :], other.values[:, :][rows]
        shared = np.isfinite(ours[rows] + theirs)
        wanted, found = (np.abs(each).sum(axis=0, where=shared) for each in (theirs, ours[rows]))
        factors = np.divide(wanted, found, out=np.ones(len(found)), where=found > 0)
        return replace(self, values=ours * factors)

    def history(
        self, columns: np.ndarray, training: np.ndarray, delay: int, truth: np.ndarray, study: Study
    ) -> tuple[History, list[GuardAction]]:
        """What a model reads. `truth` is from `readable`, or from `only` if it reads no figures."""
        dataset, stop = self.dataset, self.row + 1
        # One view can serve a season, so revised figures count only if the model reads them.
        figures = Figures.of(
            (truth if dataset.figures.reports else self.truth)[:stop], training, delay
        )
        leaps = self._leaps() if len(columns) and not study.unguarded else []
        factors, leapt = guard.leap_factors(leaps, figures, training[-1] + 1)
        raw = self.queries(columns) / factors
        queries, spikes = guard.prepare(raw, training, not study.unguarded, figures)
        history = History(
            ends=dataset.ends[:stop],
            per_year=PERIODS_PER_YEAR[dataset.frequency],
            queries=queries,
            truth=truth[:stop],
            names=tuple(dataset.names[column] for column in columns.tolist()),
            delay=delay,
            penalty_choice=study.penalty_choice,
            background=self.queries(background_columns(dataset)) / factors,
        )
        return history, [each._replace(column=int(columns[each.column])) for each in spikes] + leapt

    def _leaps(self) -> list[Leap]:
        """None depends on a later period, so all the views of unrevised queries share them."""

        def find() -> list[Leap]:
            return find_leaps(self.values[:, background_columns(self.dataset)])

        return _leaps(self.dataset, find) if self.values is self.dataset.values else find()
