"""Each region's rate from its own posts, by one model of all the posts and the national rate."""

from dataclasses import dataclass, replace

import numpy as np

from core.backtest.fitting import fit_whole, strongest
from core.backtest.plan import MIN_TRAINING
from core.concepts.ranking import rank
from core.data.dates.periods import known_mean
from core.data.series.reader import read_truth
from core.data.table import Dataset, Table
from core.embeddings.space import query_space
from core.metrics.scores import Metrics, score
from core.posts.regional import read_regional
from core.posts.settings import POOLED, RegionSettings
from core.regressors import model_named
from core.selectors import guard
from core.selectors.correlation import correlations
from core.selectors.hybrid import Topic
from core.study.settings import Study
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor

REGIONAL_MODEL = "ridge"
"""Linear and with no seasonal part, so that a region's change reaches its estimate undiminished."""


@dataclass(frozen=True, eq=False)
class RegionalEstimates:
    panel: Table
    model: str
    weights: dict[str, float]
    """The terms that the model uses, heaviest first."""
    held_out: Metrics
    """The national fit, with each period estimated by a model that was not trained on it."""
    warnings: tuple[str, ...]


def regional_estimates(settings: RegionSettings, monitor: Monitor = SILENT) -> RegionalEstimates:
    name = settings.model or REGIONAL_MODEL
    model = model_named(name)
    if model.uses_truth:
        raise InputError(
            f"--model {name} needs each region's past rates. Choose one that uses the terms "
            f"alone, such as {REGIONAL_MODEL}."
        )
    assert settings.truth
    truth_table = read_truth(settings.truth, settings, monitor)
    regional = read_regional(settings, truth_table, monitor)
    series = dict(regional.series)
    pooled = series.pop(POOLED) if POOLED in series else known_mean(np.array([*series.values()]))
    truth = np.where(regional.training & np.isfinite(pooled).any(1), regional.truth[:, 0], np.nan)
    rows = np.flatnonzero(np.isfinite(truth))
    if len(rows) < MIN_TRAINING:
        raise InputError(
            f"There are {len(rows)} periods to train on, and {MIN_TRAINING} are needed. "
            "Give a later --fit-to, or a longer truth."
        )

    topic, warnings = _topic(regional.terms, settings, monitor)
    (r,) = correlations(pooled, truth[None])
    columns = topic.select(r, model.threshold(settings.min_r))
    if not len(columns):
        raise InputError("No term passes both filters. Lower --min-r or --min-z.")
    monitor.step("Fitting")
    dataset = Dataset.of_arrays(regional.ends, truth_table.frequency, regional.terms, pooled, truth)
    columns = strongest(columns, np.abs(r) + topic.forced_in, model)
    fitted = fit_whole(dataset, model, columns, Study())
    fit, history = fitted.fit, fitted.history

    estimates = np.full((len(truth), len(series)), np.nan)
    for position, values in enumerate(series.values()):
        monitor.step("Estimating regions", position / len(series))
        known = np.flatnonzero(np.isfinite(values[:, columns]).any(axis=1))
        # A term is scarce in one region's posts, and the guard would take each use for a spike.
        filled = np.nan_to_num(guard.carry_forward(values[:, columns].astype(float)))
        estimates[known, position] = fit.predict(replace(history, queries=filled), known)
    heaviest = np.argsort(-np.abs(fit.weights), kind="stable")[: np.count_nonzero(fit.weights)]
    checked = np.isfinite(fit.held_out)
    return RegionalEstimates(
        Table(regional.ends, truth_table.frequency, tuple(series), np.maximum(estimates, 0)),
        name,
        {history.names[index]: float(fit.weights[index]) for index in heaviest},
        score(truth[rows][checked], fit.held_out[checked]),
        (*warnings, *fit.warnings),
    )


def _topic(
    terms: tuple[str, ...], settings: RegionSettings, monitor: Monitor
) -> tuple[Topic, tuple[str, ...]]:
    ranking = rank(query_space(terms, settings, monitor), settings, monitor)
    if not ranking.fits and not (settings.concept or settings.positive or settings.min_z != "auto"):
        raise InputError(
            "The default flu concept does not fit these terms. Give your own with --positive, or "
            "--min-z off."
        )
    return Topic.of(ranking), ranking.warnings
