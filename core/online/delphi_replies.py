"""Delphi Epidata's regions, and its replies as each region's reports."""

import csv
import datetime as dt
import io
import re
from collections import defaultdict

from core.support.errors import FlutuiError, InputError

Reports = dict[dt.date, dict[dt.date, float]]
"""By week and then by the day of the report, oldest first."""

_PREFIXES = {
    "hhs": "hhs",
    "census_division": "cen",
    **{level: f"{level}:" for level in ("census_region", "county", "hrr", "msa", "hsa_nci")},
}
"""The levels whose regions are numbered, and what stands before the number in a region's name."""
_ALL_AGES = ("", "all", "total", "overall")
_NO_VALUE = ("", "na", "nan", "null")


def geography(typed: str) -> tuple[str, str | None]:
    """Delphi's level, and the region wanted from it (None for all)."""
    code = typed.lower().replace(" ", "")
    if code in ("us", "nat", "nation", "national"):
        return "nation", "us"
    for level, prefix in _PREFIXES.items():
        if match := re.fullmatch(rf"(?:{level}|{prefix}):?(\d*)", code):
            return level, prefix + match[1] if match[1] else None
    if not re.fullmatch("[a-z_]{2,30}", code):
        raise InputError(
            f"--region {typed!r}: expected us, a state such as tx, hhs4, cen2, or states."
        )
    return "state", None if code in ("state", "states") else code


def reports_by_region(
    body: bytes, level: str, until: dt.date | None, host: str
) -> dict[str, Reports]:
    """The figures for all ages that had been reported by `until`."""
    regions: dict[str, Reports] = defaultdict(lambda: defaultdict(dict))
    try:
        reader = csv.DictReader(io.StringIO(body.decode("utf-8-sig")), restval="")
        columns = set(reader.fieldnames or ())
        week_column = "time_value" if "time_value" in columns else "reference_time"
        if body and not {"geo_value", "report_time", week_column, "value"} <= columns:
            raise ValueError("columns are missing")
        for row in sorted(filter(_is_whole, reader), key=lambda row: row["report_time"]):
            week, day = (dt.date.fromisoformat(row[c][:10]) for c in (week_column, "report_time"))
            if until is None or day <= until:
                code = row["geo_value"].lower()
                region = _PREFIXES.get(level, "") + code if code.isdigit() else code
                regions[region][week][day] = float(row["value"])
    except (ValueError, csv.Error) as error:
        raise FlutuiError(f"{host} did not send Delphi's CSV. Nothing was written.") from error
    return regions


def _is_whole(row: dict[str, str]) -> bool:
    """Delphi also gives age groups, and totals in which places that did not report count as 0."""
    is_all_ages = row.get("age_group", "").lower() in _ALL_AGES
    has_value = row["value"].lower() not in _NO_VALUE
    return is_all_ages and has_value and "zero" not in row.get("fill_method", "")
