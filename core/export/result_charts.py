"""What the charts of a run or a nowcast show, in the terminal and on a page alike."""

import datetime as dt
import statistics
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core.backtest.results import Result
from core.data.dates.periods import period_ends, period_numbers
from core.data.dates.seasons import season_years
from core.data.table import PERIODS_PER_YEAR, Dataset
from core.export.chart import Chart, Line, Pen, Ticks
from core.nowcast import Estimate, Nowcast
from core.outlook.season import Season
from core.panel.archive import Archive
from core.support.text import figure

_DOUBTED_HEADROOM = 1.5
_FAN = 0.05, 0.95, 0.25, 0.75
"""The edges of the 90% interval, then of the 50% one."""
# The recent course is this share of a year, within these numbers of periods.
_YEARS_SHOWN = 0.5
_FEWEST_SHOWN, _MOST_SHOWN = 18, 60
# A season's chart shows this many earlier ones, and at least this share of a year before today.
_PAST_SEASONS, _LEAD_IN = 5, 0.25
_PEAK_ROOM = 1.75


class Peak(NamedTuple):
    """A season's, as the low end of its 90% range, its median and the high end."""

    dates: tuple[dt.date, dt.date, dt.date]
    sizes: tuple[float, float, float]


def estimates_chart(result: Result, baseline: str = "") -> Chart:
    """The test periods, with a rule where each season starts. `baseline` names one to add."""
    rows, backtest = estimated_rows(result), result.backtest
    name = "index" if result.unit == "index" else "estimate"
    lines = [Line(name, backtest.estimate[rows], Pen.ESTIMATE)]
    if result.is_checked:
        lines.insert(0, Line("truth", result.dataset.truth[rows], Pen.TRUTH))
    elif result.index:
        unusual = np.where(result.index.unusual, backtest.estimate, np.nan)
        lines.insert(0, Line("unusual", unusual[rows], Pen.PEAK, "peak"))
        if not result.borrowed:
            lines.append(Line("usual", result.index.usual[rows], Pen.PAST))
    if other := result.baselines.get(baseline):
        lines.append(Line(other.label, other.estimate[rows], Pen.BASELINE))
    band = backtest.lower[rows], backtest.upper[rows]
    return Chart(result.dataset.ends[rows], tuple(lines), band, season_marks(result, rows))


def tested_rows(result: Result) -> np.ndarray:
    """The periods that are scored or, with no official figures, all that are estimated."""
    estimated = np.flatnonzero(np.isfinite(result.backtest.estimate))
    return result.scored if result.is_checked else estimated


def own_line(result: Result) -> Line:
    """The final figures or, with none, the estimates that stand in for them."""
    if result.is_checked:
        return Line("final", result.dataset.truth, Pen.TRUTH)
    return Line("borrowed" if result.borrowed else "index", result.backtest.estimate, Pen.ESTIMATE)


def estimated_rows(result: Result) -> np.ndarray:
    """Every period from the first estimate to the last, or all of them if there is none."""
    ends = result.dataset.ends
    rows = np.concatenate([tested_rows(result), result.pending]).astype(int)
    return np.arange(rows.min(), rows.max() + 1) if len(rows) else np.arange(len(ends))


def season_marks(result: Result, rows: np.ndarray) -> tuple[int, ...]:
    """Where each season starts among the consecutive `rows`."""
    starts = (season.rows[0] for season in result.seasons if len(season.rows))
    return tuple(int(start - rows[0]) for start in starts if rows[0] < start <= rows[-1])


def recent_chart(nowcast: Nowcast, today: Dataset | None = None) -> Chart:
    """It always starts among the final figures, however many estimates follow them."""
    archive = nowcast.result.archive
    usual = _YEARS_SHOWN * PERIODS_PER_YEAR[archive.dataset.frequency]
    rows = slice(-int(np.clip(usual, _FEWEST_SHOWN, _MOST_SHOWN)) - len(nowcast.estimates), None)
    own = own_line(nowcast.result)
    final = replace(own, values=own.values[rows])
    chart = Chart(archive.dataset.ends[rows], (final,), levels=_levels(nowcast))
    return with_newest(chart, archive, nowcast, today)


def season_chart(nowcast: Nowcast, today: Dataset | None = None) -> Chart:
    """This season over the earlier ones, with its likely peak. With neither, the recent course."""
    result = nowcast.result
    dataset, own, figures = result.dataset, own_line(result), result.archive.whole_truth()
    history = (
        (figures.ends, figures.values[:, 0]) if result.is_checked else (dataset.ends, own.values)
    )
    per_year = PERIODS_PER_YEAR[dataset.frequency]

    def dates(steps: np.ndarray) -> np.ndarray:
        """Of the periods that are these many after the newest."""
        return period_ends(steps, dataset.ends[-1], dataset.frequency)

    around = np.arange(-round(per_year), round(per_year) + 1)
    years = season_years(dates(around), result.plan.season_start)
    this_season = around[years == years[around == 0]]
    first = min(this_season[0], -round(_LEAD_IN * per_year) - len(result.pending))
    first = max(first, 1 - max(len(history[0]), len(dataset.ends)))
    last = max(this_season[-1], len(nowcast.outlook))
    if season := nowcast.season:
        last = max(last, period_numbers(season.ends[-1], dataset.ends[-1], dataset.frequency))
    steps = np.arange(first, last + 1)
    earlier = [
        on_dates(dates(steps - round(back * per_year)), *history)
        for back in range(1, _PAST_SEASONS + 1)
    ]
    past = [Line("past seasons", each, Pen.PAST) for each in earlier if np.isfinite(each).sum() > 1]
    if not (past or season) or dataset.frequency == "yearly":
        return recent_chart(nowcast, today)
    final = replace(own, values=on_dates(dates(steps), dataset.ends, own.values))
    chart = Chart(dates(steps), (final,), ticks=_months(dates(steps)), levels=_levels(nowcast))
    chart = with_newest(chart, result.archive, nowcast, today)
    # One pandemic among the past seasons must not flatten this one, and nor must a wide range.
    top = max(chart.y_limits[1], statistics.median_low([np.nanmax(e.values) for e in past] or [0]))
    if season:
        peak = likely_peak(season)
        first_day, day, last_day = np.array(peak.dates, "M8[D]").astype(float).tolist()
        lower, size, upper = peak.sizes
        point = np.where(chart.x.astype(float) == day, size, np.nan)
        past.insert(0, Line("likely peak", point, Pen.PEAK, "peak"))
        box = (first_day, last_day), (lower, upper)
        chart = replace(chart, box=box if lower < upper else None)
        top = max(top, min(upper, _PEAK_ROOM * size))
    return replace(chart, lines=(*chart.lines, *past), top=top)


def likely_peak(season: Season) -> Peak:
    days, chances = zip(*sorted(season.peak_week.items()), strict=True)
    levels = _FAN[0], 0.5, _FAN[1]
    first, middle, last = (days[at] for at in np.searchsorted(np.cumsum(chances), levels))
    lower, size, upper = (season.peak_size[level] for level in levels)
    return Peak((first, middle, last), (lower, size, upper))


def _months(ends: np.ndarray) -> Ticks:
    """Every other month, by its name alone, since the seasons are of different years."""
    months = np.arange(ends[0].astype("M8[M]"), ends[-1].astype("M8[M]")) + np.timedelta64(1, "M")
    days = months[months.astype(int) % 2 == 0].astype("M8[D]")
    return tuple((float(day.astype(int)), f"{day.item():%b}") for day in days)


def _levels(nowcast: Nowcast) -> Ticks:
    starts = nowcast.thresholds._asdict() if nowcast.thresholds else {}
    return tuple((value, name.replace("_", " ")) for name, value in starts.items())


def on_dates(ends: np.ndarray, dates: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The values that fall on `ends`; NaN where none does."""
    _, here, there = np.intersect1d(ends, dates, return_indices=True)
    placed = np.full(len(ends), np.nan)
    placed[here] = values[there]
    return placed


def with_newest(
    chart: Chart, archive: Archive, nowcast: Nowcast | None, today: Dataset | None
) -> Chart:
    """A chart of dates with a symbol for each kind of figure, and a fan around the estimates.

    If it reaches the newest period, it is extended by any later estimates. `today` holds the
    figures as they now stand.
    """
    dataset = archive.dataset
    estimates, outlook = (nowcast.estimates, nowcast.outlook) if nowcast else ((), ())
    beyond = estimates + outlook if chart.x[-1] >= dataset.ends[-1] else ()
    later_days = [each.date for each in beyond if each.date > chart.x[-1].item()]
    ends = np.append(chart.x, np.array(later_days, "M8[D]"))

    def extended(values: np.ndarray) -> np.ndarray:
        return np.append(values, np.full(len(later_days), np.nan))

    def placed(periods: Sequence[Estimate], level: float | None = None) -> np.ndarray:
        values = [each.quantiles[level] if level else each.estimate for each in periods]
        return on_dates(ends, np.array([each.date for each in periods], "M8[D]"), np.array(values))

    unsettled = np.where(np.isnan(dataset.truth), archive.reported, np.nan)
    label = "incomplete"
    if archive.doubt and not (archive.doubt.revisions or archive.doubt.is_believed):
        # A typo must not flatten the rest of the chart.
        highest = _DOUBTED_HEADROOM * np.nanmax(dataset.truth)
        label = "doubted (off the scale)" if (unsettled > highest).any() else "doubted"
        unsettled = np.minimum(unsettled, highest)
    newest = [
        Line("nowcast", placed(estimates), Pen.NOWCAST, "diamond"),
        Line("outlook", placed(outlook), Pen.OUTLOOK, "arrow"),
        Line(label, on_dates(ends, dataset.ends, unsettled), Pen.INCOMPLETE, "ring"),
    ]
    if today and dataset.has_figures:
        newer = today.ends > dataset.ends[np.isfinite(dataset.truth)][-1]
        later = on_dates(ends, today.ends[newer], today.truth[newer])
        newest.append(Line("became", later, Pen.LATER, "cross"))
    lower, upper, *middle = (placed(estimates + outlook, level) for level in _FAN)
    if chart.band:
        lower = np.fmin(lower, extended(chart.band[0]))
        upper = np.fmax(upper, extended(chart.band[1]))
    return replace(
        chart,
        x=ends,
        lines=(
            *(line for line in newest if np.isfinite(line.values).any()),
            *(replace(line, values=extended(line.values)) for line in chart.lines),
        ),
        band=(lower, upper),
        inner_band=(middle[0], middle[1]),
        skipped=archive.skipping(ends) if chart.skipped is None else extended(chart.skipped) == 1,
    )


def outlook_words(nowcast: Nowcast) -> str:
    """The furthest estimate, or nothing if there is no outlook."""
    if not nowcast.outlook:
        return ""
    last = nowcast.outlook[-1]
    interval = f"{figure(last.lower)} to {figure(last.upper)}"
    return f"by {last.date}: {figure(last.estimate)} ({interval})"
