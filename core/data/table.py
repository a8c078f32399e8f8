"""Time series as read: a `Table` per source, and the `Dataset` that joins queries with a truth."""

from dataclasses import dataclass
from typing import Generic, Literal, Protocol, Self, TypeVar

import numpy as np

from core.data.reports import Reports

DAY = np.timedelta64(1, "D")
Frequency = Literal["daily", "weekly", "monthly", "yearly"]
Role = Literal["queries", "truth", "signal", "panel"]
Unit = Literal["count", "percent", "proportion", "per-100000", "unknown"]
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


@dataclass(frozen=True)
class Subject:
    """What a series measures, in words for a reader. A part that is unknown is empty."""

    disease: str = ""
    """Such as 'flu', 'COVID-19', 'RSV' or 'ILI'."""
    measure: str = ""
    """Such as 'hospital admissions', 'emergency visits', 'test positivity' or 'cases'."""

    def __str__(self) -> str:
        return f"{self.disease} {self.measure}".strip()

    def agrees_with(self, other: "Subject") -> bool:
        """Whether no known part differs. Plain 'visits' may be 'emergency visits'."""
        pairs = ((self.disease, other.disease), (self.measure, other.measure))
        return all(ours.endswith(theirs) or theirs.endswith(ours) for ours, theirs in pairs)


@dataclass(frozen=True)
class Place:
    """Where a truth is from."""

    name: str = ""
    """For a reader: 'Texas', whether the file says 48, TX or Texas. Empty if nothing says."""
    aliases: tuple[str, ...] = ()
    """Every spelling that the file has for it, and its name."""
    population: float | None = None
    is_total: bool = False
    """Whether the study's other regions are all parts of this one."""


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
    unit: Unit = "unknown"
    subject: Subject = Subject()
    place: Place = Place()
    """With `unit` and `subject`, what is known of a signal or of a dataset's truth."""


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
    signals: tuple[Table, ...] = ()
    """A table of one series for each signal, with its own periods, span and reports."""

    @property
    def has_figures(self) -> bool:
        """False in a study with no truth, and in a region that has only queries."""
        return not np.isnan(self.figures.values).all()

    @classmethod
    def of_arrays(
        cls,
        ends: np.ndarray,
        frequency: Frequency,
        names: tuple[str, ...],
        values: np.ndarray,
        truth: np.ndarray,
    ) -> Self:
        """Build a dataset from series that come from no file."""
        figures = Table(ends, frequency, ("y",), truth[:, None])
        return cls(ends, frequency, names, values, truth=truth, truth_name="y", figures=figures)


@dataclass(frozen=True, eq=False)
class Regions:
    datasets: dict[str, Dataset]
    """By each region's name as the truth spells it. One with no queries has no series."""
    problems: dict[str, str]
    """Why each of the other regions has no dataset."""
    warnings: tuple[str, ...]
    """About the study as a whole, such as what could not be matched. Datasets have their own."""
    total: str | None = None
    """The region that all the others are parts of, such as the nation among its states."""
    adds_up: bool = False
    """Whether the total's figures are counts that equal the sum of the other datasets'."""
