"""Why each query was kept or dropped."""

from enum import IntEnum

import numpy as np

from core.backtest.results import Result, Season
from core.concepts.ranking import Ranking
from core.selectors.hybrid import Topic


class Fate(IntEnum):
    KEPT = 0
    FORCED_IN = 1
    UNCORRELATED = 2
    UNUSABLE = 3
    OFF_TOPIC = 4
    NO_VECTOR = 5
    FORCED_OUT = 6

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


def fates(ranking: Ranking, r: np.ndarray | None, min_r: float | str) -> np.ndarray:
    """Each query's `Fate`. Without correlations, only the concept decides."""
    fate = np.where(ranking.on_topic, Fate.KEPT, Fate.OFF_TOPIC)
    fate[~ranking.on_topic & np.isnan(ranking.scores)] = Fate.NO_VECTOR
    passed = ranking.on_topic
    if r is not None:
        passed = np.zeros_like(passed)
        passed[Topic.of(ranking).select(r, "off" if isinstance(min_r, str) else min_r)] = True
        fate[ranking.on_topic & ~passed] = Fate.UNCORRELATED
        fate[ranking.on_topic & np.isnan(r)] = Fate.UNUSABLE
    fate[passed & ranking.forced_in] = Fate.FORCED_IN
    fate[ranking.forced_out] = Fate.FORCED_OUT
    return fate


def weights_of(result: Result, season: Season) -> np.ndarray:
    """Every query's weight in a season; NaN for one that was no candidate."""
    weights = np.full(len(result.dataset.names), np.nan)
    weights[season.selection.columns] = season.selection.weights
    return weights


def reason(result: Result, season: Season, column: int) -> str:
    """One or two sentences on what became of a query in a season."""
    ranking, min_r = result.ranking, result.study.min_r
    fate = Fate(fates(ranking, season.correlations, min_r)[column])
    side = "above" if ranking.on_topic[column] else "not above"
    score = (
        f"its score {ranking.scores[column]:.3f} is {side} the cut-off "
        f"{ranking.cutoff:.3f} ({ranking.rule})"
        if np.isfinite(ranking.cutoff)
        else "the concept filter is off"
    )
    side = "not above" if fate == Fate.UNCORRELATED else "above"
    correlation = (
        "the correlation filter is off"
        if isinstance(min_r, str)
        else f"its training correlation {season.correlations[column]:.2f} is {side} {min_r:g}"
    )
    why = {
        Fate.KEPT: f"Kept: {score}, and {correlation}.",
        Fate.FORCED_IN: "Kept: it is forced in, past both filters.",
        Fate.UNCORRELATED: f"Dropped: {score}, but {correlation}.",
        Fate.UNUSABLE: "Dropped: it is constant or nearly empty in the training periods.",
        Fate.OFF_TOPIC: f"Dropped: {score}.",
        Fate.NO_VECTOR: "Dropped: none of its words has a vector, so it has no score.",
        Fate.FORCED_OUT: "Dropped: it is forced out.",
    }[fate]
    removed = next((each for each in season.filtered if each.column == column), None)
    if removed:
        return (
            f"{why} Without the concept it would weigh {removed.weight:+.3g}, which is "
            f"{removed.percent:.0f}% of the largest weight of that sign."
        )
    if fate <= Fate.FORCED_IN and not np.nan_to_num(weights_of(result, season)[column]):
        return f"{why} The model gave it no weight."
    return why
