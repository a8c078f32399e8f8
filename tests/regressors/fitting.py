"""Fit a model on all but the last year of simulated data, as one fold of a backtest does."""

from dataclasses import dataclass

import numpy as np

from core.data.table import DAY
from core.regressors import MODELS, model_named
from core.regressors.base import Fit, History
from core.selectors import guard

QUERY_ONLY = [name for name in MODELS if not model_named(name).uses_truth]


@dataclass
class Fitted:
    fit: Fit
    history: History
    train: np.ndarray
    test: np.ndarray

    @property
    def estimates(self):
        return self.fit.predict(self.history, self.test)

    @property
    def standardised(self):
        """The training queries, the test queries and the training truth."""
        queries = self.history.queries
        x = (queries - queries[self.train].mean(axis=0)) / queries[self.train].std(axis=0)
        return x[self.train], x[self.test], self.history.truth[self.train]


def history_of(data, train, guarded=True, **fields):
    truth = np.full(len(data.ends), np.nan)
    truth[train] = data.truth[train]
    width = data.values.shape[1]
    given = {"background": data.values} | fields
    return History(
        ends=data.ends,
        per_year=365.25 / np.diff(data.ends).astype(int).mean(),
        queries=guard.prepare(data.values, train, guarded)[0],
        truth=truth,
        names=data.names[:width],
        **given,
    )


def fitted(model, data, stop=None, **fields):
    stop = stop or int(np.searchsorted(data.ends, data.ends[-1] - 363 * DAY))
    known = np.flatnonzero(np.isfinite(data.truth))
    train, test = known[known < stop], known[known >= stop]
    history = history_of(data, train, **fields)
    return Fitted(model_named(model).fit(history.until(stop), train), history, train, test)


def error(run, data):
    return np.abs(run.estimates - data.truth[run.test]).mean()
