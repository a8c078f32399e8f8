"""The rule by which odd values of a query are weighed, and the false zeros and collapses it finds.

Only earlier periods are evidence, so later data changes nothing.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from core.data.notes import Notes, counted, listing
from core.data.reports import Reports
from core.data.table import Table
from core.support.threads import blocks

# Periods: those that show a series' level and noise, and its whole memory.
_STEADY, _MEMORY = 8, 52
# A fall is looked at if it is by this factor, and is false if it is also this many usual steps.
_FALL, _STEPS = 4, 4
# A source may withhold small counts: those under this, or whose usual step in logs is over this.
_SMALL, _NOISY = 12, 0.3
# This share of the series, and this many more, do not fall or vanish in one period by chance.
_MANY_SHARE, _MANY_MORE = 0.35, 2
# The user is warned of an outage that touches this share of the series in this many newest periods.
_WARNED_SHARE, _NEWEST = 0.005, 2
OUTAGES = "outages"
"""The label of the fact that names them."""


def fault_chance(departure: ArrayLike, limit: ArrayLike) -> np.ndarray:
    """The chance that a departure from what was expected is a fault. At `limit` it is even.

    It is the posterior of a contamination model. Ordinary departures have the tails of Student's t
    with three degrees of freedom, whose density falls as the fourth power, and a fault is as likely
    to have one size as another. False zeros, spikes and leaps differ only in what they expect.
    """
    odds = np.square(np.square(np.divide(departure, limit)))
    return np.asarray(odds / (1 + odds))


def mended(table: Table, notes: Notes) -> Table:
    """Blank every outage and name it in a note. Each report is judged on what it alone showed."""
    values, reports = without_outages(table.values), table.reports
    if reports is not None:
        views = reports.replay(values.shape)
        reports = Reports.of((day, without_outages(view)) for day, view in views)
    if values is not table.values:
        false = np.isnan(values) & ~np.isnan(table.values)
        row = np.flatnonzero(false.any(axis=1))[-1]
        latest_first = np.argsort(false[::-1].argmax(axis=0), kind="stable")
        names = listing((table.names[at] for at in latest_first if false[:, at].any()), 5)
        sentence = (
            f"False zeros or collapses were read as missing: {counted(int(false.sum()), 'value')}, "
            f"of {names}, most recently on {table.ends[row]}."
        )
        is_news = false[-_NEWEST:].any(axis=0).mean() >= _WARNED_SHARE
        (notes.warn if is_news else notes.add)(OUTAGES, sentence)
    return replace(table, values=values, reports=reports)


def without_outages(values: np.ndarray, judges: int | None = None) -> np.ndarray:
    """(periods, series) with NaN for each false value. It is the same array if there is none.

    With `judges`, only that many of the first series show how the table as a whole behaves.
    """
    cleaned = values
    # An outage hides any other in the periods just after it, which a second pass then finds.
    for _ in range(2 if values.size else 0):
        rows, columns, levels = _false_falls(cleaned, judges or values.shape[1])
        if not len(rows):
            break
        cleaned = cleaned.copy(order="K")
        _blank_runs(cleaned, rows, columns, levels)
    if cleaned is not values:
        # Where most values are false, so are those of the series too sparse or noisy to judge.
        false = (np.isnan(cleaned[:, :judges]) & ~np.isnan(values[:, :judges])).sum(axis=1)
        cleaned[false > _FALL * (cleaned[:, :judges] > 0).sum(axis=1) + _MANY_MORE] = np.nan
    return cleaned


def _false_falls(values: np.ndarray, judges: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each outage's first row, its column, and the level that it fell from."""
    rows, columns, steady, sparse = _sharp_falls(values, judges)
    before = rows[:, None] + np.arange(-_MEMORY, 0)
    past = np.where(before < 0, np.nan, values[np.maximum(before, 0), columns[:, None]])
    known_last = np.isfinite(past).argsort(kind="stable")
    recent = np.take_along_axis(past, known_last[:, -_STEADY:], axis=1)
    judged = (recent > 0).all(axis=1)
    rows, columns, past, recent = (each[judged] for each in (rows, columns, past, recent))
    # A fall from a spike is measured from what came before it.
    now, level = values[rows, columns], np.minimum(recent[:, -1], 1.5 * recent[:, -2])

    # Small counts come out a few units lower by chance, and rounded values and rates do likewise.
    unit = np.maximum(_resolution(past), (recent % 1 == 0).all(axis=1))
    noise = np.sqrt(np.mean(np.diff(np.log(recent)) ** 2, axis=1))
    # Some sources write every value under a threshold as zero, and it may be just out of sight.
    lowest = np.where(past > 0, past, np.inf).min(axis=1)
    is_small = (now == 0) & ((lowest < _SMALL * unit) | (noise > _NOISY))
    is_censored = is_small | _many(sparse, steady + sparse)[rows]
    # No fall counts as deeper than tenfold, so a series that jumps about is always believed.
    at_most = np.max([now + 2 * unit, 2 * lowest * is_censored, level / 10], axis=0)
    limit = np.maximum(np.log(_FALL), _STEPS * noise)
    # The end of a peak is a fall to a usual value, and so is a zero that follows others.
    is_lowest = now < np.nanmin(past, axis=1)
    alone = is_lowest & (fault_chance(np.log(np.maximum(level / at_most, 1)), limit) > 0.5)

    fell = _FALL * (now + unit) < recent[:, -3:].min(axis=1)
    together = _many(np.bincount(rows[fell & (columns < judges)], minlength=len(values)), steady)
    false = alone | together[rows]
    return rows[false], columns[false], level[false]


def _many(count: np.ndarray, among: np.ndarray) -> np.ndarray:
    return count > _MANY_SHARE * among + _MANY_MORE


def _sharp_falls(values: np.ndarray, judges: int) -> tuple[np.ndarray, ...]:
    """Scan every value once, for the row and column of each sharp fall of a steady series.

    Also returns, for each period, how many judges were steady and how many had a zero lately.
    """
    falls, counts, stop = [], np.zeros((2, len(values)), int), len(values)
    for group in blocks(values.shape[1], len(values)):
        block = values[:, group]
        zero, sparse = block == 0, np.zeros_like(block, dtype=bool)
        for back in range(1, _STEADY + 1):
            sparse[back:] |= zero[:-back]
        steady = ~sparse & (block >= 0)
        counts += [each[:, : max(judges - group.start, 0)].sum(axis=1) for each in (steady, sparse)]
        steady[1:] &= (_FALL * block[1:] < block[:-1]) | zero[1:]
        rows, columns = np.nonzero(steady[_STEADY:])
        falls.append((rows + _STEADY, columns + group.start))
        # A standardised table goes below zero, so zero means nothing in it.
        stop = int(np.flatnonzero((block < 0).any(axis=1)).min(initial=stop))
    rows, columns = map(np.concatenate, zip(*falls, strict=True))
    return rows[rows < stop], columns[rows < stop], *counts


def _resolution(past: np.ndarray) -> np.ndarray:
    """The least gap between two of a series' values. Rounding may have taken that much off."""
    gaps = np.diff(np.sort(past), prepend=0)
    return np.where(gaps > 0, gaps, np.inf).min(axis=1)


def _blank_runs(
    values: np.ndarray, rows: np.ndarray, columns: np.ndarray, levels: np.ndarray
) -> None:
    """Zeros last until any other value. A collapse lasts until the series is half way back, in
    logs, or has been steady for long enough to have a new level."""
    halfway = np.sqrt(values[rows, columns] * levels)
    for age in range(len(values)):
        going = (rows < len(values)) & ((halfway == 0) | (age < _STEADY))
        going[going] = ~(values[rows[going], columns[going]] > halfway[going])
        if not going.any():
            break
        values[rows[going], columns[going]] = np.nan
        rows, columns, halfway = rows[going] + 1, columns[going], halfway[going]
