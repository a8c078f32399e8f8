"""The selectors and the query-only models as scikit-learn estimators.

X is (periods, queries), and a missing value is NaN. A DataFrame's index may give the dates. Without
them, the rows are consecutive periods, oldest first.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self, cast

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from core.backtest.fitting import FittedFold, fit_whole, strongest
from core.concepts.ranking import Ranking, rank
from core.concepts.settings import ConceptSettings
from core.concepts.tracking import tracking_of, worth_measuring
from core.data.series.arrays import extended, place, training_dataset
from core.data.table import PERIODS_PER_YEAR, Frequency
from core.embeddings.space import query_space
from core.panel.known import Known
from core.regressors import model_named
from core.regressors.base import Model
from core.regressors.gaussian_process import GP, GaussianFit, fit_gaussian_process
from core.selectors.correlation import correlated, correlations
from core.study.settings import DEFAULT_MODEL, Study
from core.support.correlation import correlations_or_zero
from core.support.errors import InputError

Words = str | Sequence[str] | None
MinR = float | Literal["off"]
MinZ = float | Literal["auto", "off"]

_WITH_GAPS = {"ensure_all_finite": "allow-nan", "dtype": np.float64}


class _QueryEstimator(BaseEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _training_data(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        X, y = validate_data(self, X, y, y_numeric=True, ensure_min_samples=3, **_WITH_GAPS)
        return X, y.astype(float)


class _Selector(SelectorMixin, _QueryEstimator):
    support_: np.ndarray

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_


class CorrelationSelector(_Selector):
    """Keeps the queries whose correlation with y, `correlations_`, exceeds `min_r`."""

    def __init__(self, min_r: MinR = 0.3, guarded: bool = True) -> None:
        self.min_r = min_r
        self.guarded = guarded

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training_data(X, y)
        (self.correlations_,) = correlations(X, y[None], self.guarded)
        self.support_ = correlated(self.correlations_, Study(min_r=self.min_r).min_r)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class ConceptSelector(_Selector):
    """Keeps the queries that belong to a concept, as `ranking_` records.

    The texts are a DataFrame's column names, or else `queries`. Given y, `min_z="auto"` also keeps
    those that move with the concept beyond the season.
    """

    def __init__(
        self,
        positive: Words = None,
        negative: Words = None,
        *,
        concept: str | None = None,
        min_z: MinZ = "auto",
        embeddings: str | None = None,
        language: str = "auto",
        queries: Sequence[str] | None = None,
        frequency: Frequency | None = None,
    ) -> None:
        self.positive = positive
        self.negative = negative
        self.concept = concept
        self.min_z = min_z
        self.embeddings = embeddings
        self.language = language
        self.queries = queries
        self.frequency = frequency

    def fit(self, X: Any, y: Any = None) -> Self:
        validate_data(self, X, **_WITH_GAPS)
        given = self.get_params()
        queries, frequency = given.pop("queries"), given.pop("frequency")
        names = getattr(self, "feature_names_in_", ()) if queries is None else queries
        if len(names) != self.n_features_in_:
            raise InputError(
                "A concept needs each query's text. Pass a DataFrame with the queries as its "
                "column names, or give `queries` one text for each column."
            )
        settings = ConceptSettings(**given)
        space = query_space(tuple(map(str, names)), settings)
        self.ranking_: Ranking = rank(space, settings)
        if y is not None and self.ranking_.meaning:
            data = training_dataset(_days(X), frequency, space.names, *self._training_data(X, y))
            (r,) = correlations(data.values, data.truth[None])
            values, per_year = data.values[:, worth_measuring(r)], PERIODS_PER_YEAR[data.frequency]
            tracking = tracking_of(values, data.truth, per_year, r)
            self.ranking_ = self.ranking_.with_tracking(tracking)
        self.support_ = self.ranking_.on_topic
        return self


class HybridSelector(_Selector):
    """The paper's hybrid: keeps the queries that pass both selectors, which default to theirs.

    Each sees all the queries. Two steps of a Pipeline would take μ and σ from the survivors only.
    """

    def __init__(
        self, correlation: CorrelationSelector | None = None, concept: ConceptSelector | None = None
    ) -> None:
        self.correlation = correlation
        self.concept = concept

    def fit(self, X: Any, y: Any) -> Self:
        self._training_data(X, y)
        self.correlation_ = clone(self.correlation or CorrelationSelector()).fit(X, y)
        self.concept_ = clone(self.concept or ConceptSelector()).fit(X, y)
        self.support_ = self.correlation_.support_ & self.concept_.support_
        return self


class _Regressor(RegressorMixin, _QueryEstimator):
    """After `fit`: `weights_` per standard deviation, `held_out_` estimates and `warnings_`."""

    frequency: Frequency | None
    guarded: bool

    def _model(self) -> Model:
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        days = _days(X)
        self.dated_ = days is not None
        values, truth = self._training_data(X, y)
        names = tuple(getattr(self, "feature_names_in_", map(str, range(values.shape[1]))))
        self.training_ = dataset = training_dataset(days, self.frequency, names, values, truth)
        model = self._model()
        strength = np.abs(correlations_or_zero(values, truth))
        columns = strongest(np.arange(len(names)), strength, model)
        self.fitted_ = fit_whole(dataset, model, columns, self._study())
        rows = place(dataset, days, len(values), first=0)
        held_out = np.full(len(dataset.ends), np.nan)
        held_out[self.fitted_.fold.training] = self.fitted_.fit.held_out
        self.held_out_, self.warnings_ = held_out[rows], self.fitted_.warnings
        return self

    @property
    def weights_(self) -> np.ndarray:
        return self.fitted_.spread_out(self.fitted_.fit.weights)

    def predict(self, X: Any) -> np.ndarray:
        """Estimates for X's dates or, if it has none, for the periods after the training ones."""
        fitted, rows = self._continued(X)
        return fitted.estimates(rows)

    def contributions(self, X: Any) -> np.ndarray:
        """What each query adds to each of `predict`'s estimates, as (periods, queries)."""
        fitted, rows = self._continued(X)
        parts = (fitted.fit.contributions(fitted.history, row) for row in rows)
        return np.array([fitted.spread_out(each) for each in parts])

    def _continued(self, X: Any) -> tuple[FittedFold, np.ndarray]:
        check_is_fitted(self)
        values = validate_data(self, X, reset=False, **_WITH_GAPS)
        days = _days(X) if self.dated_ else None
        rows = place(self.training_, days, len(values), first=len(self.training_.ends))
        dataset = extended(self.training_, rows, values)
        return self.fitted_.on(Known.everything(dataset)), rows

    def _study(self) -> Study:
        choice: Any = getattr(self, "penalty_choice", "years")
        return Study(unguarded=not self.guarded, penalty_choice=choice)


def _days(X: Any) -> np.ndarray | None:
    """The dates in a DataFrame's index, if that is what it holds."""
    if not isinstance(X, pd.DataFrame):
        return None
    index = X.index.end_time if isinstance(X.index, pd.PeriodIndex) else X.index
    if index.inferred_type == "string":
        index = pd.to_datetime(index, format="ISO8601", errors="coerce")
        if index.isna().all():
            return None
    if index.inferred_type not in ("datetime64", "datetime", "date"):
        return None
    return pd.DatetimeIndex(index).tz_localize(None).to_numpy("datetime64[D]")


class QueryRegressor(_Regressor):
    """Any query-only model, by the name that `--model` takes."""

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        *,
        frequency: Frequency | None = None,
        guarded: bool = True,
        penalty_choice: Literal["years", "subset"] = "years",
    ) -> None:
        self.model = model
        self.frequency = frequency
        self.guarded = guarded
        self.penalty_choice = penalty_choice

    def _model(self) -> Model:
        study = Study(model=self.model, penalty_choice=self.penalty_choice)
        model = model_named(study.model or DEFAULT_MODEL)
        if model.uses_truth:
            raise InputError(
                f"{self.model} reads recent official figures, which predict(X) does not get. "
                "Run it with core.Engine."
            )
        return model


class GaussianProcess(_Regressor):
    """A Gaussian process with any GPy kernel, on standardised queries; Eq. 5 by default.

    The kernel is copied, and noise is added to it. The tuned GPy model is `gpy_model_`.
    """

    def __init__(
        self, kernel: Any = None, *, frequency: Frequency | None = None, guarded: bool = True
    ) -> None:
        self.kernel = kernel
        self.frequency = frequency
        self.guarded = guarded

    @property
    def gpy_model_(self) -> Any:
        return cast(GaussianFit, self.fitted_.fit).posterior.model

    def _model(self) -> Model:
        if self.kernel is None:
            return GP
        if (needed := max(self.kernel.active_dims) + 1) > self.n_features_in_:
            raise InputError(
                f"The kernel reads {needed} queries, but X has {self.n_features_in_}. "
                "Give it the number of queries that are left after selection."
            )
        return replace(GP, fit=partial(fit_gaussian_process, lambda *_: self.kernel))
