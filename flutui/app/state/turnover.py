"""Which queries an edit brought in and took out."""

from dataclasses import dataclass
from typing import Literal

from core.backtest.explain import describe_turnover
from core.backtest.results import Result
from core.selectors.correlation import correlated
from flutui.app.state.stages import Ranked


@dataclass(frozen=True, eq=False)
class Filters:
    ranked: Ranked
    min_r: float | Literal["off"]


class Turnover:
    def __init__(self) -> None:
        self._filters: dict[int, Filters] = {}
        """Before and after the latest edit, by the document's version."""

    def after(self, version: int, now: Filters, result: Result | None) -> str:
        """A typed word is one edit, however many rankings its letters made."""
        before = [(each, was) for each, was in self._filters.items() if each != version][-1:]
        self._filters, dataset = dict(before) | {version: now}, now.ranked.dataset
        if not before or (was := before[0][1]).ranked.dataset is not dataset:
            return ""
        old, new = (each.ranked.ranking.on_topic for each in (was, now))
        if was.min_r != now.min_r and result and result.dataset is dataset:
            r = result.seasons[-1].correlations
            old, new = old & correlated(r, was.min_r), new & correlated(r, now.min_r)
        return describe_turnover(dataset.names, now.ranked.ranking.order, old, new)
