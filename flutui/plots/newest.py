"""The newest periods on a chart: incomplete figures, estimates, the outlook and what followed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from core.backtest.known import Archive
from core.data.table import Dataset
from core.support.text import figure
from flutui.plots.chart import Chart, Line

if TYPE_CHECKING:
    from core.nowcast import Estimate, Nowcast

TRUTH, ESTIMATE, BASELINE, PINNED, NOWCAST, INCOMPLETE, LATER, OUTLOOK = range(8)
"""The pens."""
_DOUBTED_HEADROOM = 1.5
_FAN = 0.05, 0.95, 0.25, 0.75
"""The edges of the 90% interval, then of the 50% one."""


def on_dates(ends: np.ndarray, dates: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The values that fall on `ends`; NaN where none does."""
    _, here, there = np.intersect1d(ends, dates, return_indices=True)
    placed = np.full(len(ends), np.nan)
    placed[here] = values[there]
    return placed


def with_newest(
    chart: Chart, archive: Archive, nowcast: "Nowcast | None", today: Dataset | None
) -> Chart:
    """A chart of dates with a symbol for each kind of figure, and a fan around the estimates.

    If it reaches the newest period, it is extended by any later estimates. `today` holds the
    figures as they now stand.
    """
    dataset = archive.dataset
    estimates, outlook = (nowcast.estimates, nowcast.outlook) if nowcast else ((), ())
    beyond = estimates + outlook if chart.x[-1] == dataset.ends[-1] else ()
    later_days = [each.date for each in beyond if each.date > dataset.ends[-1].item()]
    ends = np.append(chart.x, np.array(later_days, "M8[D]"))

    def extended(values: np.ndarray) -> np.ndarray:
        return np.append(values, np.full(len(later_days), np.nan))

    def placed(periods: "Sequence[Estimate]", level: float | None = None) -> np.ndarray:
        values = [each.quantiles[level] if level else each.estimate for each in periods]
        return on_dates(ends, np.array([each.date for each in periods], "M8[D]"), np.array(values))

    unsettled = np.where(np.isnan(dataset.truth), archive.reported, np.nan)
    label = "incomplete"
    if archive.doubt and not archive.doubt.revisions:
        # A typo must not flatten the rest of the chart.
        highest = _DOUBTED_HEADROOM * np.nanmax(dataset.truth)
        label = "doubted" + " (off the scale)" * bool((unsettled > highest).any())
        unsettled = np.minimum(unsettled, highest)
    newest = [
        Line("nowcast", placed(estimates), NOWCAST, "diamond"),
        Line("outlook", placed(outlook), OUTLOOK, "arrow"),
        Line(label, on_dates(ends, dataset.ends, unsettled), INCOMPLETE, "ring"),
    ]
    if today:
        newer = today.ends > dataset.ends[np.isfinite(dataset.truth)][-1]
        later = on_dates(ends, today.ends[newer], today.truth[newer])
        newest.append(Line("became", later, LATER, "cross"))
    lower, upper, *middle = (placed(estimates + outlook, level) for level in _FAN)
    if chart.band:
        lower, upper = (
            np.fmin(lower, extended(chart.band[0])),
            np.fmax(upper, extended(chart.band[1])),
        )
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


def outlook_words(nowcast: "Nowcast") -> str:
    """The furthest estimate, or nothing if there is no outlook."""
    if not nowcast.outlook:
        return ""
    last = nowcast.outlook[-1]
    interval = f"{figure(last.lower)} to {figure(last.upper)}"
    return f"by {last.date}: {figure(last.estimate)} ({interval})"
