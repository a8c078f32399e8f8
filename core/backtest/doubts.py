"""Finding the newest official figures that cannot be right, from one report alone.

A figure is doubted only when its own past and the queries both speak against it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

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
# In logs: no figure this near to what was expected is doubted, however steady the series.
_LEAST_MISS = 0.3
# The queries confirm a move if they imply this share of it.
_CONFIRMING = 0.25
# When the newest count is short by a given log, the older ones are by about these shares of it.
_SHORTFALLS = np.array([1, 0.33, 0.17, 0.1])
_MOST_SHORTFALL = 1.4
_SHORTFALL_SPREAD = 0.6

_PERCENTAGE = re.compile(r"%|per ?cent|pct|^(?:(?:un)?weighted.?|w)?ili$", re.IGNORECASE)
_INCIDENCE = re.compile(r"inciden|inzidenz|cases|casos|admissions", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Doubt:
    row: int
    reported: float
    expected: float
    revisions: Revisions | None = None
    """Given when the figure looks incomplete rather than mistyped: so are those before it."""


def is_percentage(name: str, truth: np.ndarray) -> bool:
    """By its name. Figures over 100 overrule that, unless they are rare enough to be typos."""
    return bool(_PERCENTAGE.search(name) and np.count_nonzero(truth > 100) < 2)


def doubtful_figure(
    name: str, truth: np.ndarray, history_for: Callable[[np.ndarray], History]
) -> Doubt | None:
    """`history_for` gives the queries to judge by, chosen and guarded on these training rows."""
    known = np.flatnonzero(np.isfinite(truth))
    training, rows = known[:-_CHECKED], known[: -_CHECKED - 1 : -1]
    if len(training) < _LEAST_EARLIER:
        return None
    logs = Logs.of(truth[training], _OFFSET)
    steps = np.diff(logs(truth[known]))
    # Nothing is known of what happened in a gap, so a jump across one is believed.
    steps[np.diff(known) > 1] = 0
    into, out_of = steps[::-1][:_CHECKED], np.append(np.nan, steps[::-1][: _CHECKED - 1])
    stands_out = np.abs(into) > _limit(steps[:-_CHECKED], _INCOMPLETE[0], 1)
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
    if adds_up and stands_out[0] and surprises[0] < -_limit(misses, *_INCOMPLETE):
        return Doubt(*figure, _incomplete(truth, rows, expected[0]))
    return Doubt(*figure) if is_typo[0] else None


def _limit(misses: np.ndarray, share: float, multiple: float) -> float:
    return max(multiple * float(np.quantile(np.abs(misses), share)), _LEAST_MISS)


def _incomplete(truth: np.ndarray, rows: np.ndarray, expected: np.ndarray) -> Revisions:
    """How short the newest figures probably are, with no earlier report to learn that from."""
    logs = Logs.of(truth)
    newest = float(logs(expected) - logs(truth[rows[0]]))
    shortfalls = min(newest, _MOST_SHORTFALL) * _SHORTFALLS
    shortfalls[0] = newest + shortfalls[1]
    return Revisions(rows, truth[rows], -shortfalls, _SHORTFALL_SPREAD * shortfalls, logs)
