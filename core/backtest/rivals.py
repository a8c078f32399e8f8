"""What a run needs of a baseline's backtest. A large set's is kept on disk, for later concepts."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from core.backtest.experiment import Experiment
from core.backtest.results import Selection
from core.backtest.trace import Trace
from core.support.cache import Entry, cached

_LEAST_REMEMBERED = 5000
"""Queries. With fewer, a baseline is fitted in a moment."""


class FittedRival(NamedTuple):
    estimate: np.ndarray
    selections: dict[str, Selection]


def fitted_rival(experiment: Experiment, key: Hashable, trace: Callable[[], Trace]) -> FittedRival:
    """`key` is equal for experiments that give the same backtest."""

    def build() -> Entry:
        found = trace()
        arrays = {"estimate": found.estimate}
        for at, each in enumerate(found.selections.values()):
            arrays |= {f"columns{at}": each.columns, f"weights{at}": each.weights}
        return Entry(arrays, list(found.selections))

    # A region's estimates also rest on the other regions' files.
    is_kept = len(experiment.dataset.names) >= _LEAST_REMEMBERED and not experiment.study.regions
    entry = cached("rival", repr((key, experiment.dataset.readings)), build) if is_kept else build()
    selections = {
        season: Selection(entry.arrays[f"columns{at}"], entry.arrays[f"weights{at}"])
        for at, season in enumerate(entry.facts)
    }
    return FittedRival(entry.arrays["estimate"], selections)
