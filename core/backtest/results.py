"""What a run gives: plain data that the app, the commands and the report all show."""

from dataclasses import dataclass

import numpy as np

from core.concepts.ranking import Ranking
from core.data.table import Dataset
from core.metrics.scores import Metrics
from core.metrics.significance import Difference
from core.study.settings import Study


@dataclass(frozen=True)
class GuardAction:
    """A query's value was held back in one period."""

    row: int
    column: int
    value: float
    limited_to: float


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
    lower: np.ndarray
    upper: np.ndarray
    """With `lower`, the 90% interval."""
    selections: dict[str, Selection]
    """By season name: the last fit made for that season."""
    guard_actions: tuple[GuardAction, ...]
    warnings: tuple[str, ...]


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
    """With the model, concept words, test range, season start, refit and window resolved."""
    dataset: Dataset
    ranking: Ranking
    embeddings: tuple[str, str]
    """Their name and revision."""
    backtest: Backtest
    scored: np.ndarray
    """The test periods that have a truth."""
    pending: np.ndarray
    """The estimated periods after the last official figure."""
    metrics: Metrics
    seasons: tuple[Season, ...]
    baselines: dict[str, Baseline]
    """'correlation_only', 'naive' and 'seasonal'."""
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Share:
    """One query's part in one period's estimate."""

    column: int
    query: str
    contribution: float
    """In the truth's units."""
    percent: float
    """Signed, of the sum of all queries' absolute contributions."""
