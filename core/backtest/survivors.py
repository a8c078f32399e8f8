"""The two steps of a run that differ when a dataset's values are still in their files."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.backtest.experiment import Experiment
from core.backtest.folds import Fold
from core.backtest.known import Archive
from core.selectors.background import background_columns
from core.selectors.correlation import correlations
from core.selectors.hybrid import Topic
from core.selectors.screening.values import ChunkedValues
from core.support.progress import Monitor


def screen(archive: Archive, folds: Sequence[Fold], guarded: bool, monitor: Monitor) -> np.ndarray:
    """Every query's correlation with the truth in each fold's training periods."""
    dataset = archive.dataset
    targets = np.array([archive.on(fold.rows[0]).only(fold.training) for fold in folds])
    if isinstance(dataset.values, ChunkedValues):
        return dataset.values.correlations(targets, guarded, monitor)
    return correlations(dataset.values, targets, guarded, monitor)


def hold_survivors(experiment: Experiment, monitor: Monitor) -> None:
    """Read what every fold will ask for, with and without the concept, in a single pass."""
    dataset, folds = experiment.dataset, range(len(experiment.schedule.folds))
    if isinstance(dataset.values, ChunkedValues):
        unfiltered = replace(experiment, topic=Topic.everything(len(dataset.names)))
        fitted = [each.fitted_columns(fold) for each in (experiment, unfiltered) for fold in folds]
        dataset.values.hold([background_columns(dataset), *fitted], monitor)
