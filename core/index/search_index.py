"""The search index: one series that stands for a concept's queries, made with no official figure.

Each query is scaled from its floor to its usual high. The index is their weighted trimmed mean,
tilted towards the disease's usual season, and 100 is a usual yearly peak. Scales and weights are
set once a year, out of season, from the periods up to then. So no period depends on a later one,
and a season is measured with one yardstick.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from core.concepts.knowledge import UsualSeason
from core.concepts.ranking import Ranking, best_first
from core.data.series.outages import fault_chance
from core.metrics.intervals import LEVELS
from core.regressors.drift import Traffic
from core.selectors.guard import GROWTH, carry_forward, column_quantiles
from core.support.correlation import correlations_or_zero

USUAL_PEAK = 100
LEAST_PERIODS = 8
"""The first scales need this many periods."""
MOST_QUERIES, YEARS = 100, 5
"""The queries closest in meaning take part, judged on this many past years."""
FLOOR, HIGH = 0.2, 0.97
"""The quantiles that a query's scale runs between."""
MEANING_SLOPE = 2.0
"""A query's weight grows by this, in logs, with each standard deviation of its concept score."""
LEAST_SUPPORT = 0.1
"""Added to each correlation or share that weighs a query, so that none alone rules it out."""
TRIM = 0.2
"""The share of the weight that is left out at each end, in each period."""
_WITNESSES = 5
"""One of this many weightiest queries must share a sudden rise."""
SURVIVING_R = 0.3
"""If dividing by the traffic leaves less of the queries than this, the traffic is the disease."""
LAST_WEEK = 0.35
"""The share of last week's searches in this week's index. People search before they are counted."""
CALENDAR, SEASONAL_R = 0.5, 0.5
"""The most that the time of year takes off the index. It does so in full once the queries' own
correlation with the usual season is this high."""
BACKGROUND_LEVEL = 0.05
"""Of a usual peak: what the index shows for the queries' floor, as a disease is seldom gone."""
UNUSUAL_RATIO, UNUSUAL_MARGIN, UNUSUAL_NOISES = 1.3, 0.18, 3.5
"""Unusual is this many times the usual level, plus this share of a peak or of the noise."""


@dataclass(frozen=True, eq=False)
class Searches:
    """All that an index is made from."""

    ends: np.ndarray
    per_year: float
    values: np.ndarray
    """(periods, queries), raw, with NaN for a gap."""
    prior: np.ndarray
    """Each query's weight by its text alone."""
    is_sign: np.ndarray
    """Whether a query is only a sign of the disease, which other diseases share."""
    background: np.ndarray
    """A sample of the other queries, which shows the traffic that all share."""
    season: UsualSeason | None

    @property
    def year(self) -> int:
        return round(self.per_year)

    @property
    def week(self) -> int:
        """The periods in a week: none in monthly data."""
        return round(self.per_year / 52)


@dataclass(frozen=True, eq=False)
class Yardstick:
    """One year's scales and weights, and by them the index of every period to its end."""

    rows: range
    """The periods whose index it gives. It was set on those up to the first."""
    weights: np.ndarray
    agreements: np.ndarray
    """Each query's correlation with the weighted mean of the others."""
    parts: np.ndarray
    """(periods, queries): what each query adds to the index."""
    level: np.ndarray
    noise: np.ndarray
    """The standard error of each level."""
    usual: np.ndarray
    """The median level at this time of earlier years."""
    unusual: np.ndarray

    @property
    def before(self) -> np.ndarray:
        return np.append(np.nan, self.level[:-1])


@dataclass(frozen=True, eq=False)
class SearchIndex:
    """Arrays have a row for each period, and NaN for the first few."""

    yardsticks: tuple[Yardstick, ...]
    level: np.ndarray
    before: np.ndarray
    """The level of the period before, by the same yardstick."""
    noise: np.ndarray
    usual: np.ndarray
    unusual: np.ndarray

    @classmethod
    def of(cls, searches: Searches) -> Self:
        yardsticks = tuple(_yardsticks(searches))
        arrays = {each.name: np.full(len(searches.ends), np.nan) for each in fields(cls)[1:]}
        for yardstick in yardsticks:
            for name, array in arrays.items():
                array[yardstick.rows] = getattr(yardstick, name)[yardstick.rows]
        return cls(yardsticks, **arrays | {"unusual": arrays["unusual"] == 1})

    def on(self, row: int) -> Yardstick:
        """The yardstick of this period, or the first."""
        return next(each for each in self.yardsticks if row < each.rows.stop)

    @property
    def agreement(self) -> float:
        """How well the queries agree now: their weighted mean correlation. NaN for a lone one."""
        newest = self.yardsticks[-1]
        return float(newest.weights @ newest.agreements) if len(newest.weights) > 1 else np.nan

    @property
    def agreement_sentence(self) -> str:
        count = len(self.yardsticks[-1].weights)
        if count == 1:
            return "It rests on one query, which no other can bear out."
        grade = "well" if self.agreement > 0.7 else "in part" if self.agreement > 0.4 else "poorly"
        return f"Its {count} queries agree {grade} (r = {self.agreement:.2f})."

    @property
    def quantiles(self) -> np.ndarray:
        """(periods, levels): how far another draw of such queries could put the index."""
        return np.maximum(self.level[:, None] + self.noise[:, None] * ndtri(LEVELS), 0)

    @property
    def p_rise(self) -> np.ndarray:
        return np.asarray(ndtr((self.level - self.before) / self.noise).clip(LEVELS[0], LEVELS[-1]))


def text_weights(ranking: Ranking) -> tuple[np.ndarray, np.ndarray]:
    """The columns that take part, and their weights: by relevance, score and motive."""
    z = np.nan_to_num(ranking.z) * ranking.fits
    z = np.where(ranking.forced_in, z.max(), z)
    weights = ranking.relevance * np.exp(MEANING_SLOPE * (z - z.max()))
    weights *= ranking.on_topic * (1 - ranking.worried + LEAST_SUPPORT)
    columns = np.sort(best_first(weights)[: min(MOST_QUERIES, np.count_nonzero(weights))])
    return columns, weights[columns]


def usual_curve(ends: np.ndarray, season: UsualSeason, is_south: bool) -> np.ndarray:
    """A Lorentz curve: 1 at the usual peak, and a half at each end of the weeks around it."""
    weeks = (ends - ends.astype("M8[Y]")).astype(int) / 7 + 0.5 - season.peak_week
    from_peak = (weeks + 26 * (not is_south)) % 52 - 26
    return np.asarray(1 / (1 + (2 * from_peak / season.weeks) ** 2))


def _yardsticks(searches: Searches) -> Iterator[Yardstick]:
    if searches.week > 1:
        # A mean of the last seven days takes out the weekday.
        week = np.arange(len(searches.ends)) - np.arange(7)[:, None]
        searches = replace(searches, values=searches.values[week.clip(0)].mean(axis=0))
    row = LEAST_PERIODS - 1
    while row < len(searches.ends):
        yardstick = _yardstick(searches, row)
        yield yardstick
        row = yardstick.rows.stop


def _yardstick(searches: Searches, row: int) -> Yardstick:
    year, past = searches.year, slice(max(row + 1 - YEARS * searches.year, 0), row + 1)
    levels = _levels(searches, past)
    # One spike may not decide a query's weight.
    weights, curve = _weights(searches, levels[past].clip(-1, 1.5), past)
    stop = _next_setting(carry_forward(levels) @ weights, row, year)
    levels, curve = _without_spikes(levels[:stop], weights), curve[:stop]

    # The trimmed mean is a weighted sum, so each query has its part in it.
    parts = carry_forward(_trimmed(levels, weights) * np.nan_to_num(levels))
    parts += LAST_WEEK * (parts[np.maximum(np.arange(stop) - searches.week, 0)] - parts)
    # A softplus keeps it above zero, and lets it still move below the floor.
    plain = BACKGROUND_LEVEL * np.logaddexp2(0.01, parts.sum(axis=1) / BACKGROUND_LEVEL)
    seasonal = correlations_or_zero(plain[past, None], curve[past])[0]
    tilt = 1 - CALENDAR * np.clip(seasonal / SEASONAL_R, 0, 1) * (1 - curve)
    tilt *= USUAL_PEAK / _usual_peak((plain * tilt)[past], year)

    noise, usual = _noise(plain, past, searches.week), _usual_levels(plain, searches.per_year)
    peak = _usual_peak(plain[past], year)
    margin = max(UNUSUAL_MARGIN * peak, UNUSUAL_NOISES * noise[past].mean())
    return Yardstick(
        rows=range(row, stop),
        weights=weights,
        agreements=_agreements(levels[past], weights),
        parts=parts * tilt[:, None],
        level=plain * tilt,
        noise=noise * tilt,
        usual=usual * tilt,
        unusual=plain > UNUSUAL_RATIO * usual + margin,
    )


def _levels(searches: Searches, past: slice) -> np.ndarray:
    """The queries on their own scales, per unit of traffic unless that is the disease itself."""
    values = searches.values
    levels = _scaled(values, past, searches.year)
    if traffic := Traffic.of(searches.background, np.arange(past.start, past.stop)):
        quotients = np.where(np.isnan(values), np.nan, traffic.divide(values, searches.background))
        divided = _scaled(quotients, past, searches.year)
        before, after = (np.nan_to_num(each[past]) @ searches.prior for each in (levels, divided))
        if correlations_or_zero(before[:, None], after)[0] > SURVIVING_R:
            return divided
    return levels


def _scaled(values: np.ndarray, past: slice, year: int) -> np.ndarray:
    """0 at each past year's floor, since habits drift, and 1 a usual rise above it.

    A query that has never risen, as for a new disease, is measured by its first rise.
    """
    rises = values.copy()
    for stop in range(past.stop, 0, -year):
        start = max(stop - year, 0)
        (floor,) = column_quantiles(values[start : min(start + year, past.stop)], FLOOR)
        # The last floor holds from then on.
        rises[start : None if stop == past.stop else stop] -= floor
    (high,) = column_quantiles(rises[past], HIGH)
    first = rises[past.start + (rises[past.start :] > 0).argmax(axis=0), np.arange(len(high))]
    return np.asarray(rises / np.where(high > 0, high, np.where(first > 0, first, 1)))


def _weights(searches: Searches, levels: np.ndarray, past: slice) -> tuple[np.ndarray, np.ndarray]:
    """Each query's weight, and the usual curve in the hemisphere that the queries show."""

    def support(evidence: np.ndarray) -> np.ndarray:
        return np.maximum(evidence, 0) + LEAST_SUPPORT

    known, levels = np.isfinite(levels).mean(axis=0), np.nan_to_num(levels)
    # White noise has second differences with six times its variance, and an epidemic has few.
    noise = np.mean(_bends(levels, searches.week) ** 2, axis=0) / 6
    smoothness = (1 - noise / (levels.var(axis=0) + 1e-12)) * levels.any(axis=0)
    weights = searches.prior * support(known) * support(smoothness) ** 2
    weights *= support(_agreements(levels, weights))
    curve = np.ones(len(searches.ends))
    if (season := searches.season) and len(levels) >= searches.year:
        curves = np.array([usual_curve(searches.ends, season, south) for south in (False, True)])
        curve = curves[correlations_or_zero(curves[:, past].T, levels @ weights).argmax()]
        weights *= support(correlations_or_zero(levels, curve[past])) ** 2
    # Signs hold no more than is trimmed, so that another disease cannot lift the index by them.
    signs, own = weights[searches.is_sign].sum(), weights[~searches.is_sign].sum()
    if signs and own:
        weights[searches.is_sign] *= min(TRIM / (1 - TRIM) * own / signs, 1)
    return weights / weights.sum(), curve


def _bends(levels: np.ndarray, week: int) -> np.ndarray:
    """Second differences: from week to week in daily data, once it has a month."""
    return np.diff(levels[:: week if len(levels) > 4 * week > 0 else 1], 2, axis=0)


def _agreements(levels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    own = np.nan_to_num(levels)
    own = own - own.mean(axis=0)
    others = (own @ weights)[:, None] - own * weights
    spreads = np.linalg.norm(own, axis=0) * np.linalg.norm(others, axis=0)
    return np.asarray((own * others).sum(axis=0) / np.maximum(spreads, 1e-12))


def _next_setting(levels: np.ndarray, row: int, year: int) -> int:
    """Each quarter in the first year. Then at the last year's quietest time, once any epidemic that
    is running has fallen to a third of its height or has lasted for another year."""
    quarter, count = year // 4, row + 1
    if count < year:
        return min(row + quarter - count % quarter, len(levels))
    quarters = np.convolve(levels[count - year : count], np.ones(quarter), "valid")
    wait = int(quarters.argmin()) + quarter // 2
    due = row + (wait if wait >= quarter else wait + year)
    since = levels[row : due + year]
    is_calm = (since < np.maximum(np.maximum.accumulate(since) / 3, 0.5))[due - row :]
    return min(due + int(np.append(is_calm, True).argmax()), len(levels))


def _without_spikes(levels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The guard's rule, where the query's last level or a second query bears a rise out."""
    known = np.nan_to_num(levels).clip(0)
    heaviest = np.sort(known[:, best_first(weights)[:_WITNESSES]], axis=1)
    expected = GROWTH * np.vstack([known[:1], known[:-1]])
    if len(weights) > 1:
        expected = np.maximum(expected, heaviest[:, [-2]])
    excess = np.maximum(levels - expected, 0)
    return np.asarray(levels - excess * fault_chance(excess, 1 + expected))


def _trimmed(levels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each query's share in each period's trimmed mean; NaN in a period that is mostly blank."""
    order = levels.argsort(axis=1)
    cumulated = np.take_along_axis(weights * np.isfinite(levels), order, axis=1).cumsum(axis=1)
    cumulated /= np.where(cumulated[:, -1:] > TRIM, cumulated[:, -1:], np.nan)
    shares = np.empty(levels.shape)
    np.put_along_axis(shares, order, np.diff(cumulated.clip(TRIM, 1 - TRIM), prepend=TRIM), axis=1)
    return shares / (1 - 2 * TRIM)


def _usual_peak(levels: np.ndarray, year: int) -> float:
    """The median of the yearly highs, counting whole years back from the last period."""
    years = max(len(levels) // year, 1)
    highs = levels[-years * year :].reshape(years, -1).max(axis=1)
    # Queries that have hardly ever risen have no peak yet, and their own scale stands in.
    return peak if (peak := float(np.median(highs))) > 2 * BACKGROUND_LEVEL else 1.0


def _noise(plain: np.ndarray, past: slice, week: int) -> np.ndarray:
    """From the index's own roughness. As with counts, it grows with the root of the level."""
    roots = np.sqrt(plain + BACKGROUND_LEVEL)
    roughness = 2 * np.median(np.abs(_bends(roots[past], week)))
    return np.asarray(np.hypot(roots * roughness, BACKGROUND_LEVEL / 2))


def _usual_levels(plain: np.ndarray, per_year: float) -> np.ndarray:
    """The median over the same month or so of earlier years; NaN in the first."""
    reach = round(per_year / 26)
    backs = np.round(per_year * np.arange(1, YEARS + 1))[:, None] + np.arange(-reach, reach + 1)
    rows = np.arange(len(plain)) - backs.astype(int).reshape(-1, 1)
    (medians,) = column_quantiles(np.where(rows < 0, np.nan, plain[rows.clip(0)]), 0.5)
    return np.where(rows[reach] < 0, np.nan, medians)
