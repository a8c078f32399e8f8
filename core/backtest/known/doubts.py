"""Finding the official figures that cannot be right, from one report alone.

A figure is doubted only when its own past and the queries both speak against it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from core.regressors.base import History
from core.regressors.filling import Logs, Revisions, are_counts
from core.regressors.fusion import Fusion

_CHECKED = 4
"""Older figures have been confirmed by those that followed."""
_LEAST_EARLIER = 24
# Small figures are noisy, so this share of the median is added before ratios are taken.
_OFFSET = 0.15
# A miss is too large at this multiple of a quantile of the earlier misses. An incomplete count is
# an everyday thing, and needs less evidence than a typo.
_TYPO = 0.98, 1.75
_INCOMPLETE = 0.9, 1.75
# The same for the steps around an old figure. The quantile is low, since typos are among them.
_OLD_TYPO = 0.9, 4
# In logs: no figure this near to what was expected is doubted, however steady the series.
_LEAST_MISS = 0.3
# In logs: several figures in a row bear each other out, unless they are this far off.
_GROSS = np.log(3)
# The queries confirm a move if they imply this share of it.
_CONFIRMING = 0.25
# When the newest count is short by a given log, the older ones are by about these shares of it.
_SHORTFALLS = np.array([1, 0.33, 0.17, 0.1])
_MOST_SHORTFALL = 1.4
_SHORTFALL_SPREAD = 0.6

Witnesses = Callable[[np.ndarray], History]
"""Gives the queries to judge by, chosen and guarded on these training rows."""

_PERCENTAGE = re.compile(r"%|per ?cent|pct|^(?:(?:un)?weighted.?|w)?ili$", re.IGNORECASE)
_INCIDENCE = re.compile(r"inciden|inzidenz|cases|casos|admissions", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Doubt:
    row: int
    reported: float
    expected: float
    revisions: Revisions | None = None
    """Given when the figure looks incomplete rather than mistyped: so are those before it."""
    followers: int = 0
    """How many periods after `row` are as far off."""
    chance: float = 1.0
    is_believed: bool = False
    """Whether the estimates still start from the figure."""

    @property
    def rows(self) -> range:
        return range(self.row, self.row + self.followers + 1)


def is_percentage(name: str, truth: np.ndarray) -> bool:
    """By its name. Figures over 100 overrule that, unless they are rare enough to be typos."""
    return bool(_PERCENTAGE.search(name) and np.count_nonzero(truth > 100) < 2)


def doubtful_figure(
    name: str, truth: np.ndarray, cycle: int, history_for: Witnesses
) -> Doubt | None:
    """Among the newest figures. `cycle` is 7 where they follow the day of the week, or else 1."""
    known = np.flatnonzero(np.isfinite(truth))
    if len(known) <= _LEAST_EARLIER:
        return None
    if (first := _start_of_run(truth, known)) is not None:
        until = np.where(np.arange(len(truth)) <= first, truth, np.nan)
        if (doubt := _lone_figure(name, until, cycle, history_for)) and doubt.row == first:
            return replace(doubt, revisions=None, followers=int(known[-1] - first))
    return _lone_figure(name, truth, cycle, history_for)


def _start_of_run(truth: np.ndarray, known: np.ndarray) -> int | None:
    """Where the last few figures all leapt away, as in other units. Zeros may be any number."""
    logs = Logs.of(truth[known[:-_CHECKED]], _OFFSET)(truth[known])
    zeros = int((truth[known][::-1] != 0).argmax())
    for length in range(2, min(max(_CHECKED, zeros), len(known) - _LEAST_EARLIER) + 1):
        leaps = logs[-length:] - logs[-length - 1]
        # A series that has touched zero before is a noisy one, and must leap twice as far.
        far = _GROSS * (2 if (truth[known[:-length]] == 0).any() else 1)
        if (leaps * np.sign(leaps[0]) > far).all():
            return int(known[-length])
    return None


def _lone_figure(name: str, truth: np.ndarray, cycle: int, history_for: Witnesses) -> Doubt | None:
    known = np.flatnonzero(np.isfinite(truth))
    checked = min(_CHECKED, len(known) - _LEAST_EARLIER)
    training, rows = known[:-checked], known[: -checked - 1 : -1]
    logs = Logs.of(truth[training], _OFFSET)
    steps = _steps(logs(truth[known]), known, cycle)
    into, out_of = steps[::-1][:checked], np.append(np.nan, steps[::-1][: checked - 1])
    stands_out = np.abs(into) > _limit(steps[:-checked], _INCOMPLETE[0], 1)
    stands_out[1:] &= (into * out_of < -(into**2) / 2)[1:]
    if not stands_out.any():
        return None

    history = history_for(training)
    fit = Fusion(history.until(training[-1] + 1), training)
    misses = logs(truth[training]) - logs(fit.held_out)
    expected = fit.predict(history, rows)
    surprises = logs(truth[rows]) - logs(expected)
    stands_out &= (into - surprises) * np.sign(into) < _CONFIRMING * np.abs(into)
    is_typo = stands_out & (np.abs(surprises) > _limit(misses, *_TYPO))
    # After a typo, the return to normal stands out too. So the oldest is the one to blame.
    for age in np.flatnonzero(is_typo[1:])[-1:] + 1:
        return Doubt(int(rows[age]), float(truth[rows[age]]), float(expected[age]))
    figure = int(rows[0]), float(truth[rows[0]]), float(expected[0])
    adds_up = are_counts(truth[training]) or bool(_INCIDENCE.search(name))
    is_short = stands_out[0] and surprises[0] < -_limit(misses, *_INCOMPLETE)
    # A zero is a placeholder: it says nothing of how complete the counts before it are.
    if adds_up and is_short and truth[rows[0]] > 0:
        return Doubt(*figure, _incomplete(truth, rows, expected[0]))
    return Doubt(*figure) if is_typo[0] or (adds_up and is_short) else None


def old_typos(truth: np.ndarray, cycle: int, history_for: Witnesses) -> np.ndarray:
    """The rows of single figures far from both their neighbours, where the queries saw nothing.

    Each would have been doubted while it was new, and it is no better for having stayed.
    """
    known = np.flatnonzero(np.isfinite(truth))
    if len(known) < _LEAST_EARLIER + _CHECKED:
        return known[:0]
    steps = _steps(Logs.of(truth, _OFFSET)(truth[known]), known, cycle)
    into, out_of = steps[:-_CHECKED], steps[1 : 1 - _CHECKED]
    far = max(_GROSS, _limit(steps, *_OLD_TYPO))
    places = np.flatnonzero((into * out_of < 0) & (np.minimum(abs(into), abs(out_of)) > far))
    rows = known[places + 1]
    if not len(rows):
        return rows
    total = np.abs(history_for(np.setdiff1d(known, rows)).queries).sum(axis=1) + 1e-9
    moves = np.log(total[rows] / total[rows - 1]) / into[places]
    return rows[~(moves > _CONFIRMING)]


def _steps(logs: np.ndarray, rows: np.ndarray, cycle: int) -> np.ndarray:
    """From each figure to the next, beyond what is usual for that day of the week."""
    steps, days = np.diff(logs), rows[1:] % cycle
    for day in set(days.tolist()) if cycle > 1 else ():
        steps[days == day] -= np.median(steps[days == day])
    # Nothing is known of what happened in a gap, so a jump across one is believed.
    return np.where(np.diff(rows) > 1, 0, steps)


def _limit(misses: np.ndarray, share: float, multiple: float) -> float:
    return max(multiple * float(np.quantile(np.abs(misses), share)), _LEAST_MISS)


def _incomplete(truth: np.ndarray, rows: np.ndarray, expected: np.ndarray) -> Revisions:
    """How short the newest figures probably are, with no earlier report to learn that from."""
    logs = Logs.of(truth)
    newest = float(logs(expected) - logs(truth[rows[0]]))
    shortfalls = min(newest, _MOST_SHORTFALL) * _SHORTFALLS
    shortfalls[0] = newest + shortfalls[1]
    shortfalls = shortfalls[: len(rows)]
    spread = _SHORTFALL_SPREAD * np.minimum(shortfalls, _MOST_SHORTFALL)
    return Revisions(rows, truth[rows], -shortfalls, spread, logs)
