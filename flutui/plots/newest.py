"""The newest periods on a chart: incomplete figures, estimates, and what the figures became."""

from typing import TYPE_CHECKING

import numpy as np

from core.backtest.known import Archive
from core.data.table import Dataset
from flutui.plots.chart import Line

if TYPE_CHECKING:
    from core.nowcast import Nowcast

TRUTH, ESTIMATE, BASELINE, PINNED, NOWCAST, INCOMPLETE, LATER = range(7)
"""The pens."""


def on_dates(ends: np.ndarray, dates: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The values that fall on `ends`; NaN where none does."""
    _, here, there = np.intersect1d(ends, dates, return_indices=True)
    placed = np.full(len(ends), np.nan)
    placed[here] = values[there]
    return placed


def estimated(nowcast: "Nowcast", ends: np.ndarray, field: str) -> np.ndarray:
    """One field of the nowcast's estimates, on these dates."""
    dates = np.array([each.date for each in nowcast.estimates], "M8[D]")
    return on_dates(ends, dates, np.array([getattr(each, field) for each in nowcast.estimates]))


def newest_lines(
    ends: np.ndarray, archive: Archive, nowcast: "Nowcast | None", today: Dataset | None
) -> list[Line]:
    """Each has a symbol of its own. `today` holds the figures as they now stand."""
    dataset, lines = archive.dataset, []
    if nowcast:
        lines.append(Line("nowcast", estimated(nowcast, ends, "estimate"), NOWCAST, "diamond"))
    unsettled = np.where(np.isnan(dataset.truth), archive.reported, np.nan)
    label = "doubted" if archive.doubt and not archive.doubt.revisions else "incomplete"
    lines.append(Line(label, on_dates(ends, dataset.ends, unsettled), INCOMPLETE, "ring"))
    if today:
        newer = today.ends > dataset.ends[np.isfinite(dataset.truth)][-1]
        later = on_dates(ends, today.ends[newer], today.truth[newer])
        lines.append(Line("became", later, LATER, "cross"))
    return [line for line in lines if np.isfinite(line.values).any()]
