"""The lecture's experiment: train on one region, choose λ on a second, and test on the rest."""

from dataclasses import dataclass

import numpy as np

from core.backtest.plan import MIN_TRAINING
from core.concepts.ranking import rank
from core.data.notes import listing
from core.data.series.places import POOLED
from core.embeddings.space import query_space
from core.engine import Engine
from core.posts.estimates import on_shared_terms, own_datasets
from core.posts.settings import RegionSettings
from core.regressors.path import alpha_grid, elastic_net_path
from core.regressors.transforms import Standard
from core.selectors.correlation import correlated, correlations
from core.selectors.guard import carry_forward
from core.support.correlation import correlations_or_zero
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor

PENALTY_COUNT, PENALTY_DEPTH = 25, 0.02

Sample = tuple[np.ndarray, np.ndarray]
"""One region's frequencies and rates, in the periods that have both."""


@dataclass(frozen=True, eq=False)
class CrossRegion:
    model: str
    regions: tuple[str, ...]
    r: np.ndarray
    """(trained on, second region), NaN on the diagonal.

    For the lasso, the mean correlation over all but those two; for ols, that on the second.
    """
    kept: np.ndarray
    """How many terms have a weight, in the same form."""
    warnings: tuple[str, ...]

    @property
    def average(self) -> float:
        return float(np.nanmean(self.r))


def cross_region(
    engine: Engine, settings: RegionSettings, monitor: Monitor = SILENT
) -> CrossRegion:
    model = settings.model or "lasso"
    if model not in ("lasso", "ols"):
        raise InputError(f"The table is for --model lasso or ols. Add --estimates to use {model}.")
    samples, warnings = _samples(engine, settings, 3 if model == "lasso" else 2, monitor)
    r, kept = np.full((2, len(samples), len(samples)), np.nan)
    for first, (name, (x, y)) in enumerate(samples.items()):
        monitor.step(f"Training on {name}", first / len(samples))
        passed = correlated(correlations(x, y[None])[0], settings.min_r)
        if not passed.any():
            raise InputError(f"No term passes the filters in {name}. Lower --min-r or --min-z.")
        weights = _weights(x[:, passed], y, model)
        estimates = ((other[:, passed] @ weights.T, rates) for other, rates in samples.values())
        fits = np.array([correlations_or_zero(*pair) for pair in estimates])
        for second in set(range(len(samples))) - {first}:
            best = fits[second].argmax()
            tested = [second] if model == "ols" else np.delete(range(len(fits)), [first, second])
            r[first, second] = fits[tested, best].mean()
            kept[first, second] = np.count_nonzero(weights[best])
    return CrossRegion(model, tuple(samples), r, kept, tuple(warnings))


def _samples(
    engine: Engine, settings: RegionSettings, fewest: int, monitor: Monitor
) -> tuple[dict[str, Sample], list[str]]:
    study = settings.study().changed(regions=settings.regions or "all")
    regional = own_datasets(engine, study, settings.fit_to, monitor)
    datasets = {name: regional.found[name] for name in sorted(regional.found)}
    names, series = on_shared_terms(datasets)
    terms, warnings = np.ones(len(names), bool), list(regional.warnings)
    # The lecture has no concept, so there is a filter only when one is asked for.
    if names and (settings.concept or settings.positive or not isinstance(settings.min_z, str)):
        ranking = rank(query_space(names, settings, monitor), settings, monitor)
        terms, warnings = ranking.on_topic, [*warnings, *ranking.warnings]
    samples = {}
    for name, values in series.items():
        rows = np.isfinite(datasets[name].truth) & np.isfinite(values).any(axis=1)
        if name != POOLED and rows.sum() >= MIN_TRAINING:
            filled = np.nan_to_num(carry_forward(values[rows][:, terms].astype(float)))
            samples[name] = filled, datasets[name].truth[rows]
    everywhere = [*datasets, *regional.problems]
    left_out = [name for name in everywhere if name not in samples and name != POOLED]
    if len(samples) < fewest:
        raise InputError(
            f"The table needs {fewest} regions with {MIN_TRAINING} periods of both counts and "
            f"rates, and there are {len(samples)}. The truth has {listing(everywhere)}. To "
            "estimate each region from one national truth, add --estimates."
        )
    if left_out:
        warnings.append(
            f"Left out, with too few periods of both counts and rates: {listing(left_out)}."
        )
    return samples, warnings


def _weights(x: np.ndarray, y: np.ndarray, model: str) -> np.ndarray:
    """(penalties, terms), in the terms' own units."""
    inputs = Standard.of(x)
    x, y = inputs(x), Standard.of(y)(y)
    if model == "ols":
        return np.linalg.lstsq(x, y)[0][None] / inputs.scale
    alphas = alpha_grid(x, y, 1.0, PENALTY_COUNT, PENALTY_DEPTH)
    return elastic_net_path(x, y, alphas, 1.0) / inputs.scale
