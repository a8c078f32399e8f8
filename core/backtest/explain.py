"""Why each query was kept or dropped, what an edit changed, and which queries caused an error."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from core.backtest.fitting import FittedFold
from core.backtest.results import Result, TestedSeason
from core.concepts.ranking import Ground, Ranking, reasons
from core.data.notes import listing
from core.selectors.hybrid import Topic

_NAMED = 3
_RECENT_YEARS = 3
_TOGETHER = 2 / 3
"""The share of the queries that must be off in the same way for it to be all of them."""
_FEW = 3


class Fate(IntEnum):
    """Those up to `FORCED_IN` reach the model."""

    KEPT = 0
    RESCUED = 1
    FORCED_IN = 2
    UNCORRELATED = 3
    UNUSABLE = 4
    OFF_TOPIC = 5
    NO_VECTOR = 6
    NEGATIVE = 7
    FORCED_OUT = 8

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


_BY_GROUND = {
    Ground.MOVES: Fate.RESCUED,
    Ground.FORCED_IN: Fate.FORCED_IN,
    Ground.UNRELATED: Fate.OFF_TOPIC,
    Ground.RELATED: Fate.OFF_TOPIC,
    Ground.OTHER_DISEASE: Fate.OFF_TOPIC,
    Ground.BELOW_CUTOFF: Fate.OFF_TOPIC,
    Ground.NO_VECTOR: Fate.NO_VECTOR,
    Ground.NEGATIVE: Fate.NEGATIVE,
    Ground.FORCED_OUT: Fate.FORCED_OUT,
}


def fates(ranking: Ranking, r: np.ndarray | None, min_r: float | str) -> np.ndarray:
    """Each query's `Fate`. Without correlations, only the concept decides."""
    fate = np.array([_BY_GROUND.get(ground, Fate.KEPT) for ground in Ground])[ranking.grounds]
    if r is not None:
        failed = ranking.on_topic.copy()
        failed[Topic.of(ranking).select(r, "off" if isinstance(min_r, str) else min_r)] = False
        fate[failed] = np.where(np.isnan(r[failed]), Fate.UNUSABLE, Fate.UNCORRELATED)
    return fate


def describe_turnover(
    names: Sequence[str], order: np.ndarray, before: np.ndarray, after: np.ndarray
) -> str:
    """Which queries an edit brought in and which it took out, each in the given order."""
    sides = {"in": after & ~before, "out": before & ~after}
    if not any(changed.any() for changed in sides.values()):
        return "No query came in or went out."
    parts = []
    for side, changed in sides.items():
        columns = order[changed[order]]
        shown = ", ".join(names[column] for column in columns[:_NAMED].tolist())
        rest = ", …" if len(columns) > _NAMED else ""
        parts.append(f"{len(columns):,} {side}: {shown}{rest}" if len(columns) else f"none {side}")
    return "; ".join(parts)


def weights_of(result: Result, season: TestedSeason) -> np.ndarray:
    """Every query's weight in a season; NaN for one that was no candidate."""
    weights = np.full(len(result.dataset.names), np.nan)
    weights[season.selection.columns] = season.selection.weights
    return weights


def reason(result: Result, season: TestedSeason, column: int) -> str:
    """A few sentences on what became of a query in a season."""
    ranking, min_r = result.rankings[season.name], result.study.min_r
    fate, r = Fate(fates(ranking, season.correlations, min_r)[column]), season.correlations[column]
    (ground,) = reasons(ranking, np.array([column]))
    if fate == Fate.UNUSABLE:
        ground += ", but it is constant or nearly empty in the training periods"
    elif fate == Fate.UNCORRELATED:
        ground += f", but its training correlation {r:.2f} is not above {min_r:g}"
    elif fate < Fate.FORCED_IN and not isinstance(min_r, str):
        ground += f", and its training correlation {r:.2f} is above {min_r:g}"
    parts = [f"{'Kept' if fate <= Fate.FORCED_IN else 'Dropped'}: {ground}."]
    if removed := next((each for each in season.filtered if each.column == column), None):
        parts.append(
            f"Without the concept it would weigh {removed.weight:+.3g}, which is "
            f"{removed.percent:.0f}% of the largest weight of that sign."
        )
    elif fate <= Fate.FORCED_IN and not np.nan_to_num(weights_of(result, season)[column]):
        parts.append("The model gave it no weight.")
    if fate > Fate.FORCED_IN and column in season.selection.columns:
        parts.append(f"It still counts a little: its relevance is {ranking.relevance[column]:.2f}.")
    return " ".join(parts)


def blame(fitted: FittedFold, row: int, truth: float) -> str:
    """A sentence for a user who is about to remove a query. `truth` is the final figure."""
    history, error = fitted.history, fitted.estimates(np.array([row]))[0] - truth
    if not len(fitted.columns):
        return ""
    training = fitted.fold.training
    recent = training[training > training[-1] - _RECENT_YEARS * history.per_year]
    # How far each query stood from where it usually does at such a rate, in the error's direction.
    rates = np.column_stack([np.ones(len(recent)), history.truth[recent]])
    usual = np.array([1, truth]) @ np.linalg.lstsq(rates, history.queries[recent], rcond=None)[0]
    spreads = history.queries[training].std(axis=0)
    off = np.sign(error) * (history.queries[row] - usual) / np.where(spreads > 0, spreads, np.inf)

    harm = np.maximum(off * fitted.fit.weights, 0)
    worst = np.argsort(-harm, kind="stable")[:_FEW]
    # A culprit is far further off than the others, so that those who replace it will do better.
    worst = worst[(harm[worst] >= harm[worst[0]] / 2) & (off[worst] > 3 * np.median(off))]
    miss = "overshoot" if error > 0 else "shortfall"
    if harm[worst].sum() > max(harm.sum(), abs(error)) / 2:
        return f"Most of this {miss} is from {listing(history.names[at] for at in worst)}."
    if (count := int((off > 0).sum())) >= max(_TOGETHER * len(off), 2):
        moved, level = ("rose", "high") if error > 0 else ("lagged", "low")
        return (
            f"The queries {moved} together: {count:,} of {len(off):,} were {level} for this rate. "
            "Removing one will do little."
        )
    return f"No one query is behind this {miss}."
