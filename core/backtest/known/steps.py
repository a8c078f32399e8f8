"""How likely a series' steps are, given its own past and what other sources did meanwhile.

A step is the change in the log of a figure. A local ridge regression predicts it from the two steps
before it and from the sources' steps, with Student's t errors. Each period counts in the regression
by how near its level is, since small figures are noisier than large ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from core.selectors.correlation import correlations

LEAST_STEPS = 12
"""Fewer than this show too little of a series to judge it by."""
LAGS = 2
_FREEDOM = 5
_T_DENSITY_AT_ZERO, _MEAN_TO_T_SCALE = 0.3796, 1.054
# One step in a hundred is the start of an outbreak: a rise of any size, with this mean in logs.
_OUTBREAKS, _OUTBREAK_SIZE = 0.01, 0.5
# After two steps the same way, the chance that they go on, even if the past has shown only noise.
_TRENDS = 0.3
# A period's weight falls off over this distance in log level, down to a floor.
_BANDWIDTH, _LEAST_WEIGHT = 0.5, 0.02
_RIDGE_PERIODS = 3
_LEAST_SCALE = 0.04
# In typical steps: a larger input is not extrapolated. The excess widens the prediction instead.
_LARGEST_INPUT = 4
_POOLED_SERIES, _TRACKED = 30, 156
_POOL_OFFSET = 0.1
# However well a source has tracked the figures, it can miss an outbreak or move by itself.
_MOST_RELIABLE = 0.95


@dataclass(frozen=True, eq=False)
class Source:
    """Series that move with the figures, such as queries or other regions, pooled into one."""

    steps: np.ndarray
    """On the figures' scale, into each period. NaN where the source has no value."""
    reliability: float
    """The share of the figures' variance that it explains."""

    @classmethod
    def of(cls, series: np.ndarray, logs: np.ndarray) -> Self | None:
        """`series` has a column each. `logs` are the figures, with NaN for suspect ones."""
        # Sources drift, so only the newest figures say how well they track.
        shared = np.flatnonzero(np.isfinite(logs) & np.isfinite(series).any(axis=1))[-_TRACKED:]
        if len(shared) < LEAST_STEPS:
            return None
        logs = np.where(np.isin(np.arange(len(logs)), shared), logs, np.nan)
        (r,) = correlations(series, np.exp(logs)[None])
        best = np.argsort(-r)[: min(_POOLED_SERIES, np.count_nonzero(r > 0))]
        values = series[:, best].astype(float)
        values -= np.nanmin(values, axis=0, initial=0)
        weights = np.isfinite(values) * r[best].astype(float) ** 4
        total = (np.nan_to_num(values / np.nanmean(values, axis=0)) * weights).sum(axis=1)
        present = weights.sum(axis=1)
        pool = np.log(total / np.where(present > 0, present, np.nan) + _POOL_OFFSET)
        both = np.isfinite(pool + logs)
        if both.sum() < 3 or not pool[both].std():
            return None
        fit = max(np.corrcoef(pool[both], logs[both])[0, 1], 0) ** 2
        slope = logs[both].std() / pool[both].std()
        return cls(slope * np.diff(pool, prepend=np.nan), min(float(fit), _MOST_RELIABLE))


@dataclass(frozen=True, eq=False)
class _Regression:
    coefficients: np.ndarray
    scale: float
    limit: float

    @classmethod
    def of(cls, inputs: np.ndarray, steps: np.ndarray, weights: np.ndarray, least: float) -> Self:
        """Inputs and steps are winsorised, so that the typos among them teach nothing."""
        typical = max(float(np.average(np.abs(steps), weights=weights)), least)
        limit = _LARGEST_INPUT * typical
        inputs, steps = inputs.clip(-limit, limit), steps.clip(-limit, limit)
        penalty = _RIDGE_PERIODS * typical**2 * np.eye(inputs.shape[1])
        weighted = inputs.T * weights
        coefficients = np.linalg.solve(weighted @ inputs + penalty, weighted @ steps)
        error = np.average(np.abs(steps - inputs @ coefficients), weights=weights)
        # Errors in the sample are too small, the more so the fewer periods are near this level.
        optimism = 1 + len(coefficients) / weights.sum()
        return cls(coefficients, max(_MEAN_TO_T_SCALE * error * np.sqrt(optimism), least), limit)

    def density(self, inputs: np.ndarray, steps: np.ndarray) -> np.ndarray:
        clipped = inputs.clip(-self.limit, self.limit)
        scale = np.hypot(self.scale, np.abs(inputs - clipped).max(axis=-1) / 2)
        return _student(steps - clipped @ self.coefficients, scale)


def _student(errors: np.ndarray, scale: np.ndarray | float) -> np.ndarray:
    shape = (1 + (errors / scale) ** 2 / _FREEDOM) ** (-(_FREEDOM + 1) / 2)
    return _T_DENSITY_AT_ZERO / scale * shape


class StepModel:
    """The distribution of the steps around one period, learned from the `training` periods."""

    def __init__(
        self,
        logs: np.ndarray,
        row: int,
        training: np.ndarray,
        sources: Sequence[Source],
        counting_noise: float,
    ) -> None:
        """`counting_noise` is the standard deviation of a step that chance alone would give."""
        self._logs, self._row = logs, row
        sources = [each for each in sources if np.isfinite(each.steps[row])]
        self._reliability = max((each.reliability for each in sources), default=0.0)
        self._from_sources = np.hstack(
            [np.empty((len(logs), 0)), *(_with_lags(each.steps) for each in sources)]
        )
        steps = np.diff(logs, prepend=np.nan)
        rows = training[np.isfinite(steps[training])]
        distances = (logs[rows - 1] - logs[row - 1]) / _BANDWIDTH
        weights = np.exp(-(distances**2) / 2) + _LEAST_WEIGHT
        own, least = _with_lags(steps)[rows, 1:], max(counting_noise, _LEAST_SCALE)
        self._alone = self._informed = _Regression.of(own, steps[rows], weights, least)
        if sources:
            inputs = np.hstack([own, self._from_sources[rows]])
            self._informed = _Regression.of(inputs, steps[rows], weights, least)

    @property
    def scale(self) -> float:
        return self._alone.scale

    def likelihood(self, values: np.ndarray, stop: int) -> np.ndarray:
        """Of the steps from the period up to row `stop`, for each log value that it might have."""
        row = self._row
        first, stop = max(row - LAGS - 1, 0), min(stop, row + LAGS + 2, len(self._logs))
        paths = np.tile(self._logs[first:stop], (len(values), 1))
        paths[:, row - first] = values
        all_steps = np.diff(paths, prepend=np.nan)
        steps, own = all_steps[:, row - first :], _with_lags(all_steps)[:, row - first :, 1:]
        outbreak = (steps > 0) * np.exp(-np.abs(steps) / _OUTBREAK_SIZE) / _OUTBREAK_SIZE
        trend = _student(steps - own.mean(axis=-1), self._alone.scale)
        in_trend = _TRENDS * (own.prod(axis=-1) > 0)
        alone = (1 - in_trend) * self._alone.density(own, steps) + in_trend * trend
        alone += _OUTBREAKS * outbreak
        others = np.tile(self._from_sources[row:stop], (len(values), 1, 1))
        informed = self._informed.density(np.dstack([own, others]), steps)
        # Nothing is known of what happened in a gap, so any step across one is as likely.
        return np.nanprod(self._reliability * informed + (1 - self._reliability) * alone, axis=1)


def _with_lags(steps: np.ndarray) -> np.ndarray:
    """Each step and those before it, along a new last axis. A missing one counts as no change."""
    padded = np.concatenate([np.zeros((*steps.shape[:-1], LAGS)), np.nan_to_num(steps)], axis=-1)
    return np.lib.stride_tricks.sliding_window_view(padded, LAGS + 1, axis=-1)[..., ::-1]
