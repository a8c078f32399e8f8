"""From a panel and the settings to the periods and areas that are compared."""

import datetime as dt
from dataclasses import dataclass

import numpy as np

from core.data.table import PERIOD_NAMES, PERIODS_PER_YEAR, Table
from core.impact.areas import find_areas, listed
from core.study.impact import ImpactSettings
from core.support.errors import InputError

MIN_FITTED = 8
_FIT_YEARS = 3
_FIT_PERIODS = 36
_LEAST_KNOWN_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class Design:
    """Consecutive periods, from the first one fitted to the last one affected."""

    ends: np.ndarray
    per_year: float
    treated: tuple[str, ...]
    observed: np.ndarray
    """The mean of the treated areas; NaN where one of them has a gap."""
    candidates: tuple[str, ...]
    rates: np.ndarray
    """(periods, candidates), with gaps filled."""
    fitted: np.ndarray
    affected: np.ndarray
    """With `fitted`, masks of the periods that count. Those between are in neither."""
    warnings: tuple[str, ...]


def design_of(panel: Table, settings: ImpactSettings) -> Design:
    treated, others = _roles(panel.names, settings)
    if empty := [panel.names[at] for at in treated if np.isnan(panel.values[:, at]).all()]:
        raise InputError(f"The panel has no rates for {listed(empty)}. Change --treated.")
    observed = panel.values[:, treated].astype(float).mean(axis=1)
    reported = np.isfinite(panel.values[:, others]).any(axis=1)
    fitted, affected = _periods(panel, settings, np.isfinite(observed) & reported)
    span = slice(np.argmax(fitted), np.flatnonzero(affected)[-1] + 1)
    ends, observed, fitted, affected = (a[span] for a in (panel.ends, observed, fitted, affected))
    _refuse_negative(panel, span, treated + others)
    if np.ptp(observed[fitted]) == 0:
        raise InputError(
            f"The treated rate is {observed[0]:g} in every period from {ends[0]} to "
            f"{ends[fitted][-1]}, so no control can be matched to it. Set an earlier --fit-from."
        )

    rates = panel.values[span][:, others].astype(float)
    usable = _well_reported(rates[fitted]) & _well_reported(rates[affected])
    usable &= np.fmax.reduce(rates[fitted]) > np.fmin.reduce(rates[fitted])
    if not usable.any():
        raise InputError(
            f"No other area has varying rates in {_LEAST_KNOWN_SHARE:.0%} of the periods from "
            f"{ends[0]} to {ends[-1]}. Set a later --fit-from or an earlier --end."
        )
    names = np.array(panel.names, dtype=object)
    warnings = _period_warnings(panel, settings, affected)
    if dropped := names[others][~usable].tolist():
        warnings.append(f"Not used as controls, for gaps or a constant rate: {listed(dropped)}.")
    return Design(
        ends=ends,
        per_year=PERIODS_PER_YEAR[panel.frequency],
        treated=tuple(names[treated]),
        observed=observed,
        candidates=tuple(names[others][usable]),
        rates=_filled(rates[:, usable], fitted),
        fitted=fitted,
        affected=affected,
        warnings=tuple(warnings),
    )


def start_of(settings: ImpactSettings) -> dt.date:
    if settings.start is None:
        raise InputError("Say when the effect could begin, with --start DATE.")
    return settings.start


def _roles(names: tuple[str, ...], settings: ImpactSettings) -> tuple[list[int], list[int]]:
    """The treated columns, and the others by name, so that the file's order does not matter."""
    treated = find_areas(settings.treated, names, "--treated")
    if not treated:
        raise InputError(f"Name the treated areas with --treated. The panel has {listed(names)}.")
    offered = find_areas(settings.controls, names, "--controls")
    if both := [names[column] for column in offered if column in treated]:
        raise InputError(f"{listed(both)} cannot be in both --treated and --controls.")
    barred = {*treated, *find_areas(settings.exclude, names, "--exclude")}
    others = sorted(set(offered or range(len(names))) - barred, key=lambda at: names[at].casefold())
    if not others:
        raise InputError("No area is left as a control. The panel needs areas that were untreated.")
    return treated, others


def _periods(
    panel: Table, settings: ImpactSettings, known: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the fitted and the affected periods, among the `known` ones."""
    start, end, periods = start_of(settings), settings.end, PERIOD_NAMES[panel.frequency] + "s"
    if end and end < start:
        raise InputError(f"--start {start} is after --end {end}.")
    for option, day in [("--fit-from", settings.fit_from), ("--fit-to", settings.fit_to)]:
        if day and day >= start:
            raise InputError(f"{option} {day} must be before --start {start}.")
    if not known.any():
        raise InputError("No period has rates for all the treated areas and for a control.")
    cover = f"The panel has both from {panel.ends[known][0]} to {panel.ends[known][-1]}."

    affected = known & _within(panel.ends, start, end)
    if not affected.any():
        raise InputError(
            f"No {periods} that end from {start} {f'to {end}' if end else 'on'} have treated and "
            f"control rates. {cover} Change --start or --end."
        )
    fitted = known & _within(panel.ends, settings.fit_from, settings.fit_to)
    fitted &= panel.ends < np.datetime64(start)
    if fitted.any() and not settings.fit_from:
        length = max(_FIT_PERIODS, int(_FIT_YEARS * PERIODS_PER_YEAR[panel.frequency]))
        fitted &= np.arange(len(fitted)) > np.flatnonzero(fitted)[-1] - length
    if fitted.sum() < MIN_FITTED:
        raise InputError(
            f"Too little history: {fitted.sum()} {periods} of the fitting period have treated and "
            f"control rates, and a fit needs {MIN_FITTED}. {cover} Check --start and any "
            "--fit-from or --fit-to."
        )
    return fitted, affected


def _within(ends: np.ndarray, first: dt.date | None, last: dt.date | None) -> np.ndarray:
    low, high = np.datetime64(first or dt.date.min), np.datetime64(last or dt.date.max)
    return (ends >= low) & (ends <= high)


def _period_warnings(panel: Table, settings: ImpactSettings, affected: np.ndarray) -> list[str]:
    period, warnings = PERIOD_NAMES[panel.frequency], []
    asked = _within(panel.ends, settings.start, settings.end).sum()
    if missing := asked - affected.sum():
        warnings.append(f"Left out for want of rates: {missing} of the {asked} {period}s measured.")
    length = np.timedelta64(round(365.25 / PERIODS_PER_YEAR[panel.frequency]), "D")
    if settings.end and np.datetime64(settings.end) >= panel.ends[-1] + length:
        warnings.append(f"The panel stops on {panel.ends[-1]}, before --end {settings.end}.")
    return warnings


def _refuse_negative(panel: Table, span: slice, columns: list[int]) -> None:
    for row, at in np.argwhere(panel.values[span][:, columns] < 0)[:1]:
        raise InputError(
            f"{panel.names[columns[at]]} is below zero on {panel.ends[span][row]}. A relative "
            "effect needs rates or counts: leave missing values empty, and undo any z-scoring."
        )


def _well_reported(rates: np.ndarray) -> np.ndarray:
    return np.isfinite(rates).mean(axis=0) >= _LEAST_KNOWN_SHARE


def _filled(rates: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """Through a gap an area follows the median area, at its distance on either side of the gap."""
    gaps, rows = np.isnan(rates), np.arange(len(rates))
    if not gaps.any():
        return rates
    levels = np.nanmean(rates[fitted], axis=0)
    relative, some = rates / levels, ~gaps.all(axis=1)
    median = np.interp(rows, rows[some], np.nanmedian(relative[some], axis=1))
    for column in np.flatnonzero(gaps.any(axis=0)):
        known = ~gaps[:, column]
        guess = median + np.interp(rows, rows[known], (relative[:, column] - median)[known])
        rates[~known, column] = levels[column] * np.maximum(guess[~known], 0)
    return rates
