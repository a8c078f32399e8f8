"""One region: its recent course, the queries behind it, and how accurate it has been."""

import numpy as np

from core.data.table import PERIODS_PER_YEAR, Dataset
from core.export.bulletin import Standing
from core.support.text import figure
from flutui.app.widgets.sheet import Column, Sheet
from flutui.plots.chart import Chart, Line
from flutui.plots.newest import TRUTH, outlook_words, with_newest

# The chart shows this share of a year, within these numbers of periods.
_YEARS_SHOWN = 0.5
_FEWEST_SHOWN, _MOST_SHOWN = 18, 60


def recent_chart(region: Standing, today: Dataset | None) -> Chart:
    """It always starts among the final figures, however many estimates follow them."""
    archive, usual = (
        region.nowcast.result.archive,
        _YEARS_SHOWN * PERIODS_PER_YEAR[region.frequency],
    )
    dataset, count = archive.dataset, int(np.clip(usual, _FEWEST_SHOWN, _MOST_SHOWN))
    rows = slice(-count - len(archive.pending), None)
    levels = region.thresholds._asdict() if region.thresholds else {}
    chart = Chart(
        dataset.ends[rows],
        (Line("final", dataset.truth[rows], TRUTH),),
        levels=tuple((value, name.replace("_", " ")) for name, value in levels.items()),
    )
    return with_newest(chart, archive, region.nowcast, today)


def drivers_sheet(region: Standing) -> Sheet:
    shares = region.estimate.drivers if region.estimate else ()
    amounts = np.array([share.contribution for share in shares], float)
    columns = [Column("query", [share.query for share in shares]), Column("adds", amounts, "+")]
    return Sheet(
        columns, empty="No query has a part." if region.estimate else "Nothing to estimate."
    )


def readout(region: Standing, today: Dataset | None) -> str:
    """What the newest figure later became, and where the outlook ends."""
    later = today.truth[today.ends == np.datetime64(region.date)] if today else np.zeros(0)
    became = [f"became {region.unit.exact(each)}" for each in later[np.isfinite(later)]]
    return "  ".join(filter(None, [*became, outlook_words(region.nowcast)]))


def record(region: Standing) -> str:
    if not region.estimate:
        return ""
    metrics, naive = region.nowcast.result.metrics, region.nowcast.result.baselines["naive"]
    return (
        f"Last {metrics.n:,} {region.period}s: error {figure(metrics.mae)} "
        f"({naive.label}: {figure(naive.metrics.mae)}). Interval held {metrics.coverage:.0%}."
    )
