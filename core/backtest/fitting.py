"""One fit, from its candidate queries to its estimates. Every way in goes through here."""

from dataclasses import dataclass, replace

import numpy as np

from core.backtest.folds import Fold
from core.backtest.known import Archive, GuardAction, Known
from core.data.table import Dataset
from core.regressors import model_named
from core.regressors.base import Fit, History, Model
from core.regressors.baselines import SEASONAL_AVERAGE
from core.selectors.guard import shared_training
from core.study.settings import Study

_PRESELECTOR = "paper-elastic-net"


@dataclass(frozen=True, eq=False)
class FittedFold:
    fold: Fold
    model: Model
    columns: np.ndarray
    study: Study
    fit: Fit
    warnings: tuple[str, ...]
    known: Known
    history: History
    """With `known` and `guard_actions`: as things stood on one day."""
    guard_actions: list[GuardAction]

    def on(self, known: Known) -> "FittedFold":
        """The same fit, used on another day."""
        history, actions = _history(known, self.fold, self.model, self.columns, self.study)
        return replace(self, known=known, history=history, guard_actions=actions)

    def estimates(self, rows: np.ndarray) -> np.ndarray:
        return np.maximum(self.fit.predict(self.history, rows), self.known.floor)

    def spread_out(self, values: np.ndarray) -> np.ndarray:
        """One value for each of the fit's queries, as one for each of the dataset's."""
        result = np.zeros(len(self.known.dataset.names))
        result[self.columns] = values
        return result


def strongest(columns: np.ndarray, strength: np.ndarray, model: Model) -> np.ndarray:
    """The candidates, cut down to as many as the model takes. `strength` is for every query."""
    most = model.most_queries
    if most is None or len(columns) <= most:
        return columns
    return np.sort(columns[np.argpartition(strength[columns], -most)[-most:]])


def fit_fold(
    archive: Archive, fold: Fold, model: Model, columns: np.ndarray, study: Study
) -> FittedFold:
    if study.preselect and len(columns):
        weights = _fit(archive, fold, model_named(_PRESELECTOR), columns, study).fit.weights
        columns = columns[weights != 0]
    if len(columns) or not model.uses_queries:
        return _fit(archive, fold, model, columns, study)
    stand_in = model if model.uses_truth else SEASONAL_AVERAGE
    basis = "from past figures alone" if model.uses_truth else "the seasonal average"
    warning = f"No query passed the filters in {fold.season}, so its estimates are {basis}."
    return replace(_fit(archive, fold, stand_in, columns, study), warnings=(warning,))


def fit_whole(dataset: Dataset, model: Model, columns: np.ndarray, study: Study) -> FittedFold:
    """One fit on every figure that the dataset has."""
    training, end = np.flatnonzero(np.isfinite(dataset.truth)), len(dataset.ends)
    fold = Fold("", range(end - 1, end), training)
    return _fit(Archive(dataset, delay=0), fold, model, columns, study)


def _fit(
    archive: Archive, fold: Fold, model: Model, columns: np.ndarray, study: Study
) -> FittedFold:
    known = archive.on(fold.rows[-1])
    fold = replace(fold, training=shared_training(known.queries(columns), fold.training))
    history, actions = _history(known, fold, model, columns, study)
    fit = model.fit(history.until(fold.training[-1] + 1), fold.training)
    return FittedFold(fold, model, columns, study, fit, fit.warnings, known, history, actions)


def _history(
    known: Known, fold: Fold, model: Model, columns: np.ndarray, study: Study
) -> tuple[History, list[GuardAction]]:
    history, actions = known.history(columns, fold.training, fold.delay, model.uses_truth, study)
    return history, [action for action in actions if action.row in fold.rows]
