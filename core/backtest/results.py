"""What a run gives: plain data that the app, the commands and the report all show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.backtest.plan import Plan
from core.concepts.ranking import Ranking
from core.data.notes import counted
from core.data.table import Dataset
from core.forecast_table import ForecastTable
from core.index.search_index import SearchIndex
from core.metrics.intervals import LOWER, UPPER
from core.metrics.scores import Metrics
from core.metrics.significance import Difference
from core.panel.archive import Archive
from core.regressors.parts import Parts
from core.selectors.guard import GuardAction
from core.study.settings import Study

_UNCHECKED_PENDING = 4


@dataclass(frozen=True)
class Share:
    """One query's part in one period's estimate."""

    column: int
    query: str
    contribution: float
    """In the truth's units."""
    percent: float
    """Signed, of the sum of all queries' absolute contributions."""


@dataclass(frozen=True, eq=False)
class Selection:
    """The queries of one fit. `columns` index the dataset's queries."""

    columns: np.ndarray
    weights: np.ndarray

    def shares(self, names: Sequence[str]) -> list[Share]:
        """Where the weights are what each query adds to one estimate: those, largest first."""
        sizes = np.abs(self.weights)
        largest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        pairs = zip(self.columns[largest].tolist(), self.weights[largest].tolist(), strict=True)
        total = float(sizes.sum())
        return [Share(column, names[column], part, 100 * part / total) for column, part in pairs]


@dataclass(frozen=True, eq=False)
class Backtest:
    """One region's rows of the forecast table, and what the fits behind them found.

    Its arrays show the table with a row for each of the dataset's periods, NaN where not estimated.
    """

    table: ForecastTable
    ends: np.ndarray
    selections: dict[str, Selection]
    """By season name: the last fit made for that season."""
    drivers: dict[int, Selection]
    """For each pending period, what each query adds to its estimate."""
    parts: Parts | None
    """Of the newest pending period's estimate."""
    out_of_sample: np.ndarray | None
    """The region's own estimate of every period at the usual delay, out of fold before the test."""
    guard_actions: tuple[GuardAction, ...]
    warnings: tuple[str, ...]

    @cached_property
    def estimate(self) -> np.ndarray:
        return self._by_period(self.table.estimate)

    @cached_property
    def quantiles(self) -> np.ndarray:
        return self._by_period(self.table.quantiles)

    @cached_property
    def p_rise(self) -> np.ndarray:
        return self._by_period(self.table.p_rise)

    @cached_property
    def news_effect(self) -> np.ndarray:
        return np.nan_to_num(self._by_period(self.table.news_effect))

    @property
    def lower(self) -> np.ndarray:
        """With `upper`, the 90% interval."""
        return self.quantiles[:, LOWER]

    @property
    def upper(self) -> np.ndarray:
        return self.quantiles[:, UPPER]

    @property
    def has_queries(self) -> bool:
        return any(len(each.columns) for each in self.selections.values())

    def table_of(self, rows: np.ndarray) -> ForecastTable:
        """The forecasts of these periods."""
        return self.table[np.isin(self.table.date, self.ends[rows])]

    def _by_period(self, column: np.ndarray) -> np.ndarray:
        values = np.full((len(self.ends), *column.shape[1:]), np.nan)
        values[self.ends.searchsorted(self.table.date)] = column
        return values


@dataclass(frozen=True)
class FilteredQuery:
    """A row of the paper's Table 4: weighted without the concept filter, and removed by it."""

    column: int
    query: str
    weight: float
    percent: float


@dataclass(frozen=True, eq=False)
class TestedSeason:
    name: str
    rows: np.ndarray
    """Its scored periods."""
    metrics: Metrics
    candidates: int
    """How many queries passed the filters."""
    selection: Selection
    correlations: np.ndarray
    """Every query's training correlation; NaN for one that is constant or nearly empty."""
    filtered: tuple[FilteredQuery, ...]
    """Largest percentage first."""


@dataclass(frozen=True, eq=False)
class Baseline:
    label: str
    estimate: np.ndarray
    metrics: Metrics
    difference: Difference
    """The run's error against this baseline's."""


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    study: Study
    """With the concept's words and the plan spelled out."""
    plan: Plan
    archive: Archive
    rankings: Mapping[str, Ranking]
    """By season, oldest first. They differ only in the queries that move with the concept."""
    embeddings: tuple[str, str]
    """Their name and revision."""
    backtest: Backtest
    scored: np.ndarray
    """The test periods that have a truth."""
    metrics: Metrics
    seasons: tuple[TestedSeason, ...]
    baselines: dict[str, Baseline]
    """'naive', 'seasonal', 'correlation_only', and 'without_' each source that it reads."""
    warnings: tuple[str, ...]
    """What the user should act on."""
    notes: tuple[str, ...] = ()
    """What was put right as a matter of routine."""
    latest: "Result | None" = None
    """The nowcast's run, whose estimates stand for the pending periods."""
    index: SearchIndex | None = None
    """Where official figures are few or missing: the search index that the estimates rest on."""
    lenders: int = 0
    """In a region with no figures: how many others lent their scale to its index."""

    def __repr__(self) -> str:
        tested = f"{self.plan.test_from} to {self.plan.test_to}"
        error = f"MAE {self.metrics.mae:.4g}" if self.is_checked else "unchecked"
        return f"<Result of {self.plan.model}, {tested}: {error}>"

    @property
    def dataset(self) -> Dataset:
        return self.archive.dataset

    @property
    def ranking(self) -> Ranking:
        """The latest season's."""
        return [*self.rankings.values()][-1]

    @property
    def pending(self) -> np.ndarray:
        """The periods after the last official figure or, with none, the newest few."""
        pending = self.archive.pending
        return pending if self.is_checked else pending[-_UNCHECKED_PENDING:]

    @property
    def is_checked(self) -> bool:
        """Whether it has official figures to be scored against."""
        return self.dataset.has_figures

    @property
    def borrowed(self) -> bool:
        return self.lenders > 0

    @property
    def unit(self) -> str:
        return self.dataset.unit if self.is_checked or self.borrowed else "index"

    @property
    def unchecked(self) -> str:
        """What to say where errors would stand; empty if there are errors to show."""
        if self.is_checked or not self.index:
            return ""
        what = "this search index against official figures. It is not a rate: 100 is a usual peak"
        if self.borrowed:
            lenders = counted(self.lenders, "other region")
            what = f"these estimates, whose scale is borrowed from {lenders}"
        return f"Nothing has checked {what}. {self.index.agreement_sentence}"

    def with_latest(self, latest: "Result") -> "Result":
        def joined(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
            return np.concatenate([ours[: self.pending[0]], theirs[self.pending[0] : len(ours)]])

        if not len(self.pending):
            return self
        if not self.is_checked:
            return replace(self, latest=latest)
        backtest = replace(
            self.backtest,
            table=ForecastTable.joined(
                [self.backtest.table, latest.backtest.table_of(self.pending)]
            ),
            parts=latest.backtest.parts,
            drivers=latest.backtest.drivers,
            guard_actions=self.backtest.guard_actions + latest.backtest.guard_actions,
        )
        baselines = self.baselines | {
            name: replace(ours, estimate=joined(ours.estimate, latest.baselines[name].estimate))
            for name, ours in self.baselines.items()
            if name in latest.baselines
        }
        return replace(self, backtest=backtest, baselines=baselines, latest=latest)
