"""One fit, from its candidate queries to its estimates. Every way in goes through here."""

from dataclasses import dataclass, field, replace

import numpy as np

from core.backtest.folds import Fold
from core.backtest.results import Selection
from core.data.table import Dataset
from core.panel.as_of import signal_delays
from core.panel.known import Known
from core.regressors import model_named
from core.regressors.base import Fit, History, Model
from core.regressors.baselines import SEASONAL_AVERAGE, shifted
from core.regressors.filling import fill_in
from core.selectors.guard import GuardAction, shared_training
from core.study.settings import Study

_PRESELECTOR = "paper-elastic-net"
# Figures go on changing a little long after they have filled in.
_LEAST_MULTIPLE = 0.6


@dataclass(frozen=True, eq=False)
class FittedFold:
    """A fit, and what it reads on one day."""

    fold: Fold
    model: Model
    columns: np.ndarray
    study: Study
    fit: Fit
    warnings: tuple[str, ...]
    known: Known
    history: History
    guard_actions: list[GuardAction]
    signal_delays: dict[str, int]
    """How late each signal was on the day of the fit. It is learned from, and read, that late."""
    filled: dict[int, float] = field(default_factory=dict)
    """The periods whose figure in `history` was filled in, each with its multiple of the error."""

    def on(self, known: Known) -> "FittedFold":
        """The same fit, used on a later day."""
        if known.values is not self.known.values and self.known.dataset is known.dataset:
            known = known.on_scale_of(self.known, self.fold.training)
        history, actions = _history(known, self.fold, self.model, self.columns, self.study)
        history = _with_signals(history, known, self.signal_delays)
        return replace(self, known=known, history=history, guard_actions=actions).filled_in()

    def filled_in(self) -> "FittedFold":
        """With the figures that are still being revised at their likely final values."""
        revisions, history, training = self.known.revisions, self.history, self.fold.training
        if not (revisions and self.model.fills_in):
            return replace(self, filled={})
        stepper = self.fit
        if history.delay > 1:
            one_ahead = self.known.training_history(replace(history, delay=1), training)
            stepper = self.model.fit(one_ahead, training)
        truth = history.truth.copy()
        truth[revisions.rows], doubts = fill_in(stepper, history, training, revisions)
        filled = dict(zip(revisions.rows.tolist(), doubts.tolist(), strict=True))
        return replace(self, history=replace(history, truth=truth), filled=filled)

    def estimates(self, rows: np.ndarray) -> np.ndarray:
        predicted = self.fit.predict(self.history, rows)
        is_filled = np.array([row in self.filled for row in rows.tolist()])
        return self.bounded(np.where(is_filled, self.history.truth[rows], predicted))

    def contributions(self, row: int) -> Selection:
        """What each query adds to one period's estimate. One that has no value adds nothing."""
        has_value = np.isfinite(self.known.queries(self.columns)[row])
        return Selection(self.columns, self.fit.contributions(self.history, row) * has_value)

    def bounded(self, estimates: np.ndarray) -> np.ndarray:
        return np.clip(estimates, self.known.floor, self.known.ceiling)

    def error_multiples(self, rows: np.ndarray) -> np.ndarray:
        """How many times the fit's usual error these periods' is expected to be."""
        # A later period starts from the newest figure, and so inherits its doubt.
        later = np.hypot(1, self.filled[max(self.filled)]) if self.filled else 1.0
        return np.array(
            [max(self.filled.get(row, later), _LEAST_MULTIPLE) for row in rows.tolist()]
        )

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
    known: Known,
    fold: Fold,
    model: Model,
    columns: np.ndarray,
    study: Study,
    relevance: np.ndarray | None = None,
    worried: np.ndarray | None = None,
) -> FittedFold:
    """`relevance` and `worried` are for every query."""
    if study.preselect and len(columns):
        weights = _fit(known, fold, model_named(_PRESELECTOR), columns, study).fit.weights
        columns = columns[weights != 0]
    if len(columns) or not (model.uses_queries and known.dataset.names):
        return _fit(known, fold, model, columns, study, relevance, worried)
    stand_in = model if model.uses_truth else SEASONAL_AVERAGE
    basis = "from past figures alone" if model.uses_truth else "the seasonal average"
    warning = f"No query passed the filters in {fold.season}, so its estimates are {basis}."
    return replace(_fit(known, fold, stand_in, columns, study), warnings=(warning,))


def fit_whole(dataset: Dataset, model: Model, columns: np.ndarray, study: Study) -> FittedFold:
    """One fit on every figure that the dataset has."""
    training, end = np.flatnonzero(np.isfinite(dataset.truth)), len(dataset.ends)
    fold = Fold("", range(end - 1, end), training)
    return _fit(Known.everything(dataset), fold, model, columns, study)


def _fit(
    known: Known,
    fold: Fold,
    model: Model,
    columns: np.ndarray,
    study: Study,
    relevance: np.ndarray | None = None,
    worried: np.ndarray | None = None,
) -> FittedFold:
    fold = replace(fold, training=shared_training(known.queries(columns), fold.training))
    history, actions = _history(known, fold, model, columns, study)
    if relevance is not None:
        history = replace(history, relevance=relevance[columns])
    if worried is not None:
        history = replace(history, worried=worried[columns])
    delays = _signal_delays(known, fold, study) if model.uses_signals else {}
    history = _with_signals(history, known, delays)
    fit = model.fit(known.training_history(history, fold.training), fold.training)
    return FittedFold(
        fold, model, columns, study, fit, fit.warnings, known, history, actions, delays
    ).filled_in()


def _signal_delays(known: Known, fold: Fold, study: Study) -> dict[str, int]:
    """On the day of the fold's first period. Pending periods are all estimated on the same day."""
    is_pending = np.isnan(known.dataset.truth[fold.rows.start :]).all()
    wanted = {name: each for name, each in known.signals.items() if name not in study.exclude}
    return signal_delays(wanted, fold.rows[-1 if is_pending else 0], known.dataset.frequency)


def _with_signals(history: History, known: Known, delays: dict[str, int]) -> History:
    moved = {name: shifted(known.signals[name], delay) for name, delay in delays.items()}
    return replace(history, signals={name: each[: known.row + 1] for name, each in moved.items()})


def _history(
    known: Known, fold: Fold, model: Model, columns: np.ndarray, study: Study
) -> tuple[History, list[GuardAction]]:
    truth = known.readable(fold.rows.start) if model.uses_truth else known.only(fold.training)
    history, actions = known.history(columns, fold.training, fold.delay, truth, study)
    if study.refit == "month":
        history = replace(history, news=known.rows[known.rows > fold.training[-1]])
    return history, [action for action in actions if action.row in fold.rows]
