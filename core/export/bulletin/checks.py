"""Reasons to treat a region's numbers with care, in a reader's words."""

import datetime as dt
from typing import NamedTuple

import numpy as np

from core.data.notes import counted
from core.data.table import PERIOD_NAMES
from core.export.bulletin.words import Unit, day_name, period_name
from core.export.verdict import interval_remark
from core.nowcast import Nowcast, flags


class Check(NamedTuple):
    label: str
    """Short enough for a table."""
    sentence: str


def checks_of(nowcast: Nowcast, others_date: dt.date) -> tuple[Check, ...]:
    """The gravest first. `others_date` is the newest period of most regions."""
    result, found = nowcast.result, []
    dataset, period = result.dataset, PERIOD_NAMES[result.dataset.frequency]

    def named(row: int) -> str:
        return period_name(dataset.ends[row].item(), dataset.frequency)

    if (end := dataset.ends[-1].item()) < others_date:
        found.append(Check("old data", f"The data end early, on {day_name(end)}."))
    if behind := flags.periods_behind(result):
        late = (
            f"There has been no official figure for {counted(behind, period)}, so the estimate is "
            "rougher than usual."
        )
        found.append(Check("late figures", late))
    if np.isfinite(dataset.figures.values[dataset.figures.ends > dataset.ends[-1]]).any():
        unused = "The search data end before the official figures, so the newest are not shown."
        found.append(Check("old searches", unused))
    elif (searched := result.archive.unused_queries_end) is not None:
        unused = f"The search data end early, on {day_name(searched.item())}, and were not used."
        found.append(Check("old searches", unused))
    elif result.study.queries and not dataset.names and nowcast.estimates:
        found.append(Check("no searches", "There are no search data, so the estimate is rougher."))
    if doubt := result.archive.doubt:
        label, kind = ("low report", "incomplete") if doubt.revisions else ("odd figure", "wrong")
        shown = Unit.of(dataset).exact(doubt.reported)
        doubted = (
            f"The official figure for {named(doubt.row)}, {shown}, "
            f"looks {kind}, so it was not taken as final."
        )
        found.append(Check(label, doubted))
    if nowcast.estimates and (query := nowcast.estimates[-1].spiking_query):
        spike = (
            f"The estimate rests on a jump in one search, '{query}', which may be a false alarm."
        )
        found.append(Check("search spike", spike))
    if faults := flags.query_faults(result):
        gap = f"Some search data for {named(max(faults))} are missing or were not updated."
        found.append(Check("search gap", gap))
    if interval_remark(result.metrics):
        narrow = "The likely range has often missed the final figure, so allow a wider one."
        found.append(Check("weak record", narrow))
    return tuple(found)
