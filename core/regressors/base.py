"""The small interface that every model is behind."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol, runtime_checkable

import numpy as np

from core.regressors import Refit

MIN_TRAINING = 24
"""The periods that a fit needs, unless its model says otherwise."""


@dataclass(frozen=True, eq=False)
class History:
    """All that a model may see: consecutive periods, oldest first."""

    ends: np.ndarray
    """Each period's last day, as datetime64[D]."""
    per_year: float
    queries: np.ndarray
    """(periods, selected queries) in their own units: float64, guarded, with gaps filled."""
    truth: np.ndarray
    """NaN where there is no figure, or where it is not yet known."""
    names: tuple[str, ...]
    delay: int = 1
    """The estimate for period t may use the truth up to t - delay, and queries up to t."""
    penalty_choice: Literal["years", "subset"] = "years"
    background: np.ndarray | None = None
    """A sample of all the queries, selected or not, raw and with gaps: the traffic they share."""
    relevance: np.ndarray | None = None
    """For fitting: how much the concept says each query should count, from 0 to 1."""
    worried: np.ndarray | None = None
    """With it: 0 for a query that the ill would type, up to 1 for one that news would prompt."""
    news: np.ndarray | None = None
    """For estimating: rows after the training ones, whose figures a fit may go on learning from."""
    today: int | None = None
    """The period in which the estimates are made, if each is not made in its own."""
    signals: dict[str, np.ndarray] = field(default_factory=dict)
    """By name, with NaN for none. One that comes late is moved on by its delay."""

    def until(self, stop: int) -> "History":
        """The first `stop` periods."""
        return replace(
            self,
            ends=self.ends[:stop],
            queries=self.queries[:stop],
            truth=self.truth[:stop],
            news=None,
            signals={name: values[:stop] for name, values in self.signals.items()},
            background=None if self.background is None else self.background[:stop],
        )


class Fit(Protocol):
    """A fitted model. The history that its methods get continues the one it was fitted on."""

    @property
    def weights(self) -> np.ndarray:
        """Each query's effect per training standard deviation; zero for an unused query."""

    @property
    def held_out(self) -> np.ndarray:
        """An estimate of each training row made without it (NaN for none), to start intervals."""

    @property
    def warnings(self) -> tuple[str, ...]:
        """What went wrong and how it was handled, such as a fit that did not converge."""

    def predict(self, history: History, rows: np.ndarray) -> np.ndarray:
        """Estimates in the truth's units. None may depend on anything later than its own row."""

    def contributions(self, history: History, row: int) -> np.ndarray:
        """What each query adds to one estimate, in the truth's units."""


@runtime_checkable
class DiscountsNews(Protocol):
    """A fit whose estimates are held down in a media scare."""

    def news_effect(self, history: History, rows: np.ndarray) -> np.ndarray:
        """The share that was taken off each estimate."""


def news_effect(fit: Fit, history: History, rows: np.ndarray) -> np.ndarray:
    return fit.news_effect(history, rows) if isinstance(fit, DiscountsNews) else np.zeros(len(rows))


@dataclass(frozen=True)
class Model:
    """A way to fit, and its defaults."""

    summary: str
    fit: Callable[[History, np.ndarray], Fit]
    """Takes the history up to the last training row, and the training rows (all with a truth)."""
    min_r: float | Literal["off"] = 0.3
    refit: Refit = "season"
    window_years: float | None = None
    least_training: int = MIN_TRAINING
    most_queries: int | None = None
    """Of more candidates than this, a fit gets those forced in and the most correlated."""
    uses_queries: bool = True
    uses_truth: bool = False
    """Whether an estimate reads recent official figures."""
    uses_signals: bool = False
    weighs_relevance: bool = False
    """Whether it is also handed the queries that are not on topic, to count for little."""
    fills_in: bool = False
    """Whether it also weighs the figures that are still being revised, and estimates those."""
    learns_between_fits: bool = False
    """Whether its estimates take in `History.news`."""
    learns_from_regions: bool = False
    """Whether, in a study of several regions, its estimates are corrected by the others'."""

    def threshold(self, min_r: float | Literal["auto", "off"]) -> float | Literal["off"]:
        """The correlation threshold in force: the one chosen, or this model's own."""
        return self.min_r if min_r == "auto" else min_r
