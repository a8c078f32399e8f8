"""Correcting a fit's estimates by measured signals, such as emergency visits or wastewater.

Each signal gets a small regression on the out-of-fold errors that are left, in the periods that
it covers. So it may start late or have gaps, and where it has no value the estimate is as it
would be without it. The regression is averaged over three hypotheses by their evidence: that the
signal says nothing, a little, or much. So a useless one costs next to nothing.
"""

from dataclasses import replace

import numpy as np

from core.regressors.base import Fit, History, news_effect
from core.regressors.fusion_features import Past, row_weights, softened
from core.regressors.parts import Parts, parts_of

_PENALTIES, _PRIOR = (np.inf, 20.0, 2.0), np.array([0.5, 0.25, 0.25])
"""The ridge penalty under each hypothesis, for inputs of unit size, and its prior chance."""
_OFFSET = 0.2
"""In means: what is added to the truth, and to a signal, before its log."""
_LEAST_PERIODS = 4


def with_signals(fit: Fit, history: History, rows: np.ndarray) -> Fit:
    """Forward selection: the signal with the most evidence goes first, and so on with the rest."""
    left = [
        name
        for name, values in history.signals.items()
        if np.isfinite(values[rows]).sum() > _LEAST_PERIODS
    ]
    while left:
        corrections = [SignalCorrection(fit, history, rows, name) for name in left]
        fit = best = max(corrections, key=lambda each: each.evidence)
        left.remove(best.name)
    return fit


class SignalCorrection:
    """A `Fit` that is another one, moved by one signal."""

    def __init__(self, base: Fit, history: History, rows: np.ndarray, name: str) -> None:
        self.name, self._base = name, base
        truth, signal = history.truth[rows], history.signals[name][rows]
        covered = np.isfinite(signal)
        self._truth_zero, self._signal_zero = min(truth.min(), 0), min(signal[covered].min(), 0)
        truth, signal = truth - self._truth_zero, signal - self._signal_zero
        self._offset = _OFFSET * truth.mean() or 1.0
        # In the truth's units, the signal's logs and the truth's can be compared.
        self._to_truth = truth[covered].mean() / (signal[covered].mean() or 1)

        unmoved = self._logs(base.held_out)
        x = self._inputs(history, rows, unmoved)
        used = np.isfinite(x).all(axis=1)
        # Errors at high rates count more. The weights sum to the effective number of periods.
        weights = row_weights(history, rows, rows[-1]) * np.exp(unmoved / 2)
        x, weights = x[used], weights[used]
        weights *= weights.sum() / (weights @ weights or 1)
        self._scale = np.sqrt(weights @ x**2 / (weights.sum() or 1)) + 1e-9
        errors = (self._logs(history.truth[rows]) - unmoved)[used]
        self._coefficients, moves, self.evidence = _averaged_ridge(
            softened(x / self._scale), errors, weights
        )
        self.held_out = base.held_out.copy()
        self.held_out[used] = self._rates(unmoved[used] + moves)

    @property
    def weights(self) -> np.ndarray:
        return self._base.weights

    @property
    def warnings(self) -> tuple[str, ...]:
        return self._base.warnings

    def predict(self, history: History, rows: np.ndarray) -> np.ndarray:
        estimates = self._base.predict(history, rows)
        unmoved = self._logs(estimates)
        moves = softened(self._inputs(history, rows, unmoved) / self._scale) @ self._coefficients
        return np.where(np.isnan(moves), estimates, self._rates(unmoved + moves))

    def contributions(self, history: History, row: int) -> np.ndarray:
        return self._base.contributions(history, row)

    def news_effect(self, history: History, rows: np.ndarray) -> np.ndarray:
        return news_effect(self._base, history, rows)

    def parts(self, history: History, row: int) -> Parts:
        parts = parts_of(self._base, history, row)
        added = float(self.predict(history, np.array([row]))[0]) - parts.total
        return replace(parts, signals=parts.signals | {self.name: added})

    def _inputs(self, history: History, rows: np.ndarray, estimates: np.ndarray) -> np.ndarray:
        """A row of NaN where the signal has no value, in that period or at the last figure."""
        values = (history.signals[self.name] - self._signal_zero) * self._to_truth
        signal, truth = self._logs(values + self._truth_zero), self._logs(history.truth)
        past = Past(replace(history, truth=truth + signal), rows)
        if not np.isfinite(truth + signal).any():
            return np.full((len(rows), 4), np.nan)
        gap = signal - truth
        gap -= gap[np.isfinite(gap)][0]
        step = signal[rows] - past.last(signal)
        inputs = np.column_stack(
            [
                step,
                step - (estimates - past.last(truth)),
                past.last(signal) - past.last(signal, 1),
                past.last(gap) - past.recent(gap),
            ]
        )
        is_anchored = past.newest_rows == Past(history, rows).newest_rows
        is_anchored &= past.newest_rows > np.isfinite(gap).argmax()
        return np.where(is_anchored[:, None], inputs, np.nan)

    def _logs(self, rates: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(rates - self._truth_zero, 0) + self._offset)

    def _rates(self, logs: np.ndarray) -> np.ndarray:
        return np.exp(logs) - self._offset + self._truth_zero


def _averaged_ridge(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Bayesian model averaging over the penalties, in a weighted regression through the origin.

    It gives the coefficients, each row's leave-one-out estimate, and the highest log evidence.
    """
    gram, products, total = (x.T * weights) @ x, (weights * y) @ x, weights @ y**2 + 1e-12
    values, vectors = np.linalg.eigh(gram)
    coefficients, held_out, evidence = [], [], []
    for penalty in _PENALTIES:
        inverse = vectors / (values + penalty) @ vectors.T
        found, leverage = inverse @ products, weights * np.einsum("ij,jk,ik->i", x, inverse, x)
        coefficients.append(found)
        held_out.append((x @ found - leverage * y) / (1 - leverage))
        misfit = weights.sum() * np.log(1 - products @ found / total)
        evidence.append(-(np.log1p(values / penalty).sum() + misfit) / 2)
    chances = _PRIOR * np.exp(np.array(evidence) - max(evidence))
    chances /= chances.sum()
    return chances @ coefficients, chances @ held_out, float(max(evidence))
