"""Filling in figures that are still being revised: weighing each against what a model expects.

A reported figure is its final value, plus a usual bias, plus noise. A model's estimate of it from
the figure before is the final value plus the model's own error. With both sizes known, least
squares finds the most likely final values of all the newest figures at once.
"""

from dataclasses import dataclass, replace

import numpy as np

from core.regressors.base import Fit, History
from core.regressors.transforms import Log

MEAN_TO_SIGMA = 1.25
"""A normal error's standard deviation over its mean size, which outliers move less."""
TAIL_FREEDOM = 4
"""Reporting noise is Student's t with these degrees of freedom: now and then a batch is missing."""
# A slow report is slow for all its periods, so the noise of neighbouring ones is nearly the same.
_NEIGHBOUR_CORRELATION = 0.9
# The share of an error in one figure that a model carries into its estimate of the next.
_CARRIED = 0.65
# A model's recent errors count most.
_ERROR_HALF_LIFE = 26
_REWEIGHTINGS = 3
# In logs: the error expected of a model that has made none yet, and how many errors that is worth.
_PRIOR_ERROR, _PRIOR_WEIGHT = 0.15, 0.5
# Late revisions take months to show. Until then they may be this share of the largest bias, which
# halves once there are this many reports.
_UNSEEN, _SEASONED = 0.25, 12
# In logs: a figure that is usually further than this from its final value is incomplete.
_MATERIAL = 0.1
LOG_OFFSET = 0.01
"""In means. Revisions are ratios at any level, so little is added before the log."""


def are_counts(truth: np.ndarray) -> bool:
    return not (truth % 1 > 0).any()


@dataclass(frozen=True, eq=False)
class Revisions:
    """The newest figures of a report, newest first, and how far from final such figures are."""

    rows: np.ndarray
    reported: np.ndarray
    bias: np.ndarray
    """With `spread`: the usual log of reported over final, and its standard deviation."""
    spread: np.ndarray
    logs: Log
    reports: int | None = None
    """How many earlier reports that was learned from. None if it is a guess, spread and all."""

    @property
    def incomplete(self) -> np.ndarray:
        """The rows, back to the oldest whose figure is too far from final to be used as it is."""
        far = np.flatnonzero(np.abs(self.bias) > _MATERIAL)
        return self.rows[: far.max(initial=-1) + 1]

    def among(self, wanted: np.ndarray) -> "Revisions | None":
        """Only the figures that are reported, and that this mask of `rows` marks."""
        kept = wanted & np.isfinite(self.reported)
        rows, reported, bias = self.rows[kept], self.reported[kept], self.bias[kept]
        if not kept.any():
            return None
        return replace(self, rows=rows, reported=reported, bias=bias, spread=self.spread[kept])

    def within(self, stop: int) -> "Revisions | None":
        """Only the figures before row `stop`."""
        return self.among((self.rows >= 0) & (self.rows < stop))


def fill_in(
    fit: Fit, history: History, training: np.ndarray, revisions: Revisions
) -> tuple[np.ndarray, np.ndarray]:
    """The likely final value of each of the newest figures, and how unsure each is.

    `fit` estimates a period from the one before. The doubt is a multiple of that fit's own error.
    """
    rows, logs, usual = revisions.rows, revisions.logs, revisions.spread
    corrected, truth = logs(revisions.reported) - revisions.bias, history.truth.copy()
    truth[rows] = logs.undo(corrected)
    looking_back = replace(history, truth=truth, delay=1, today=len(truth) - 1)
    surprises = corrected - logs(fit.predict(looking_back, rows))

    sizes = np.abs(logs(history.truth[training]) - logs(fit.held_out))
    recency = 0.5 ** ((training[-1] - training) / _ERROR_HALF_LIFE)
    weights = np.append(recency * np.isfinite(sizes), _PRIOR_WEIGHT)
    error = MEAN_TO_SIGMA * np.average(
        np.append(np.nan_to_num(sizes), _PRIOR_ERROR), weights=weights
    )
    # Noise in a figure is a surprise, and so is the model's carrying it into the next period.
    effect = np.eye(len(rows)) - _CARRIED * (rows[:, None] - rows == 1)
    alike, spread = _NEIGHBOUR_CORRELATION ** np.abs(rows[:, None] - rows), usual
    for _ in range(_REWEIGHTINGS):
        covariance = alike * np.outer(spread, spread)
        total = effect @ covariance @ effect.T + error**2 * np.eye(len(rows))
        gain = np.linalg.solve(total, effect @ covariance).T
        noise = gain @ surprises
        spread = np.sqrt(usual**2 + noise**2 / TAIL_FREEDOM)
    left = np.diagonal(covariance - gain @ effect @ covariance)
    share = 0 if revisions.reports is None else _UNSEEN / (1 + revisions.reports / _SEASONED)
    unseen = share * np.abs(revisions.bias).max()
    return logs.undo(corrected - noise), np.sqrt(np.maximum(left, 0) + unseen**2) / error
