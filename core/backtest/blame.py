"""Whether one period's error is the doing of a few queries, or of them all."""

import numpy as np

from core.backtest.fitting import FittedFold
from core.data.notes import listing

_RECENT_YEARS = 3
_TOGETHER = 2 / 3
"""The share of the queries that must be off in the same way for it to be all of them."""
_FEW = 3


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
