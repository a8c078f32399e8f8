"""Reading query, truth and panel files into tables."""

import gzip
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from core.cache import file_digest
from core.data.align import period_ends, period_numbers
from core.data.settings import DataSettings, ReadSettings
from core.data.table import Frequency, Reading, Table
from core.errors import InputError
from core.progress import SILENT, Monitor


def read_queries(paths: Sequence[Path], settings: ReadSettings, monitor: Monitor = SILENT) -> Table:
    frame = _frame(paths[0], ()).select_dtypes("number")
    leaks = [name for name in frame.columns[:1] if "(my " in name]
    return _table(frame.drop(columns=leaks), paths[0], "queries")


def read_truth(path: Path, settings: DataSettings, monitor: Monitor = SILENT) -> Table:
    frame = _frame(path, settings.where).select_dtypes("number").dropna(axis=1, how="all")
    return _table(frame[[settings.truth_column or frame.columns[0]]], path, "truth")


def read_panel(
    path: Path, settings: ReadSettings, column: str | None = None, monitor: Monitor = SILENT
) -> Table:
    frame = _frame(path, settings.where).dropna(axis=1, how="all")
    if frame.index.has_duplicates:
        area = frame.select_dtypes(exclude="number").nunique().idxmax()
        frame = frame.pivot(columns=area, values=column or frame.select_dtypes("number").columns[0])
    return _table(frame.select_dtypes("number"), path, "panel")


def _frame(path: Path, where: Sequence[str]) -> Any:
    import pandas as pd
    from epiweeks import Week

    file_digest(path)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        skip, line = next((i, x) for i, x in enumerate(file) if x[0] != "#" and {",", ";"} & set(x))
    frame = pd.read_csv(path, skiprows=skip, sep=";" if ";" in line else ",", na_values=["X"])
    frame = frame.rename(columns=str.strip).drop(columns="Unnamed: 0", errors="ignore")
    for name, value in (each.split("=", 1) for each in where):
        frame = frame[frame[name].astype(str) == value]
    named = {name.lower(): name for name in frame.columns[:8]}
    if "year" in named and "week" in named:
        weeks = zip(frame.pop(named["year"]), frame.pop(named["week"]), strict=True)
        days = [Week(int(year), int(week)).enddate() for year, week in weeks]
    else:
        days = frame.pop(named.get("year") or named.get("week_start") or frame.columns[0]).astype(
            str
        )
    try:
        return frame.set_axis(pd.to_datetime(days))
    except ValueError:
        raise InputError(f"{path} has no column of dates.") from None


def _table(frame: Any, path: Path, role: Any) -> Table:
    days = frame.index.to_numpy().astype("datetime64[D]")
    step = np.diff(np.unique(days)).astype(int).min()
    frequency: Frequency = (
        "daily" if step < 7 else "weekly" if step < 28 else "monthly" if step < 365 else "yearly"
    )
    if frequency == "weekly" and days[0].item().weekday() != 5:
        days = days + 6
    rows = period_numbers(days, days.min(), frequency)
    values = np.full((rows.max() + 1, frame.shape[1]), np.nan)
    values[rows] = frame.to_numpy(float)
    ends = period_ends(np.arange(len(values)), days.min(), frequency)
    reading = Reading(str(path), role, file_digest(path), (("frequency", frequency),))
    return Table(ends, frequency, tuple(frame.columns), values, (reading,))
