"""How likely a series' steps are, given its own past and what other sources did meanwhile.

A step is the change in the log of a figure. A ridge regression predicts it from the two steps
before it and from the sources' steps, with Student's t errors.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from core.regressors.transforms import LOG_SHIFT
from core.selectors.correlation import correlations

MEMORY = 156
"""Series and sources drift, so only this many periods say how they behave."""
_LAGS, _POOLED_SERIES, _RIDGE_PERIODS, _LEAST_SHARED = 2, 30, 3, 12
_FREEDOM, _T_DENSITY_AT_ZERO = 5, 0.3796
# One step in a hundred is the start of an outbreak: a rise of any size, with this mean in logs.
_OUTBREAKS, _OUTBREAK_SIZE = 0.01, 0.5
# After two steps the same way, the chance that they go on, even if the past has shown only noise.
_TRENDS = 0.3
# However well a source has tracked the figures, it can miss an outbreak or move by itself.
_SOURCE_FAILS = 0.05
# Every series is taken to have erred once by the second of these, so a short one is judged loosely.
_LEAST_SCALE, _PRIOR_ERROR = 0.04, 0.4
# In typical steps: a larger input is not extrapolated. The excess widens the prediction instead.
_LARGEST_INPUT = 4


@dataclass(frozen=True, eq=False)
class Corroboration:
    """Series that move with the figures, such as queries or other regions, pooled into one."""

    steps: np.ndarray
    """On the figures' scale, into each period. NaN where the source has no value."""
    reliability: float
    """The share of the figures' variance that it explains."""

    @classmethod
    def of(cls, series: np.ndarray, logs: np.ndarray) -> Self | None:
        """`series` has a column each. `logs` are the figures, with NaN for suspect ones."""
        shared = np.flatnonzero(np.isfinite(logs) & np.isfinite(series).any(axis=1))[-MEMORY:]
        if len(shared) < _LEAST_SHARED:
            return None
        logs = np.where(np.isin(np.arange(len(logs)), shared), logs, np.nan)
        (r,) = correlations(series, np.exp(logs)[None])
        best = np.argsort(-r)[: min(_POOLED_SERIES, np.count_nonzero(r > 0))]
        values = series[:, best].astype(float)
        values -= np.nanmin(values, axis=0, initial=0)
        weights = np.isfinite(values) * r[best].astype(float) ** 4
        total = (np.nan_to_num(values / np.nanmean(values, axis=0)) * weights).sum(axis=1)
        present = weights.sum(axis=1)
        pool = np.log(total / np.where(present > 0, present, np.nan) + LOG_SHIFT)
        both = np.isfinite(pool + logs)
        if both.sum() < 3 or not pool[both].std():
            return None
        fit = max(np.corrcoef(pool[both], logs[both])[0, 1], 0) ** 2
        slope = logs[both].std() / pool[both].std()
        return cls(slope * np.diff(pool, prepend=np.nan), float(fit))


@dataclass(frozen=True, eq=False)
class _Regression:
    coefficients: np.ndarray
    scale: float
    limit: float

    @classmethod
    def of(cls, inputs: np.ndarray, steps: np.ndarray, least: float) -> Self:
        """Inputs and steps are winsorised, so that the typos among them teach nothing."""
        typical = max(float(np.abs(steps).mean()), least)
        limit, (count, width) = _LARGEST_INPUT * typical, inputs.shape
        inputs, steps = inputs.clip(-limit, limit), steps.clip(-limit, limit)
        penalty = _RIDGE_PERIODS * typical**2 * np.eye(width)
        coefficients = np.linalg.solve(inputs.T @ inputs + penalty, inputs.T @ steps)
        # Errors in the sample are too small, the more so the shorter it is.
        errors = np.abs(steps - inputs @ coefficients).sum() * (1 + width / count)
        return cls(coefficients, max((errors + _PRIOR_ERROR) / count, least), limit)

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
        sources: Sequence[Corroboration],
        counting_noise: float,
    ) -> None:
        """`counting_noise` is the standard deviation of a step that chance alone would give."""
        self._logs, self._row = logs, row
        sources = [each for each in sources if np.isfinite(each.steps[row])]
        self._from_sources = np.hstack(
            [np.empty((len(logs), 0)), *(_with_lags(each.steps) for each in sources)]
        )
        steps = np.diff(logs, prepend=np.nan)
        own, least = _with_lags(steps)[training, 1:], max(counting_noise, _LEAST_SCALE)
        self._alone = _Regression.of(own, steps[training], least)
        inputs = np.hstack([own, self._from_sources[training]])
        self._informed = _Regression.of(inputs, steps[training], least) if sources else None
        self.scale = self._alone.scale
        self.momentum = float(self._alone.coefficients[0])
        """The share of a step that goes on in the next one."""

    def likelihood(self, values: np.ndarray, stop: int) -> np.ndarray:
        """Of the steps from the period up to row `stop`, for each log value that it might have."""
        row = self._row
        first, stop = max(row - _LAGS - 1, 0), min(stop, row + _LAGS + 2, len(self._logs))
        paths = np.tile(self._logs[first:stop], (len(values), 1))
        paths[:, row - first] = values
        all_steps = np.diff(paths, prepend=np.nan)
        steps, own = all_steps[:, row - first :], _with_lags(all_steps)[:, row - first :, 1:]
        outbreak = (steps > 0) * np.exp(-np.abs(steps) / _OUTBREAK_SIZE) / _OUTBREAK_SIZE
        trend = _student(steps - own.mean(axis=-1), self._alone.scale)
        in_trend = _TRENDS * (own.prod(axis=-1) > 0)
        density = (1 - in_trend) * self._alone.density(own, steps) + in_trend * trend
        density += _OUTBREAKS * outbreak
        if self._informed:
            others = np.tile(self._from_sources[row:stop], (len(values), 1, 1))
            informed = self._informed.density(np.dstack([own, others]), steps)
            density = _SOURCE_FAILS * density + (1 - _SOURCE_FAILS) * informed
        # Nothing is known of what happened in a gap, so any step across one is as likely.
        return np.nanprod(density, axis=1)


def _with_lags(steps: np.ndarray) -> np.ndarray:
    """Each step and those before it, along a new last axis. A missing one counts as no change."""
    padded = np.concatenate([np.zeros((*steps.shape[:-1], _LAGS)), np.nan_to_num(steps)], axis=-1)
    return np.lib.stride_tricks.sliding_window_view(padded, _LAGS + 1, axis=-1)[..., ::-1]
