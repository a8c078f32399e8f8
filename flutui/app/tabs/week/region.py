"""One region's recent course as a chart, and the queries behind its newest estimate."""

import numpy as np

from core.data.table import PERIODS_PER_YEAR, Dataset
from core.export.bulletin import Standing
from flutui.app.widgets.sheet import Column, Sheet
from flutui.plots.chart import Chart, Line
from flutui.plots.newest import TRUTH, with_newest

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
