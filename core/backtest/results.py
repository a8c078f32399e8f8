"""What a run gives: plain data that the app, the commands and the report all show."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from core.backtest.known import Archive
from core.backtest.plan import Plan
from core.concepts.ranking import Ranking
from core.data.table import Dataset
from core.metrics.intervals import LOWER, UPPER
from core.metrics.scores import Metrics
from core.metrics.significance import Difference
from core.selectors.guard import GuardAction
from core.study.settings import Study


@dataclass(frozen=True, eq=False)
class Selection:
    """The queries of one fit. `columns` index the dataset's queries."""

    columns: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class Backtest:
    """One model's estimates. Arrays have a row per dataset period, NaN where not estimated."""

    estimate: np.ndarray
    quantiles: np.ndarray
    """(periods, len(intervals.LEVELS))."""
    p_rise: np.ndarray
    """The chance that the final figure is above that of the period before."""
    selections: dict[str, Selection]
    """By season name: the last fit made for that season."""
    drivers: dict[int, Selection]
    """For each pending period, what each query adds to its estimate."""
    guard_actions: tuple[GuardAction, ...]
    warnings: tuple[str, ...]

    @property
    def lower(self) -> np.ndarray:
        """With `upper`, the 90% interval."""
        return self.quantiles[:, LOWER]

    @property
    def upper(self) -> np.ndarray:
        return self.quantiles[:, UPPER]


@dataclass(frozen=True)
class FilteredQuery:
    """A row of the paper's Table 4: weighted without the concept filter, and removed by it."""

    column: int
    query: str
    weight: float
    percent: float


@dataclass(frozen=True, eq=False)
class Season:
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


@dataclass(frozen=True, eq=False)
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
    seasons: tuple[Season, ...]
    baselines: dict[str, Baseline]
    """'naive' and 'seasonal', with 'correlation_only' or, in a nowcast, 'without_queries'."""
    warnings: tuple[str, ...]
    """What the user should act on."""
    notes: tuple[str, ...] = ()
    """What was put right as a matter of routine."""
    latest: "Result | None" = None
    """The nowcast's run, whose estimates stand for the pending periods."""

    @property
    def dataset(self) -> Dataset:
        return self.archive.dataset

    @property
    def ranking(self) -> Ranking:
        """The latest season's."""
        return [*self.rankings.values()][-1]

    @property
    def pending(self) -> np.ndarray:
        """The periods after the last official figure."""
        return self.archive.pending

    def with_latest(self, latest: "Result") -> "Result":
        def joined(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
            return np.concatenate([ours[: self.pending[0]], theirs[self.pending[0] : len(ours)]])

        if not len(self.pending):
            return self
        backtest = replace(
            self.backtest,
            estimate=joined(self.backtest.estimate, latest.backtest.estimate),
            quantiles=joined(self.backtest.quantiles, latest.backtest.quantiles),
            p_rise=joined(self.backtest.p_rise, latest.backtest.p_rise),
            drivers=latest.backtest.drivers,
            guard_actions=self.backtest.guard_actions + latest.backtest.guard_actions,
        )
        baselines = self.baselines | {
            name: replace(ours, estimate=joined(ours.estimate, latest.baselines[name].estimate))
            for name, ours in self.baselines.items()
            if name in latest.baselines
        }
        return replace(self, backtest=backtest, baselines=baselines, latest=latest)


@dataclass(frozen=True)
class Share:
    """One query's part in one period's estimate."""

    column: int
    query: str
    contribution: float
    """In the truth's units."""
    percent: float
    """Signed, of the sum of all queries' absolute contributions."""
