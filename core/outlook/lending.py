"""Making a related series' seasons fit to learn from: its periods, its floor and its calendar."""

from dataclasses import replace

import numpy as np

from core.data.dates.periods import covering_ends, middle_days, on_periods
from core.data.table import Table
from core.outlook.panel import Panel, gaps_filled, ratio, windows
from core.outlook.signals import scaled

_FLOOR_QUANTILE = 0.1
"""Of the past year. It is taken off: syndromes have a background that confirmed cases lack."""
_BINS = 52
_AGREEING = 0.2
"""The calendar stays if the two yearly profiles correlate this well as they stand. One early
season, which is all that a short series may have, is no reason to move it."""
_LEAST_BINS = 0.6


def lent_to(own: Panel, lent: Panel) -> Panel:
    lent = _on_periods_of(own, lent)
    year = windows(gaps_filled(lent.values), lent.periods(1))
    values = np.maximum(lent.values - np.quantile(year, _FLOOR_QUANTILE, axis=-1), 0)
    lent = replace(lent, values=values, is_lent=True)
    return replace(lent, moved=_best_move(own, lent))


def _on_periods_of(own: Panel, lent: Panel) -> Panel:
    """Days and weeks serve each other as they are, since the model reads both in weeks."""
    if own.per_year / own.stride == lent.per_year / lent.stride:
        return lent
    table = Table(lent.ends, lent.frequency, ("",) * lent.values.shape[1], lent.values)
    like = replace(table, ends=own.ends, frequency="weekly" if own.stride > 1 else own.frequency)
    ends = covering_ends([table], like)
    if lent.per_year > own.per_year:
        return Panel(ends, like.frequency, on_periods(table, ends, like.frequency))
    days, wanted = (middle_days(t.ends, t.frequency) for t in (table, replace(like, ends=ends)))
    values = np.column_stack(
        [np.interp(wanted.astype(int), days.astype(int), series) for series in lent.values.T]
    )
    # Interpolated figures are smooth, and would teach the model to trust every last change.
    noise = np.random.default_rng(0).normal(0, _noise(own), values.shape)
    return Panel(ends, like.frequency, values * np.exp(noise))


def _noise(panel: Panel) -> float:
    """The standard deviation of a figure's log about a smooth course."""
    figures = windows(gaps_filled(panel.values), panel.stride).mean(axis=-1)[:: panel.stride]
    logs = np.log(figures + 0.1 * figures.mean(axis=0) + 1e-12)
    # The second difference of white noise has six times its variance.
    return float(np.sqrt(np.mean(np.diff(logs, 2, axis=0) ** 2) / 6))


def _best_move(own: Panel, lent: Panel) -> float:
    """In years. It is zero unless the seasons plainly fall at another time, as in the south."""
    bins = min(_BINS, int(own.per_year), int(lent.per_year))
    ours, theirs = _profile(own, bins), _profile(lent, bins)
    seen = np.isfinite(ours)
    if seen.mean() < _LEAST_BINS or np.isnan(theirs).any():
        return 0.0
    moved = np.array([np.roll(theirs, move)[seen] for move in range(bins)])
    moved, ours = moved - moved.mean(axis=1, keepdims=True), ours[seen] - ours[seen].mean()
    r = ratio(moved @ ours, np.linalg.norm(moved, axis=1) * np.linalg.norm(ours))
    return 0.0 if r[0] > _AGREEING else float(r.argmax() / bins)


def _profile(panel: Panel, bins: int) -> np.ndarray:
    """The mean level at each time of year; NaN where there is none."""
    known = np.isfinite(panel.values)
    size = ratio(np.nansum(np.abs(panel.values), axis=0), known.sum(axis=0))
    levels = np.nansum(scaled(panel.values, np.where(size > 0, size, 1)), axis=1)
    middles = panel.years - 0.5 / panel.per_year
    where = (middles % 1 * bins).astype(int) % bins
    counts = np.bincount(where, known.sum(axis=1), bins)
    return np.bincount(where, levels, bins) / np.where(counts > 0, counts, np.nan)
