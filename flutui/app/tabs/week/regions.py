"""The table of regions: a row of `Standing` each, or the reason that there is none."""

from collections.abc import Callable, Mapping, Sequence
from typing import get_args

import numpy as np

from core.export.bulletin import Standing
from core.export.bulletin.words import chance_text
from core.nowcast.intensity import Intensity
from flutui.app.widgets.sheet import Column, Sheet

_RECENT = 12
_BARS, _ASCII_BARS = "▁▂▃▄▅▆▇", "_.-=*#"
_ARROWS = {"rising": "▲^", "falling": "▼v", "no clear change": "►>"}
_FLAGS = {"yes": "!", "no": " "}
_MOST_CHECKS = 2

Row = Standing | str | None
"""Where a region stands, why that is not known, or None while it is being worked out."""


def regions_sheet(
    rows: Mapping[str, Row], order: Sequence[int], is_stale: bool, is_ascii: bool
) -> Sheet:
    found = [row for row in rows.values() if isinstance(row, Standing)]

    def each(value: Callable[[Standing], object], otherwise: object) -> list[object]:
        return [value(row) if isinstance(row, Standing) else otherwise for row in rows.values()]

    def column(
        title: str,
        text: Callable[[Standing], str],
        key: Callable[[Standing], float],
        optional: bool = False,
        right: bool = True,
    ) -> Column:
        keys = np.array(each(key, np.nan), float)
        return Column(title, each(text, ""), keys=keys, optional=optional, right=right)

    def rising(row: Standing) -> str:
        arrow = _ARROWS[row.direction][is_ascii] if row.direction else ""
        return f"{arrow} {chance_text(row.chance_of_rise):>3}" if arrow and row.estimate else arrow

    checks = [_checks(row) for row in rows.values()]
    periods = f"{found[0].period}s" if found else "periods"
    bars = _ASCII_BARS if is_ascii else _BARS
    columns = [
        Column("to check", ["yes" if text else "no" for text in checks], marks=_FLAGS),
        Column("region", list(rows)),
        column(f"last {_RECENT} {periods}", lambda row: _spark(row, bars), _growth, True, False),
        column("last report", lambda row: row.unit.exact(_reported(row)), _reported, True),
        column("estimate", lambda row: row.value_text, lambda row: row.value),
        column("90% interval", lambda row: row.range_text, _interval_width),
        column("level", lambda row: row.level or "", _level_rank, right=False),
        column("rising?", rising, lambda row: row.chance_of_rise, right=False),
    ]
    if any(row.outlook for row in found):
        columns.append(column("outlook", lambda row: _ahead(row, is_ascii), _last_ahead, True))
    counts = np.array([len(text) for text in checks], float)
    columns.append(Column("check", checks, keys=counts, optional=True))
    is_high = each(lambda row: row.level in ("high", "very high"), False)

    def tone(row: int) -> str:
        return "muted" if is_stale else "chosen" * bool(is_high[row])

    return Sheet(columns, np.array(order, int), tone)


def _checks(row: Row) -> str:
    if not isinstance(row, Standing):
        return "no estimate" if row else ""
    labels = [check.label for check in row.checks]
    return ", ".join(labels[:_MOST_CHECKS]) + ", …" * (len(labels) > _MOST_CHECKS)


def _spark(row: Standing, bars: str) -> str:
    """From zero, so that a flat course looks flat."""
    recent = row.course[-_RECENT:]
    low, high = np.nanmin(recent, initial=0), np.nanmax(recent, initial=0)
    heights = (recent - low) / (high - low or 1) * (len(bars) - 1)
    return "".join(" " if np.isnan(height) else bars[round(height)] for height in heights)


def _growth(row: Standing) -> float:
    return row.value / (row.before(_RECENT - 1) or np.nan)


def _reported(row: Standing) -> float:
    reported = row.nowcast.result.archive.reported
    return float(reported[np.isfinite(reported)][-1])


def _interval_width(row: Standing) -> float:
    return row.estimate.upper - row.estimate.lower if row.estimate else np.nan


def _level_rank(row: Standing) -> float:
    return get_args(Intensity).index(row.level) if row.level else np.nan


def _last_ahead(row: Standing) -> float:
    return row.outlook[-1].estimate if row.outlook else np.nan


def _ahead(row: Standing, is_ascii: bool) -> str:
    arrow = _ARROWS[row.direction_ahead][is_ascii] if row.direction_ahead else " "
    return f"{row.unit.about(_last_ahead(row))} {arrow}" if row.outlook else ""
