"""Time series as read: a `Table` per source, and the `Dataset` that joins queries with a truth."""

from dataclasses import dataclass
from typing import Generic, Literal, Protocol, Self, TypeVar

import numpy as np

from core.data.reports import Reports

DAY = np.timedelta64(1, "D")
Frequency = Literal["daily", "weekly", "monthly", "yearly"]
Role = Literal["queries", "truth", "panel"]
PERIODS_PER_YEAR: dict[Frequency, float] = {
    "daily": 365.25,
    "weekly": 365.25 / 7,
    "monthly": 12.0,
    "yearly": 1.0,
}
PERIOD_NAMES: dict[Frequency, str] = {
    "daily": "day",
    "weekly": "week",
    "monthly": "month",
    "yearly": "year",
}


@dataclass(frozen=True)
class Reading:
    """How one file was read."""

    file: str
    role: Role
    digest: str
    facts: tuple[tuple[str, str], ...]
    """Labelled lines: the format, dates, frequency, gaps, and all that was assumed or dropped."""
    warnings: tuple[str, ...] = ()
    """The few facts that a user should see on every run."""
    overall: tuple[tuple[str, str], ...] = ()
    """In the last of several files, the facts about them all together."""


class Columns(Protocol):
    """A (periods, series) array, or a stand-in that reads the columns asked for from disk."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, index: tuple[slice, slice | np.ndarray | int], /) -> np.ndarray: ...


Values = TypeVar("Values", bound=Columns)


@dataclass(frozen=True, eq=False)
class _Series(Generic[Values]):
    """Series on consecutive periods, oldest first. A missing value or period is NaN."""

    ends: np.ndarray
    """Each period's last day, as datetime64[D]."""
    frequency: Frequency
    names: tuple[str, ...]
    values: Values
    """(periods, series)."""
    readings: tuple[Reading, ...] = ()
    reports: Reports | None = None
    """How `values` came to be what they are, if they were reported more than once."""


@dataclass(frozen=True, eq=False)
class Table(_Series[np.ndarray]):
    """Series that are held in memory."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset(_Series[Columns]):
    """Queries on the truth's periods, from the first period with queries to the last.

    `values` is float32 in Fortran order, so that each query's series is contiguous.
    """

    truth: np.ndarray
    """float64, NaN where there is no official figure."""
    truth_name: str
    figures: Table
    """The whole truth: on these periods, and on any earlier and later ones that it has."""

    @classmethod
    def of_arrays(
        cls,
        ends: np.ndarray,
        frequency: Frequency,
        names: tuple[str, ...],
        values: np.ndarray,
        truth: np.ndarray,
    ) -> Self:
        """For series that come from no file."""
        figures = Table(ends, frequency, ("y",), truth[:, None])
        return cls(ends, frequency, names, values, truth=truth, truth_name="y", figures=figures)
