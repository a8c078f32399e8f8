"""The sources of past seasons: the target itself, its signals, US flu and a related series."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from core.data.dates.periods import covering_ends, on_periods
from core.data.table import DAY, Table
from core.outlook.corrections import MOST_EXAMPLES, Examples
from core.outlook.observations import Observations
from core.outlook.predictors import Predictors, typical_figures
from core.outlook.prior import Prior
from core.outlook.signal_fit import relevance

_PENALTY = 1.0
_OWN_WEIGHT, _HALF_WEIGHT_YEARS = 0.7, 1.5
"""Before any evidence: the weight of a long series' own seasons, and the length that gets half."""
_FOREIGN_WEIGHT = 0.8
"""The same, for another disease's seasons, if the two share their quiet time of year."""
_TELLING_YEARS = 0.6, 1.2
"""The lengths of history from which a quiet time begins to count, and counts in full."""
_FLU_TROUGH = 0.6
"""The middle of the quietest quarter of US flu, as a time of year."""
HEMISPHERES = 0.0, 0.5
"""In years: another disease's calendar is tried as it is, and with its seasons reversed."""
_BACKGROUND_QUANTILE = 0.1


@dataclass(frozen=True, eq=False)
class SeasonSource:
    """A regression on `Guesses.terms`."""

    name: str
    coefficients: np.ndarray
    """As `Examples.ridge` gives them."""
    expected: float = 0.0
    """Its weight before any evidence from the target."""
    shift: float = 0.0
    """The years by which the target's calendar is moved, to be read in this one's."""
    is_direct: bool = False
    """Whether it forecasts the whole change, and not the prior's error. A decade of seasons can
    stand alone, and then errs less like the prior does, which makes their blend better."""

    @classmethod
    def own(cls, name: str, examples: Examples, terms: np.ndarray, edges: np.ndarray) -> Self:
        """From the target, or from a signal, which stands in for the target's earlier seasons."""
        years = examples.guesses.predictors.history
        expected = _OWN_WEIGHT * years**2 / (years**2 + _HALF_WEIGHT_YEARS**2)
        return cls(name, examples.ridge(terms, examples.errors, _PENALTY, edges), expected)

    @classmethod
    def foreign(
        cls, prior: Prior, series: Observations, edges: np.ndarray, count: int = MOST_EXAMPLES
    ) -> Self:
        examples = Examples.of(prior, _without_background(series), count)
        changes = examples.errors + examples.guesses.median
        coefficients = examples.ridge(examples.guesses.terms(), changes, _PENALTY, edges)
        return cls("related series", coefficients, is_direct=True)

    def in_each_hemisphere(self, target: Predictors, trough: float, most: float = 1) -> list[Self]:
        """It is expected to help as far as the target is quiet at its `trough`, up to `most`."""
        likeness = (min(_quietness(target, trough - shift), most) for shift in HEMISPHERES)
        return [
            replace(self, shift=shift, expected=_FOREIGN_WEIGHT * each**3)
            for shift, each in zip(HEMISPHERES, likeness, strict=True)
        ]


def sources(
    prior: Prior,
    observed: Observations,
    own: Examples,
    terms: np.ndarray,
    signals: Mapping[str, Predictors],
    related: Observations | None,
) -> list[SeasonSource]:
    """All have the target's folds, since a signal would give away the waves of the same weeks."""
    target, edges = own.guesses.predictors, own.fold_edges
    found = [SeasonSource.own("own seasons", own, terms, edges)]
    for name, signal in signals.items():
        if signal.history > target.history:
            examples = Examples.of(prior, signal, MOST_EXAMPLES)
            source = SeasonSource.own(
                f"seasons of {name}", examples, examples.guesses.terms(), edges
            )
            found.append(replace(source, expected=source.expected * relevance(signal, target)))
    foreign = []
    if observed.frequency == "weekly":
        flu = SeasonSource("US flu", np.tile(prior.flu, (len(edges) + 2, 1)), is_direct=True)
        foreign += flu.in_each_hemisphere(target, _FLU_TROUGH)
    if related and (related := _on_periods_of(observed, related.above_floor())):
        theirs = _without_background(related)
        trough = max(np.arange(12) / 12, key=lambda time: _quietness(theirs, time))
        source = SeasonSource.foreign(prior, related, edges)
        foreign += source.in_each_hemisphere(target, trough, _quietness(theirs, trough))
    # A decade of like seasons comes first, and the target's few share what weight is left.
    total = sum(each.expected for each in foreign)
    shrunk = _FOREIGN_WEIGHT / max(total, _FOREIGN_WEIGHT)
    foreign = [replace(each, expected=shrunk * each.expected) for each in foreign]
    return [
        replace(each, expected=(1 - shrunk * total) * each.expected) for each in found
    ] + foreign


def _quietness(series: Predictors, time_of_year: float) -> float:
    """From 0 to 1: how far below its peaks a series stays, in the quarter around that time."""
    is_reported = series.known.any(axis=1)
    years, typical = series.years[is_reported], typical_figures(series.figures, series.known)
    typical = typical[is_reported, 0]
    if not typical.any():
        return 0.0
    is_then = np.abs((years - time_of_year + 0.5) % 1 - 0.5) < 1 / 8
    # A time of year that is never reported is the off-season.
    then = np.quantile(typical[is_then], 0.9) if is_then.any() else 0
    depth = 1 - then / np.quantile(typical[typical > 0], 0.95)
    return float(max(depth, 0) * np.interp(np.ptp(years), _TELLING_YEARS, [0, 1]))


def _without_background(series: Observations) -> Predictors:
    """A syndrome has a background that confirmed cases lack. Its seasons serve both without it."""
    import pandas as pd

    year = pd.DataFrame(series.target).rolling(max(round(series.per_year), 2), min_periods=1)
    background = year.quantile(_BACKGROUND_QUANTILE).to_numpy()
    return Predictors.of(np.maximum(series.target - background, 0), series.years, series.per_year)


def _on_periods_of(observed: Observations, related: Observations) -> Observations | None:
    """The related series up to our newest period: later ones would give away what came next."""
    # Weeks that end on another weekday are still the same weeks.
    is_past = related.ends <= observed.ends[observed.newest.max()] + 3 * DAY
    if not np.isfinite(values := related.target[is_past]).any():
        return None
    table = Table(related.ends[is_past], related.frequency, ("",) * values.shape[1], values)
    ends = covering_ends([table], replace(table, ends=observed.ends, frequency=observed.frequency))
    if related.per_year >= observed.per_year:
        values = on_periods(table, ends, observed.frequency)
    else:
        wanted, theirs = replace(observed, ends=ends).years, related.years[is_past]
        values = np.column_stack([np.interp(wanted, theirs, each) for each in values.T])
    return Observations(ends, observed.frequency, values)
