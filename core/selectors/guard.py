"""Keep nearly empty, spiking, leaping or missing queries from wrecking an estimate.

Each query is put on a common scale, with 0 at its training median and 1 at its training high.
The *crowd* is the level that a quarter of the queries reach in a period. A value is shrunk towards
it by its chance of being a fault, so a lone spike is held back while an epidemic that lifts them
all is not. When the whole crowd leaps, `leaps.py` weighs that by the same rule.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from core.data.notes import counted
from core.data.series.outages import fault_chance
from core.data.table import Dataset
from core.selectors.leaps import SETTLING, Leap
from core.support.text import figure
from core.support.threads import blocks, map_threads

LEAST_NONZERO, NONZERO_SHARE, KNOWN_SHARE = 8, 0.05, 0.5
SHORTEST_SPAN = 104
"""A query that starts late is judged on at least this many periods, so it needs a year of weeks."""
CROWD_SHARE, FEW = 0.25, 3
"""A crowd is this share of the queries, and at least this many or else a majority. So few cannot
vouch for each other: one may simply not respond."""
LEAD_LIMIT, LEAST_LEAD, CROWD_LIMIT = 3.5, 0.5, 0.75
"""A lead over the crowd is as likely a fault as not at the sum of these multiples: of the query's
own highest usual lead, and of the crowd's level."""
GROWTH = 1.5
"""An epidemic can lift a query to this many times its last level, or that of the last figure."""
NEGLIGIBLE = 0.05
"""A value with a smaller chance of being a fault is left as it is."""
EVERY_QUERY = -1


class GuardAction(NamedTuple):
    """A value that was held back. In the column `EVERY_QUERY`, values are a leap's factor."""

    row: int
    column: int
    value: float
    limited_to: float
    doubt: tuple[float, float] | None = None
    """While nothing can tell a fault from an epidemic: the value to go by in each case."""
    since: int | None = None
    """The period of the leap."""

    def query(self, names: Sequence[str]) -> str:
        return "(every query)" if self.column == EVERY_QUERY else names[self.column]


@dataclass(frozen=True, eq=False)
class Figures:
    """The official figures, which can confirm a rise of the queries or deny it."""

    truth: np.ndarray
    """NaN where there is none."""
    newest: np.ndarray
    """For each period, the last one whose figure it may use."""

    @classmethod
    def of(cls, truth: np.ndarray, train_rows: np.ndarray, delay: int) -> "Figures":
        return cls(truth, np.maximum(np.arange(len(truth)) - delay, train_rows[-1]))


def usable(
    nonzero_counts: np.ndarray,
    known_counts: np.ndarray,
    training_count: int | np.ndarray,
    late_counts: int | np.ndarray = 0,
) -> np.ndarray:
    """Which queries have enough known and enough nonzero training values to learn from.

    The `late_counts` periods before a shorter download begins do not count against it.
    """
    span = np.maximum(training_count - late_counts, np.minimum(training_count, SHORTEST_SPAN))
    least = np.clip(span / 2, None, np.maximum(LEAST_NONZERO, NONZERO_SHARE * span))
    return (nonzero_counts >= least) & (known_counts >= KNOWN_SHARE * span)


def shared_training(values: np.ndarray, train_rows: np.ndarray) -> np.ndarray:
    """The training rows from when most queries had begun. Earlier ones would be mostly guesses."""
    if not values.size or not np.isnan(values[train_rows[0]]).any():
        return train_rows
    starts = np.sort(np.isnan(values[train_rows]).argmin(axis=0))
    latest = max(len(train_rows) - int(KNOWN_SHARE * SHORTEST_SPAN), 0)
    return train_rows[min(starts[len(starts) // 2], latest) :]


def leap_factors(
    leaps: Sequence[Leap], figures: Figures, first: int
) -> tuple[np.ndarray, list[GuardAction]]:
    """What to divide each period's queries by, as a column; and the actions from row `first` on."""
    periods = len(figures.truth)
    logs, actions = np.zeros(periods), {}
    for leap in (each for each in leaps if each.row < periods):
        sizes = leap.unexplained(figures.truth, figures.newest)
        logs[leap.row :] += sizes * leap.is_fault
        answer = leap.row + np.append(np.isfinite(figures.truth[leap.row :]), True).argmax()
        for row in range(max(first, leap.row), periods):
            factor = float(np.exp(sizes[row - leap.row]))
            is_open = figures.newest[row] < answer and row < leap.row + SETTLING
            if factor != 1 and (is_open or leap.is_fault):
                used, doubt = 1.0 if leap.is_fault else factor, (1.0, factor) if is_open else None
                actions[row] = GuardAction(row, EVERY_QUERY, factor, used, doubt, leap.row)
    return np.exp(logs)[:, None], list(actions.values())


def prepare(
    values: np.ndarray, train_rows: np.ndarray, guarded: bool, figures: Figures | None = None
) -> tuple[np.ndarray, list[GuardAction]]:
    """Fill the gaps in (periods, queries) and, if `guarded`, hold back the spikes.

    Every statistic comes from `train_rows`, and no row depends on a later one outside them.
    The actions cover the rows after the training ones.
    """
    values = np.array(values, dtype=np.float64)
    if not values.size or not (guarded or np.isnan(values).any()):
        return values, []
    periods, width = values.shape
    groups = blocks(width, periods)
    scales = map_threads(lambda group: _scale(values[:, group], train_rows), groups)
    lows, middles, spans = np.hstack(list(scales))
    # Queries lie one after another in memory, so reading only a few periods at once saves nothing.
    runs = (values[run] for run in blocks(periods, width, least=16))
    crowds = map_threads(lambda run: _crowd(np.subtract(run, middles, order="C") / spans), runs)
    crowd = carry_forward(np.concatenate(list(crowds)))

    def mend(group: slice) -> list[GuardAction]:
        own, low, middle, span = values[:, group], lows[group], middles[group], spans[group]
        levels, gaps, actions = (own - middle) / span, np.isnan(own), []
        if guarded:
            rows, columns, held = _spikes(levels, crowd, train_rows, figures, width <= FEW)
            levels[rows, columns] = held[0]
            held = middle[columns] + span[columns] * held
            parts = rows, group.start + columns, own[rows, columns], *held
            later = zip(*(part[rows > train_rows.max()].tolist() for part in parts), strict=True)
            actions = [
                GuardAction(row, column, value, limit, (least, most) if most > least else None)
                for row, column, value, limit, least, most in later
            ]
            own[rows, columns] = held[0]
        if gaps.any():
            # Through a gap, a query keeps its last distance from the crowd.
            followed = crowd + carry_forward(levels - crowd)
            own[gaps] = np.maximum(middle + span * followed, low)[gaps]
        return actions

    return values, sorted(action for actions in map_threads(mend, groups) for action in actions)


def readings(
    queries: np.ndarray, columns: np.ndarray, doubted: Sequence[GuardAction]
) -> np.ndarray:
    """The guarded queries twice: if what is in doubt is a fault, and if it is real."""
    both = np.stack([queries, queries])
    for action in doubted:
        cases = np.array(action.doubt)
        if action.column == EVERY_QUERY:
            both[:, action.row] *= cases[:, None] / action.limited_to
        else:
            both[:, action.row, columns.searchsorted(action.column)] = cases
    return both


def guard_notes(actions: Sequence[GuardAction], dataset: Dataset) -> list[str]:
    """A sentence on the newest leap, and one on the spikes."""
    notes = []
    if leaps := [action for action in actions if action.since is not None]:
        last = leaps[-1]
        effect = "That is divided out, as" if last.limited_to == 1 else "It may be"
        wide = " Until a figure can tell, the interval also allows for the other reading."
        notes.append(
            f"All the queries {'rose' if last.value > 1 else 'fell'} together on "
            f"{dataset.ends[last.since]}, to {last.value:.2g} times their level, and no official "
            f"figure has done so. {effect} a change in the source, such as a new scale."
            f"{wide * bool(last.doubt)}"
        )
    if spikes := [action for action in actions if action.since is None]:
        worst = max(spikes, key=lambda action: abs(action.value) / (abs(action.limited_to) or 1))
        notes.append(
            f"Held back {counted(len(spikes), 'spiking value')}, most of all "
            f"'{dataset.names[worst.column]}' on {dataset.ends[worst.row]} "
            f"({figure(worst.value)} to {figure(worst.limited_to)})."
        )
    return notes


def _scale(values: np.ndarray, train_rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each column's training low, its median, and the distance that makes a level of 1."""
    low, middle, high = column_quantiles(values[train_rows], 0.01, 0.5, 0.99)
    span = np.maximum(high - middle, middle - low)
    return low, middle, np.where(span == 0, 1.0, span)


def column_quantiles(values: np.ndarray, *shares: float) -> list[np.ndarray]:
    """Each column's quantiles over its known values; zero for a column with none."""
    ordered = np.sort(values, axis=0)
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=0) - 1, 0)
    columns = np.arange(values.shape[1])
    return list(np.nan_to_num(ordered[np.rint(np.outer(shares, last)).astype(int), columns]))


def _crowd(levels: np.ndarray) -> np.ndarray:
    """Each period's crowd level, as a column. No query sets it alone: it is then NaN."""
    known = np.count_nonzero(~np.isnan(levels), axis=1)
    rank = np.maximum(np.minimum(known // 2 + 1, FEW), np.ceil(CROWD_SHARE * known).astype(int))
    crowd = np.sort(levels, axis=1)[np.arange(len(levels)), np.maximum(known - rank, 0)]
    return np.where(known > 1, crowd, np.nan)[:, None]


def _spikes(
    levels: np.ndarray,
    crowd: np.ndarray,
    train_rows: np.ndarray,
    figures: Figures | None,
    are_few: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows and columns of the levels that may be faults, and three levels for each.

    They are what it becomes and, if it is in doubt, the least and the most that it may stand for.
    """
    highest = np.maximum(crowd, 0)
    (lead,) = column_quantiles(levels[train_rows] - highest[train_rows], 0.99)
    room, is_open = LEAD_LIMIT * np.maximum(lead, LEAST_LEAD), np.zeros(levels.shape, dtype=bool)
    if are_few:
        vouched, is_open = _vouched(np.nan_to_num(levels), train_rows, figures)
        highest, room = np.maximum(highest, GROWTH * vouched), np.where(is_open, room, room / 2)
    limits = room + CROWD_LIMIT * highest
    # The training range ends at about -1. Only standardised queries can fall far below that.
    chances = fault_chance(levels - np.clip(levels, -1, highest), limits)
    rows, columns = at = np.nonzero(chances > NEGLIGIBLE)
    level, usual = levels[at], np.broadcast_to(highest, levels.shape)[at]
    most = np.where(is_open[at], np.minimum(level, usual + LEAD_LIMIT * limits[at]), usual)
    return rows, columns, np.stack([level - chances[at] * (level - usual), usual, most])


def _vouched(
    levels: np.ndarray, train_rows: np.ndarray, figures: Figures | None
) -> tuple[np.ndarray, np.ndarray]:
    """The level that a query's last period or the last figure bears out, and whether a rise beyond
    it is still open. The figures deny a record that is over four times their own level."""
    rows = np.arange(len(levels))
    # A level counts only as far as steady growth could have reached it. One dip breaks no run.
    growth = rows[:, None] * np.log(GROWTH)
    logs = np.log1p(np.maximum(levels[(rows - 1).clip(0)], levels[(rows - 2).clip(0)]).clip(0))
    before = np.expm1(np.minimum.accumulate(logs - growth) + growth)
    if figures is None:
        return before, np.ones(levels.shape, dtype=bool)
    _, middle, span = _scale(figures.truth[:, None], train_rows)
    lasts = np.maximum.accumulate(rows * np.isfinite(figures.truth))
    last = lasts[np.minimum(figures.newest, rows)]
    reported = np.nan_to_num(figures.truth[last, None] - middle) / span
    is_open = levels[last] < 1 + 4 * np.maximum(reported, 0)
    return np.maximum(before * is_open, reported), is_open


def carry_forward(values: np.ndarray) -> np.ndarray:
    """Each column's last known value; zero before its first."""
    rows = np.where(np.isnan(values), 0, np.arange(len(values))[:, None])
    return np.nan_to_num(np.take_along_axis(values, np.maximum.accumulate(rows), axis=0))
