"""Finding false zeros and collapses: values that a series cannot have fallen to in one period.

Only earlier periods are evidence, so later data changes nothing. A source that writes small values
as zero makes *sparse* series, whose zeros are believed unless the evidence is much stronger.
"""

from dataclasses import replace

import numpy as np

from core.data.notes import Notes, counted, listing
from core.data.reports import Reports
from core.data.table import Table

# Periods: those that show a series' noise, those that give its level, and its whole memory.
_STEADY, _LEVEL, _MEMORY = 8, 3, 52
# A fall is to under this share of the level, and more than this many of the series' usual steps.
_FALL, _STEPS = 0.25, 4
# Small counts come out this much lower by chance.
_COUNTING_SLACK = 2
# A fall to zero counts as one to this share.
_DEEPEST = 0.05
# In a sparse table, over this share of the series were zero lately. US states have a third.
_SPARSE_SHARE = 0.25
# Even there, a series cannot vanish from this many times its lowest value in memory.
_WELL_ABOVE = 6
# A series is in a trough when under this share of its record.
_TROUGH = 0.2
# In logs: the usual step of a count of about twenty. Smaller counts do reach zero.
_NOISY = 0.3
# More than this share of the steady series, and this many more, do not fall together by chance.
_TOGETHER_SHARE, _TOGETHER_MORE = 0.3, 4
# A period is lost whole when this share of the series has halved, and this many have fallen.
_LOST_SHARE, _LEAST_LOST = 0.9, 3
# A collapse goes lower than all but this share of the values in memory.
_LOW_SHARE = 0.25
# A collapse that lasts for more periods is the series' new level.
_LONGEST_COLLAPSE = 8
# An outage can hide the next one, which a further pass then finds.
_PASSES = 3
# This many series are scanned at once: they stay in the processor's cache, and a byte counts them.
_BLOCK = 250
# The user is warned of an outage that touches this share of the series in this many newest periods.
_WARNED_SHARE, _NEWEST = 0.005, 2
OUTAGES = "outages"
"""The label of the fact that names them."""


def mended(table: Table, notes: Notes) -> Table:
    """With every outage missing and named. Each report is judged on what it alone showed."""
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
    judges = judges or values.shape[1]
    cleaned = values
    for _ in range(_PASSES if values.size else 0):
        rows, columns, levels, lost = _false_falls(cleaned, judges)
        if not len(rows):
            break
        shown, cleaned = cleaned, cleaned.copy(order="K")
        _blank_runs(cleaned, rows, columns, levels)
        for row in lost:
            _blank_lost_periods(cleaned, shown[:, :judges], row)
    return cleaned


def _false_falls(values: np.ndarray, judges: int) -> tuple[np.ndarray, ...]:
    """Each outage's first row, its column and the level it fell from; and the rows lost whole."""
    rows, columns, witnesses, sparse = _scan(values, judges)
    before = rows[:, None] + np.arange(-_MEMORY, 0)
    past = np.where(before < 0, np.nan, values[np.maximum(before, 0), columns[:, None]])
    known_last = np.isfinite(past).argsort(kind="stable")
    recent = np.take_along_axis(past, known_last[:, -_STEADY:], axis=1)
    judged = (recent > 0).all(axis=1)
    rows, columns, past, recent = (each[judged] for each in (rows, columns, past, recent))
    now, level = values[rows, columns], recent[:, -_LEVEL:].min(axis=1)
    room = _FALL * level - now - _resolution(recent)
    # Rates of small counts, and rounded ones, move in steps just as the counts do.
    unit = np.maximum(_resolution(past), (recent % 1 == 0).all(axis=1))
    fell, beyond_chance = room > 0, room > _COUNTING_SLACK * unit

    noise = np.sqrt(np.mean(np.diff(np.log(recent)) ** 2, axis=1))
    abrupt = -np.log(np.maximum(now / level, _DEEPEST)) > _STEPS * noise
    shown = np.where(past > 0, past, np.inf)
    lowest = shown.min(axis=1)
    # The end of a long peak is a fall to a usual value.
    unusual = (shown <= now[:, None]).sum(axis=1) <= _LOW_SHARE * (past > 0).sum(axis=1)
    vanished = (now < lowest) & (level > _WELL_ABOVE * lowest)
    # One that never was zero at its lowest is not so in the middle of a rise.
    rising = (recent[:, -1] > _WELL_ABOVE * lowest) & (np.diff(recent)[:, 1 - _LEVEL :] > 0).all(1)
    rising &= (now == 0) & (noise < _NOISY) & np.isfinite(past).all(axis=1)
    alone = (
        (beyond_chance | rising)
        & abrupt
        & ~(past == 0).any(axis=1)
        & np.where(sparse[rows], vanished, unusual)
    )
    for at in np.flatnonzero(alone & (now == 0) & ~rising):
        # In a trough, a series can sink to zero if it is noisy, or was sparse long ago.
        earlier = values[: rows[at], columns[at]]
        is_firm = noise[at] < _NOISY and not (earlier == 0).any()
        alone[at] = is_firm or level[at] > _TROUGH * np.nanmax(earlier)

    fallen = np.bincount(rows[fell & (columns < judges)], minlength=len(values))
    together = fallen > _TOGETHER_SHARE * witnesses + _TOGETHER_MORE
    lost = [
        row
        for row in np.flatnonzero(fallen >= _LEAST_LOST).tolist()
        if _is_lost(values[:, :judges], row, row)
    ]
    together[lost] = True
    false = alone | together[rows]
    return rows[false], columns[false], level[false], np.array(lost, int)


def _scan(values: np.ndarray, judges: int) -> tuple[np.ndarray, ...]:
    """The one look at every value.

    Returns each sharp fall's row and column, and for each period how many series were steady and
    whether the table was sparse.
    """
    falls, counts, stop = [], np.zeros((2, len(values)), int), len(values)
    for first in range(0, values.shape[1], _BLOCK):
        block = values[:, first : first + _BLOCK]
        zero = block == 0
        gappy = _lately(zero)
        steady = ~gappy & (block >= 0)
        judging = max(judges - first, 0)
        counts += [each[:, :judging].sum(axis=1, dtype=np.uint8) for each in (steady, gappy)]
        steady[1:] &= (block[1:] < _FALL * block[:-1]) | zero[1:]
        columns, rows = np.divmod(np.flatnonzero(steady.T), len(values))
        falls.append((rows, first + columns))
        # A standardised table goes below zero, so zero means nothing in it.
        stop = int(np.flatnonzero((block < 0).any(axis=1)).min(initial=stop))
    rows, columns = map(np.concatenate, zip(*falls, strict=True))
    kept = (rows >= _STEADY) & (rows < stop)
    sparse = counts[1] > _SPARSE_SHARE * counts.sum(axis=0)
    return rows[kept], columns[kept], counts[0], sparse


def _lately(flags: np.ndarray) -> np.ndarray:
    """Whether a flag was raised in any of the `_STEADY` periods before each one."""
    raised, span = np.zeros_like(flags), 1
    raised[1:] = flags[:-1]
    while span < _STEADY:
        raised[span:] |= raised[:-span].copy(order="K")
        span *= 2
    return raised


def _resolution(recent: np.ndarray) -> np.ndarray:
    """The least gap between two of a series' values. Rounding may have taken that much off."""
    gaps = np.diff(np.sort(recent), prepend=0)
    return np.where(gaps > 0, gaps, np.inf).min(axis=1)


def _blank_runs(
    values: np.ndarray, rows: np.ndarray, columns: np.ndarray, levels: np.ndarray
) -> None:
    """An outage lasts until the series is half way back, in logs: for zeros, until any value."""
    halfway = np.sqrt(values[rows, columns] * levels)
    for age in range(len(values)):
        going = (rows < len(values)) & ((halfway == 0) | (age < _LONGEST_COLLAPSE))
        going[going] = ~(values[rows[going], columns[going]] > halfway[going])
        if not going.any():
            break
        values[rows[going], columns[going]] = np.nan
        rows, columns, halfway = rows[going] + 1, columns[going], halfway[going]


def _is_lost(values: np.ndarray, first: int, row: int) -> bool:
    """Whether nearly every series is under half of what it was before the period `first`."""
    before = values[first - 1]
    shown = before > 0
    return shown.any() and np.mean(~(values[row, shown] >= before[shown] / 2)) >= _LOST_SHARE


def _blank_lost_periods(cleaned: np.ndarray, values: np.ndarray, first: int) -> None:
    """In these, the series that are too sparse or too noisy to judge are false too."""
    for row in range(first, len(values)):
        is_old = row - first >= _LONGEST_COLLAPSE and (values[row] > 0).any()
        if is_old or not _is_lost(values, first, row):
            break
        cleaned[row] = np.nan
