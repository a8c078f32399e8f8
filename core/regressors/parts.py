"""What each source contributes to one estimate."""

from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np

from core.regressors.base import Fit, History

_NEGLIGIBLE = 0.02
"""A source that moves the estimate by less than this share of it points neither way."""


@dataclass(frozen=True)
class Parts:
    """In the truth's units. They sum to the estimate, and each is added to those before it."""

    last_figure: float
    trend: float = 0.0
    calendar: float = 0.0
    queries: float = 0.0
    signals: dict[str, float] = field(default_factory=dict)

    @property
    def total(self) -> float:
        own = self.last_figure + self.trend + self.calendar
        return own + self.queries + sum(self.signals.values())

    @property
    def agreement(self) -> str:
        """One sentence on whether the sources move the estimate the same way."""
        moves = {"past figures": self.trend + self.calendar, "searches": self.queries}
        moves |= self.signals
        least = _NEGLIGIBLE * abs(self.total)
        up = ", ".join(name for name, move in moves.items() if move > least)
        down = ", ".join(name for name, move in moves.items() if move < -least)
        if up and down:
            return f"The sources disagree. Pulling it up: {up}. Pulling it down: {down}."
        if up or down:
            return f"No source disagrees. Pulling it {'up' if up else 'down'}: {up or down}."
        return "No source moves the estimate far from the last figure."


@runtime_checkable
class _HasParts(Protocol):
    def parts(self, history: History, row: int) -> Parts: ...


def parts_of(fit: Fit, history: History, row: int) -> Parts:
    """A fit that cannot say more credits the whole change to its queries, or else to the trend."""
    if isinstance(fit, _HasParts):
        return fit.parts(history, row)
    estimate = float(fit.predict(history, np.array([row]))[0])
    figures = history.truth[: row - history.delay + 1]
    last = float(figures[np.isfinite(figures)][-1])
    if history.names:
        return Parts(last, queries=estimate - last)
    return Parts(last, trend=estimate - last)
