"""The two steps of a run that differ when a dataset's values are still in their files."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from core.backtest.experiment import Experiment
from core.backtest.folds import Fold
from core.panel.archive import Archive
from core.selectors.background import background_columns
from core.selectors.correlation import correlations
from core.selectors.hybrid import Topic
from core.selectors.screening.values import ChunkedValues
from core.support.cache import Entry, array_digests, cached
from core.support.progress import Monitor

_LEAST_REMEMBERED = 5_000_000
"""Values. Fewer are correlated about as fast as the cache is read."""


def screen(
    archive: Archive, folds: Sequence[Fold], guarded: bool, monitor: Monitor
) -> dict[Hashable, np.ndarray]:
    """Every query's correlation with the truth in each fold's training periods, by its key."""
    values = archive.dataset.values
    distinct = {fold.training_key: fold for fold in folds}
    if not archive.dataset.names:
        return dict.fromkeys(distinct, np.zeros(0, np.float32))
    targets = np.array([archive.on(each.rows[0]).only(each.training) for each in distinct.values()])
    if isinstance(values, ChunkedValues):
        r = values.correlations(targets, guarded, monitor)
    elif archive.dataset.reports:
        everything = np.arange(values.shape[1])
        seen = (archive.on(each.rows[0]).queries(everything) for each in distinct.values())
        pairs = zip(seen, targets, strict=True)
        r = np.concatenate([correlations(then, target[None], guarded) for then, target in pairs])
    else:
        r = _remembered_correlations(values[:, :], targets, guarded, monitor)
    return dict(zip(distinct, r, strict=True))


def _remembered_correlations(
    values: np.ndarray, targets: np.ndarray, guarded: bool, monitor: Monitor
) -> np.ndarray:
    """No concept or model has a say in them, so a large set's serve later runs too."""

    def build() -> Entry:
        return Entry({"r": correlations(values, targets, guarded, monitor)})

    if values.size < _LEAST_REMEMBERED:
        return build().arrays["r"]
    return cached("correlations", [array_digests(values, targets), guarded], build).arrays["r"]


def hold_survivors(
    experiment: Experiment, monitor: Monitor, also: Iterable[np.ndarray] = ()
) -> None:
    """Read what every fold will ask for, with and without the concept, in a single pass."""
    dataset, folds = experiment.dataset, range(len(experiment.schedule.folds))
    if isinstance(dataset.values, ChunkedValues):
        unfiltered = experiment.on(Topic.everything(len(dataset.names)))
        fitted = [each.fitted_columns(fold) for each in (experiment, unfiltered) for fold in folds]
        dataset.values.hold([background_columns(dataset), *fitted, *also], monitor)
