"""Seasons, the test range, and the folds of a backtest."""

import datetime as dt
from dataclasses import dataclass, replace

import numpy as np

from core.data.table import DAY, PERIOD_NAMES, PERIODS_PER_YEAR, Dataset
from core.study.settings import Study
from core.support.errors import InputError

MIN_TRAINING = 24
_TEST_SEASONS = 3
# In years: the least history before a default test season, and the least that counts as a season.
_LEAST_HISTORY = 0.75
_LEAST_SEASON = 1 / 6


@dataclass(frozen=True)
class Fold:
    """One fit: it trains on the known periods of `training` and estimates `rows`."""

    season: str
    rows: range
    training: range
    delay: int

    def training_rows(self, truth: np.ndarray) -> np.ndarray:
        first = self.training.start
        return first + np.flatnonzero(np.isfinite(truth[first : self.training.stop]))


@dataclass(frozen=True, eq=False)
class Schedule:
    folds: tuple[Fold, ...]
    scored: np.ndarray
    pending: np.ndarray

    def last_folds(self) -> dict[str, int]:
        """The index of each season's last fold."""
        return {fold.season: index for index, fold in enumerate(self.folds)}

    def scored_by_season(self) -> dict[str, np.ndarray]:
        """The scored periods of each season that has any."""
        firsts = [fold.rows.start for fold in self.folds]
        folds = np.searchsorted(firsts, self.scored, side="right") - 1
        names = np.array([fold.season for fold in self.folds])[folds]
        return {name: self.scored[names == name] for name in dict.fromkeys(names.tolist())}


def season_years(ends: np.ndarray, start: str) -> np.ndarray:
    """The year in which each period's season began."""
    years = ends.astype("M8[Y]")
    month, day = map(int, start.split("-"))
    openings = (years + np.timedelta64(month - 1, "M")).astype("M8[D]") + (day - 1) * DAY
    return years.astype(int) + 1970 - (ends < openings)


def season_name(year: int, start: str) -> str:
    return str(year) if start == "01-01" else f"{year}/{(year + 1) % 100:02d}"


def off_season(ends: np.ndarray, truth: np.ndarray) -> str:
    """The first of the month around which the truth is lowest or not reported, as MM-DD."""
    known = np.isfinite(truth)
    ranks = np.full(len(truth), -1.0)
    ranks[known] = np.searchsorted(np.sort(truth[known]), truth[known])
    months = ends.astype("M8[M]").astype(int) % 12
    counts = np.bincount(months, minlength=12)
    seen = np.flatnonzero(counts)
    levels = np.interp(range(12), seen, np.bincount(months, ranks)[seen] / counts[seen], period=12)
    around = [np.roll(levels, 3 - month)[:6] @ [1, 2, 3, 3, 2, 1] for month in range(12)]
    return f"{np.argmin(around) + 1:02d}-01"


def with_test_range(study: Study, dataset: Dataset) -> Study:
    """Fill in the season start and the test range. Neither depends on a test period's truth."""
    ends, per_year = dataset.ends, PERIODS_PER_YEAR[dataset.frequency]
    known = np.flatnonzero(np.isfinite(dataset.truth))
    _check_range(study, dataset, known)
    if study.test_to:
        known = known[ends[known] <= np.datetime64(study.test_to)]
    first, last = int(known[0]), int(known[-1])

    def start_before(stop: int) -> str:
        rows = slice(first, max(stop, first + 1))
        return study.season_start or off_season(ends[rows], dataset.truth[rows])

    if study.test_from:
        opening = int(np.searchsorted(ends, np.datetime64(study.test_from)))
        start = start_before(opening)
    else:
        enough = int(known[:MIN_TRAINING][-1]) + study.truth_delay
        earliest = max(first + round(_LEAST_HISTORY * per_year), enough)
        start = start_before(max(earliest, last - round((_TEST_SEASONS + 1) * per_year)))
        years = season_years(ends[: last + 1], start)
        openings = np.flatnonzero(np.diff(years)) + 1
        openings = np.array([row for row in openings if years[row] in years[known]], dtype=int)
        if len(openings) and last - openings[-1] < _LEAST_SEASON * per_year:
            if len(openings) > 1 and openings[-2] >= earliest and last == len(ends) - 1:
                last = int(openings[-1]) - 1
            openings = openings[:-1]
        openings = openings[openings >= earliest][-_TEST_SEASONS:]
        opening = int(openings[0] if len(openings) else known[2 * len(known) // 3])
        if not len(openings):
            start = start_before(opening)
    return study.changed(
        season_start=start,
        test_from=study.test_from or _day(ends[opening]),
        test_to=study.test_to or _day(ends[last]),
    )


def schedule(study: Study, dataset: Dataset, uses_truth: bool) -> Schedule:
    """The folds of a study whose test range, refit and window are resolved."""
    assert study.season_start
    ends, known = dataset.ends, np.flatnonzero(np.isfinite(dataset.truth))
    tested = np.flatnonzero(
        (ends >= np.datetime64(study.test_from)) & (ends <= np.datetime64(study.test_to))
    )
    pending = np.arange(known[-1] + 1, len(ends))
    years = season_years(ends, study.season_start)
    scored = tested[np.isfinite(dataset.truth[tested])]
    # A gap in the truth is estimated too, unless a whole season has none.
    wanted = np.zeros(len(ends), dtype=bool)
    wanted[tested[np.isin(years[tested], years[scored], kind="table")]] = wanted[pending] = True

    folds: list[Fold] = []
    for row in np.flatnonzero(wanted).tolist():
        name = season_name(years[row], study.season_start)
        usable = known[: np.searchsorted(known, row - study.truth_delay, side="right")]
        # A model that reads past figures needs a fit of its own for each distance from the last.
        stepwise = study.refit == "step" or (uses_truth and row > known[-1])
        if stepwise and row > known[-1]:
            usable = known
        if isinstance(study.window, int):
            usable = usable[-study.window :]
        if len(usable) < MIN_TRAINING:
            raise InputError(_too_little_history(study, dataset, len(usable), row))
        training = range(usable[0], usable[-1] + 1)
        delay = row - training[-1] if stepwise and uses_truth else study.truth_delay
        before = folds[-1] if folds and folds[-1].season == name else None
        if before and (not stepwise or (before.training, before.delay) == (training, delay)):
            folds[-1] = replace(before, rows=range(before.rows.start, row + 1))
        else:
            folds.append(Fold(name, range(row, row + 1), training, delay))
    return Schedule(tuple(folds), scored, pending)


def _check_range(study: Study, dataset: Dataset, known: np.ndarray) -> None:
    if study.test_from and study.test_to and study.test_from > study.test_to:
        raise InputError(f"--test-from {study.test_from} is after --test-to {study.test_to}.")
    dates = dataset.ends[known]
    low, high = (
        np.datetime64(study.test_from or dates[0]),
        np.datetime64(study.test_to or dates[-1]),
    )
    if not ((dates >= low) & (dates <= high)).any():
        raise InputError(
            f"The test range has no official figure: queries and truth overlap from {dates[0]} "
            f"to {dates[-1]}. Change --test-from or --test-to."
        )


def _too_little_history(study: Study, dataset: Dataset, count: int, row: int) -> str:
    periods = PERIOD_NAMES[dataset.frequency] + "s"
    if isinstance(study.window, int) and study.window < MIN_TRAINING:
        return f"--window {study.window} is too short: a fit needs {MIN_TRAINING} {periods}."
    return (
        f"Too little history: {count} {periods} before {dataset.ends[row]} have both queries and "
        f"a known truth, and a fit needs {MIN_TRAINING}. Bring a longer series, or set a later "
        "--test-from."
    )


def _day(end: np.datetime64) -> dt.date:
    return dt.date.fromisoformat(str(end))
