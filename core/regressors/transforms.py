"""Changes of scale that several models share. Each is learned from training values alone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

ROOT_SHIFT, LOG_SHIFT = 0.05, 0.15
"""Shares of the mean that are added first, so that the noise near zero is not magnified."""
_SHIFT_CASES = 3
"""Cases that are added before a log, so that among zeros a case or two is no outlier."""
_RECENT_FIGURES = 156


@dataclass(frozen=True, eq=False)
class Standard:
    """Zero mean and unit variance, by column. A constant column is only centred."""

    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        mean, scale = values.mean(axis=0), values.std(axis=0)
        return cls(mean, np.where(scale > 1e-12 * np.abs(mean), scale, 1.0))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        centred = values - self.mean
        centred /= self.scale
        return centred

    def undo(self, values: np.ndarray) -> np.ndarray:
        return values * self.scale + self.mean


@dataclass(frozen=True)
class Logit:
    """The logit of a rate: a percentage if it stays under 100, else a share of a larger unit."""

    unit: float
    offset: float
    """Keeps zeros finite: half the smallest positive value. Negative values move up further."""

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        lowest, positive = values.min(), values[values > 0]
        offset = 0.0
        if lowest < 0:
            offset = values.std() - lowest
        elif lowest == 0:
            offset = positive.min() / 2 if positive.size else 1.0
        unit = max(100.0, 10 ** np.ceil(np.log10(2 * (values.max() + offset))))
        return cls(float(unit), float(offset))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        share = np.clip((values + self.offset) / self.unit, 1e-9, 1 - 1e-9)
        return np.log(share / (1 - share))

    def undo(self, values: np.ndarray) -> np.ndarray:
        return self.unit * (1 + np.tanh(values / 2)) / 2 - self.offset


@dataclass(frozen=True, eq=False)
class Root:
    """A square root, which evens out the errors of rates and counts. Negative values move up."""

    shift: float

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        zero = min(values.min(), 0.0)
        return cls(float(ROOT_SHIFT * (values.mean() - zero) - zero))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.sqrt(values + self.shift)

    def undo(self, values: np.ndarray) -> np.ndarray:
        return np.maximum(values, 0) ** 2 - self.shift


@dataclass(frozen=True, eq=False)
class Log:
    """A shifted logarithm: the scale on which figures are compared as ratios, finite at zero."""

    zero: float
    """The least that a figure can be: 0, or the lowest value of a standardised series."""
    offset: float

    @classmethod
    def of(cls, values: np.ndarray, share: float = LOG_SHIFT) -> Self:
        """The offset is `share` of the mean, and a few cases. NaN is passed over."""
        values = values[np.isfinite(values)]
        zero = float(values.min(initial=0))
        mean = float((values - zero).sum()) / max(len(values), 1)
        return cls(zero, share * mean + _SHIFT_CASES * one_case(values) or 1.0)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(values - self.zero, 0) + self.offset)

    def undo(self, logs: np.ndarray) -> np.ndarray:
        values = np.exp(logs) - self.offset + self.zero
        return values if self.zero < 0 else np.maximum(values, 0)


def one_case(figures: np.ndarray) -> float:
    """What one case adds to a figure: 1 to a count, and to a rate its least step up from zero.

    Where cases are that few, a rate falls to zero a third as often as it stands at that step, or
    more. Zeros that are old, or much rarer, are gaps in the reporting and show nothing.
    """
    if not (figures % 1).any():
        return 1.0
    recent = figures[-_RECENT_FIGURES:]
    if recent.min() != 0 or not recent.any():
        return 0.0
    least = recent[recent > 0].min()
    falls = np.count_nonzero((recent[1:] == 0) & (recent[:-1] > 0))
    single_cases = np.count_nonzero((recent > 0) & (recent < 1.5 * least))
    return float(least * min(3 * falls / single_cases, 1) ** 2)


def resolution(figures: np.ndarray) -> float:
    """The least by which two figures differ: 1 for counts, or a rate's last digit."""
    gaps = np.diff(np.unique(figures[np.isfinite(figures)]))
    return float(gaps.min()) if len(gaps) else 1.0


def share_out(
    parts: np.ndarray, base: float, undo: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Rescale parts that add up on a transformed scale, so that they add up in the truth's units.

    The result sums to `undo(base + parts.sum()) - undo(base)`.
    """
    step = parts.sum() or 1e-6 * np.abs(parts).sum() or 1.0
    before, after = undo(np.array([base, base + step]))
    return parts * (after - before) / step
