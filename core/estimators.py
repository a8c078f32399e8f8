"""The selectors and the query-only models as scikit-learn estimators.

X is (periods, queries), with consecutive periods oldest first. A missing value is NaN.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self, cast

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from core.concepts.ranking import Ranking, rank
from core.concepts.settings import ConceptSettings
from core.data.table import PERIODS_PER_YEAR, Frequency
from core.embeddings.space import query_space
from core.regressors import model_named
from core.regressors.base import History, Model
from core.regressors.gaussian_process import GP, GaussianFit, fit_gaussian_process
from core.selectors import guard
from core.selectors.correlation import correlated, correlations
from core.study.settings import DEFAULT_MODEL, Study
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
    """Keeps the queries whose text is close to a concept (Eq. 7), as `ranking_` records.

    The texts are a DataFrame's column names, or else `queries`.
    """

    def __init__(
        self,
        positive: Words = None,
        negative: Words = None,
        *,
        concept: str | None = None,
        min_z: MinZ = "auto",
        embeddings: str | None = None,
        language: str = "english",
        queries: Sequence[str] | None = None,
    ) -> None:
        self.positive = positive
        self.negative = negative
        self.concept = concept
        self.min_z = min_z
        self.embeddings = embeddings
        self.language = language
        self.queries = queries

    def fit(self, X: Any, y: Any = None) -> Self:
        validate_data(self, X, **_WITH_GAPS)
        given = self.get_params()
        queries = given.pop("queries")
        names = getattr(self, "feature_names_in_", ()) if queries is None else queries
        if len(names) != self.n_features_in_:
            raise InputError(
                "A concept needs each query's text. Pass a DataFrame with the queries as its "
                "column names, or give `queries` one text for each column."
            )
        settings = ConceptSettings(**given)
        self.ranking_: Ranking = rank(query_space(tuple(map(str, names)), settings), settings)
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
        self.concept_ = clone(self.concept or ConceptSelector()).fit(X)
        self.support_ = self.correlation_.support_ & self.concept_.support_
        return self


class _Regressor(RegressorMixin, _QueryEstimator):
    """After `fit`: `weights_` per standard deviation, `held_out_` estimates and `warnings_`."""

    frequency: Frequency
    guarded: bool

    def _model(self) -> Model:
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        if self.frequency not in PERIODS_PER_YEAR:
            raise InputError(f"frequency must be one of {', '.join(PERIODS_PER_YEAR)}.")
        self.training_ = X, y = self._training_data(X, y)
        self.fit_ = self._model().fit(self._history(X[:0]), np.arange(len(y)))
        self.held_out_, self.warnings_ = self.fit_.held_out, self.fit_.warnings
        return self

    @property
    def weights_(self) -> np.ndarray:
        return self.fit_.weights

    def predict(self, X: Any) -> np.ndarray:
        """Estimates for the periods that follow the training ones."""
        history, rows = self._continued(X)
        floor = -np.inf if (self.training_[1] < 0).any() else 0
        return np.maximum(self.fit_.predict(history, rows), floor)

    def contributions(self, X: Any) -> np.ndarray:
        """What each query adds to each of `predict`'s estimates, as (periods, queries)."""
        history, rows = self._continued(X)
        return np.array([self.fit_.contributions(history, row) for row in rows])

    def _continued(self, X: Any) -> tuple[History, np.ndarray]:
        check_is_fitted(self)
        later = validate_data(self, X, reset=False, **_WITH_GAPS)
        return self._history(later), len(self.training_[1]) + np.arange(len(later))

    def _history(self, later: np.ndarray) -> History:
        queries, truth = self.training_
        values, width = np.concatenate([queries, later]), queries.shape[1]
        per_year = PERIODS_PER_YEAR[self.frequency]
        # Only the spacing of the dates matters to a model, so any first day will do.
        days = np.round(np.arange(len(values)) * 365.25 / per_year).astype("timedelta64[D]")
        return History(
            ends=np.datetime64("2000-07-01") + days,
            per_year=per_year,
            queries=guard.prepare(values, np.arange(len(truth)), self.guarded)[0],
            truth=np.concatenate([truth, np.full(len(later), np.nan)]),
            names=tuple(getattr(self, "feature_names_in_", map(str, range(width)))),
            penalty_choice=getattr(self, "penalty_choice", "years"),
        )


class QueryRegressor(_Regressor):
    """Any query-only model, by the name that `--model` takes."""

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        *,
        frequency: Frequency = "weekly",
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
        self, kernel: Any = None, *, frequency: Frequency = "weekly", guarded: bool = True
    ) -> None:
        self.kernel = kernel
        self.frequency = frequency
        self.guarded = guarded

    @property
    def gpy_model_(self) -> Any:
        return cast(GaussianFit, self.fit_).posterior.model

    def _model(self) -> Model:
        if self.kernel is None:
            return GP
        if (needed := max(self.kernel.active_dims) + 1) > self.n_features_in_:
            raise InputError(
                f"The kernel reads {needed} queries, but X has {self.n_features_in_}. "
                "Give it the number of queries that are left after selection."
            )
        return replace(GP, fit=partial(fit_gaussian_process, lambda *_: self.kernel))
