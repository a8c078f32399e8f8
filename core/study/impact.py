"""The settings that describe an intervention."""

import datetime as dt
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from core.data.settings import ReadSettings
from core.support.settings import Parser, choice, date, many, path, setting, text


def _one_path(value: Any) -> Path:
    paths = many(path)(value)
    if len(paths) != 1:
        raise ValueError("expected one file, with every area in it")
    file: Path = paths[0]
    return file


def _areas(value: Any) -> tuple[str, ...]:
    """Kept as typed: only the panel can tell whether a comma is part of a name."""
    return tuple(filter(None, many(text)(value)))


def _date_or_year(month_day: str) -> Parser:
    def parse(value: Any) -> dt.date:
        typed = str(value).strip()
        return date(f"{typed}-{month_day}" if re.fullmatch(r"\d{4}", typed) else value)

    return parse


_first_day, _last_day = _date_or_year("01-01"), _date_or_year("12-31")


@dataclass(frozen=True, kw_only=True)
class ImpactSettings(ReadSettings):
    """A period belongs to a range of dates when its last day does. A bare year is all of it."""

    panel: Path | None = setting(
        None,
        _one_path,
        "a table of rates by area, a study, or query files with --truth",
        "PANEL",
        positional=True,
    )
    treated: tuple[str, ...] = setting(
        (), _areas, "the areas that had the intervention", "A,B", repeats=True
    )
    start: dt.date | None = setting(
        None, _first_day, "measure periods that end on or after DATE (or a year)", "DATE"
    )
    end: dt.date | None = setting(
        None, _last_day, "and on or before DATE (default: the panel's last)", "DATE"
    )
    fit_from: dt.date | None = setting(
        None, _first_day, "fit from DATE (default: 3 years, or 36 periods if longer)", "DATE"
    )
    fit_to: dt.date | None = setting(
        None, _last_day, "fit up to DATE, leaving a gap before --start (default: no gap)", "DATE"
    )
    controls: tuple[str, ...] = setting(
        (), _areas, "the areas to choose controls from (default: all others)", "C,D", repeats=True
    )
    exclude: tuple[str, ...] = setting(
        (), _areas, "areas that are never controls, such as totals", "E,F", repeats=True
    )
    column: str | None = setting(None, text, "a long panel's column of rates", "NAME")
    method: Literal["placebo", "bootstrap"] = setting(
        "placebo",
        choice("placebo", "bootstrap"),
        "calibrate by placebos (default), or use the published bootstrap, which is overconfident",
        "placebo|bootstrap",
    )
