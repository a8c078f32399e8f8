"""The one call behind `flutui impact` and the Impact tab."""

import datetime as dt
from dataclasses import replace

import numpy as np

from core.data.series.reader import read_panel
from core.data.table import PERIOD_NAMES, Table
from core.engine import Engine
from core.impact.areas import find_areas
from core.impact.bootstrap import MIN_R, bootstrap_estimate
from core.impact.design import design_of, start_of
from core.impact.placebo import MIN_CONTROLS, placebo_estimate
from core.impact.result import Control, Impact
from core.metrics.scores import pearson
from core.posts.estimates import regional_estimates
from core.study.impact import ImpactSettings
from core.study.settings import Study
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor

_LEAST_PROJECTION = 1e-3


def read_areas(settings: ImpactSettings, monitor: Monitor = SILENT) -> Table:
    if settings.panel is None:
        raise InputError("Give a panel: a table of rates with a column or rows for each area.")
    return read_panel(settings.panel, settings, settings.column, monitor)


def assess(settings: ImpactSettings, monitor: Monitor = SILENT) -> Impact:
    return assess_panel(read_areas(settings, monitor), settings, monitor)


def assess_study(
    engine: Engine,
    study: Study,
    settings: ImpactSettings,
    model: str | None = None,
    monitor: Monitor = SILENT,
) -> Impact:
    """On each region's estimates, which learn from no figure after the fitting period.

    The study's own model plays no part: it may read recent figures, or follow the season.
    """
    last_fitted = start_of(settings) - dt.timedelta(1)
    last_fitted = min(settings.fit_to or last_fitted, last_fitted)
    estimates = regional_estimates(engine, study, last_fitted, model, monitor)
    names = [*estimates.panel.names, *estimates.problems]
    for name in (names[at] for at in find_areas(settings.treated, names, "--treated")):
        if name in estimates.problems:
            raise InputError(f"{name} cannot be estimated. {estimates.problems[name]}")
    impact = assess_panel(estimates.panel, settings, monitor)
    return replace(impact, warnings=(*estimates.warnings, *impact.warnings))


def assess_panel(panel: Table, settings: ImpactSettings, monitor: Monitor = SILENT) -> Impact:
    """Assess a panel that is already in memory."""
    design = design_of(panel, settings)
    warnings = [warning for reading in panel.readings for warning in reading.warnings]
    warnings += design.warnings
    if settings.method == "bootstrap":
        estimate = bootstrap_estimate(design, bool(settings.controls), monitor)
        warnings.append(
            "The published bootstrap often finds an effect where there is none. "
            "Leave out --method for a calibrated verdict."
        )
    else:
        estimate = placebo_estimate(design, monitor)
        if not estimate.placebos:
            warnings.append(
                f"Too few controls for a verdict: it takes {MIN_CONTROLS} untreated areas, and "
                f"the panel offers {len(design.candidates)}. Add areas, or use smaller ones."
            )

    earlier, fit = design.observed[design.fitted], estimate.projected[design.fitted]
    if estimate.projected[design.affected].mean() < _LEAST_PROJECTION * earlier.mean():
        raise InputError(
            "The controls project a rate of about zero, so there is no relative effect. "
            "Check that their zeros from --start on are real, or measure more periods."
        )
    fit_r = pearson(earlier, fit)
    if not fit_r >= MIN_R:
        warnings.append(f"The controls follow the treated rate poorly (r = {fit_r:.2f}).")
    weights = estimate.weights / estimate.weights.sum()
    used = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
    rates = design.rates[design.fitted]
    return Impact(
        method=settings.method,
        period=PERIOD_NAMES[panel.frequency],
        treated=design.treated,
        controls=tuple(
            Control(design.candidates[at], float(weights[at]), pearson(earlier, rates[:, at]))
            for at in used
        ),
        candidates=len(design.candidates),
        placebos=estimate.placebos,
        ends=design.ends,
        observed=design.observed,
        projected=estimate.projected,
        fitted=design.fitted,
        affected=design.affected,
        theta_lower=estimate.lower,
        theta_upper=estimate.upper,
        p=estimate.p,
        detectable=estimate.detectable,
        fit_r=fit_r,
        fit_error=float(np.abs(earlier - fit).mean() / earlier.mean()),
        warnings=tuple(warnings),
    )
