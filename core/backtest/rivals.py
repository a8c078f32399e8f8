"""The baselines that must be fitted: the run without its concept, and without each source."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core.backtest.experiment import Experiment
from core.backtest.results import Backtest, Selection
from core.selectors.hybrid import Topic
from core.support.cache import Entry, cached

_LEAST_REMEMBERED = 5000
"""Queries. With fewer, a baseline is fitted in a moment."""


class FittedRival(NamedTuple):
    estimate: np.ndarray
    selections: dict[str, Selection]


def rival_names(experiment: Experiment) -> list[str]:
    model, dataset = experiment.model, experiment.dataset
    names = ["correlation_only"] if dataset.names and not experiment.plan.is_nowcast else []
    if model.uses_truth and len(experiment.columns(-1)):
        names.append("without_queries")
    signals = (each.names[0] for each in dataset.signals if model.uses_signals)
    return names + [f"without_{name}" for name in signals if name not in experiment.study.exclude]


def without_source(experiment: Experiment, rival: str) -> Experiment:
    """An ablation: the same experiment with no queries, or without one signal."""
    source, study = rival.removeprefix("without_"), experiment.study
    if source != "queries":
        return replace(experiment, study=study.changed(exclude=(*study.exclude, source)))
    nothing = np.zeros(len(experiment.dataset.names), dtype=bool)
    return experiment.on(Topic(nothing, nothing))


def fitted_rival(experiment: Experiment, key: Hashable, run: Callable[[], Backtest]) -> FittedRival:
    """A large set's is kept on disk for later concepts, by a `key` that identifies its backtest."""

    def build() -> Entry:
        found = run()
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
