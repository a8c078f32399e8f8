"""What a signal's newest values add to a forecast: where it disagrees with the target."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from core.outlook.corrections import LEARNED_STEPS, Examples, Guesses, by_distance
from core.outlook.observations import fading_sum, lagged, last_known_rows, ratio
from core.outlook.predictors import Predictors, Tasks, scaled
from core.outlook.prior import Prior

_MOST_STALE = 3
"""Periods. A signal whose newest value is older says nothing of the present."""
_GAP_HALF_LIVES = 2, 8
"""In periods: the memories of the ratio that puts a signal in the target's units."""
_PENALTY = 5.0
_USUAL_BY_GAP, _USUAL_BY_FORECAST = [0.35, 0, 0.15, 0, 0, 0, 0, 0.1, 0, 0], (0.35, 0.8)
"""What the regression is shrunk toward, since a short target has few errors to learn from: to close
part of the newest gaps, and to go part of the way to the signal's own forecast. It goes further if
the signal knows more, by being fresher or older."""
_SPAN = 4
"""The periods over which the changes of a signal and the target are compared."""


@dataclass(frozen=True, eq=False)
class SignalFit:
    lead: int
    """How many periods the signal runs past the forecasts' origin. It is read so in training."""
    coefficients: np.ndarray

    @classmethod
    def of(
        cls, prior: Prior, examples: Examples, signal: Predictors, nowcast: int
    ) -> tuple[Self, np.ndarray]:
        """With its out-of-fold corrections of the examples."""
        guesses, edges = examples.guesses, examples.fold_edges
        theirs, ours = (last_known_rows(each.known)[-1] for each in (signal, guesses.predictors))
        lead = np.median((theirs - ours - nowcast)[theirs >= 0])
        lead = int(np.clip(lead, -_MOST_STALE, LEARNED_STEPS[-1]))
        own, news = _terms(prior, guesses, signal, lead)
        both = np.hstack([own, news])
        advantage = 1 if lead > 0 else 1 - guesses.predictors.history / signal.history
        usual = np.append(_USUAL_BY_GAP, np.interp(advantage, [0, 1], _USUAL_BY_FORECAST))
        usual = np.pad(usual, (own.shape[1], news.shape[1] - len(usual)))
        rows = usual + examples.ridge(both, examples.errors - both @ usual, _PENALTY, edges)
        # The same regression without the signal is taken off, so that only its own news is left.
        rows[:, : own.shape[1]] -= examples.ridge(own, examples.errors, _PENALTY, edges)
        return cls(lead, rows[-1]), examples.out_of_fold(both, rows)

    def correction(self, prior: Prior, guesses: Guesses, signal: Predictors) -> np.ndarray:
        return np.hstack(_terms(prior, guesses, signal, self.lead)) @ self.coefficients


def relevance(signal: Predictors, target: Predictors) -> float:
    """The chance that a signal moves with the target, or a little before it.

    It is the posterior from even odds, by the Bayesian information criterion.
    """
    ours, log_odds = target.movement[f"change {_SPAN}"], []
    for lead in (0, _SPAN // 2, _SPAN):
        theirs = lagged(signal.movement[f"change {_SPAN}"], lead)
        weights = target.known * lagged(signal.known, lead) * target.worth[:, None] / _SPAN
        cross, *squares = (np.sum(weights * each) for each in (ours * theirs, ours**2, theirs**2))
        explained, count = ratio(cross**2, np.prod(squares)).clip(max=0.99), weights.sum()
        log_odds.append(-count * np.log1p(-explained) / 2 - np.log1p(count))
    return float(expit(max(log_odds)))


def _terms(
    prior: Prior, guesses: Guesses, signal: Predictors, lead: int
) -> tuple[np.ndarray, np.ndarray]:
    """The target's own movement, and the signal's gaps from it, by region and over all of them.

    Both are zero where the signal is stale in every region.
    """
    own, tasks = guesses.predictors, guesses.tasks
    shared, gaps = own.known & signal.known, []
    for half_life in _GAP_HALF_LIVES:
        exchange = ratio(*(fading_sum(each.figures * shared, half_life) for each in (own, signal)))
        level = scaled(signal.figures * exchange, own.peak)
        gaps.append(level - own.level)
    for lag in (1, 2, 4):
        change = level - scaled(lagged(signal.figures, lag) * exchange, own.peak)
        gaps.append(change - own.movement[f"change {lag}"])

    def at_newest(values: list[np.ndarray], known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = last_known_rows(known)[np.maximum(tasks.rows + min(lead, 0), 0), tasks.regions]
        is_fresh = (rows >= np.maximum(tasks.rows - _MOST_STALE, 0))[:, None]
        return np.column_stack([each[rows, tasks.regions] for each in values]) * is_fresh, is_fresh

    anywhere = np.broadcast_to(shared.any(axis=1, keepdims=True), shared.shape)
    local, _ = at_newest(gaps, shared)
    overall, is_any = at_newest([own.mean(gap * shared) for gap in gaps], anywhere)

    # The prior's forecast of the signal brings in its earlier seasons and its later periods.
    wanted = tasks.rows + tasks.steps
    newest = np.clip(tasks.rows + lead, tasks.rows, np.minimum(wanted, len(shared) - 1))
    rest = Tasks(newest, tasks.regions, np.maximum(wanted - newest, 1))
    onward = Guesses.of(prior, signal, rest).median * (newest < wanted)
    later = signal.figures_after(rest, onward[:, None])[:, 0] * exchange[tasks.origins]
    change = scaled(later, own.peak[tasks.origins]) - level[tasks.origins]
    is_read = shared[tasks.origins] & signal.known[rest.origins]
    forecast = (change - guesses.median * tasks.reach) * is_read

    news = np.column_stack([local, overall, forecast]) / tasks.reach[:, None]
    movement = np.column_stack([guesses.distances, guesses.median]) * is_any
    return by_distance(movement, tasks), by_distance(news, tasks)
