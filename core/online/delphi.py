"""Weekly US figures from Delphi Epidata: ILINet, NHSN admissions and NSSP emergency visits."""

import datetime as dt
import os
import re
from collections import defaultdict
from typing import NamedTuple

from core.data.notes import counted, listing
from core.online.saving import (
    Fetched,
    Reports,
    changes,
    csv_rows,
    destination_of,
    expecting,
    report_day,
    staleness,
)
from core.online.settings import DelphiSettings, IlinetSettings, NhsnSettings, NsspSettings
from core.support.download import Service
from core.support.errors import FlutuiError, InputError
from core.support.owner import Owner
from core.support.progress import SILENT, Monitor
from core.support.text import Rows, csv_text

KEY_VARIABLE = "DELPHI_EPIDATA_KEY"
_STALE_DAYS = 20
"""CDC publishes a week on the next Friday, so its newest figure is at most 13 days old."""
_STOPPED_DAYS = 14
"""A region may miss a report or two without having stopped."""
_SUCCESSORS = {"ny": "ny_minus_nyc"}
_PREFIXES = {
    "hhs": "hhs",
    "census_division": "cen",
    **{level: f"{level}:" for level in ("census_region", "county", "hrr", "msa", "hsa_nci")},
}
"""The levels whose regions are numbered, and what stands before the number in a region's name."""
_ALL_AGES = ("", "all", "total", "overall")
_NO_VALUE = ("", "na", "nan", "null")
_AVERAGED_LEVELS = ("hhs", "census_division", "census_region", "hrr", "msa")
"""Delphi builds NSSP's figures for these from smaller places, so they need a fill method."""


class _DelphiSeries(NamedTuple):
    job: str
    source: str
    signal: str
    heading: str


def fetch_delphi(settings: DelphiSettings, monitor: Monitor = SILENT) -> Fetched:
    """The figures as they were known on a day, or every report of them up to that day."""
    level, region = _geography(settings.region)
    series, day = _series(settings, level), report_day(settings.as_of)
    start = f"week_ending,{series.heading} " + (f"{region}\n" if region else "")
    owner = Owner(series.job, region or level)
    destination = destination_of(settings.out, settings.replace, owner, start)
    regions = _download(series, level, settings, monitor)
    if region and region not in regions:
        raise InputError(
            f"There is no region {region!r}. Delphi has {listing(sorted(regions), 60)}."
        )
    chosen = {name: regions[name] for name in ([region] if region else sorted(regions))}
    weeks = sorted(set().union(*chosen.values()))
    if settings.history:
        header, rows = _history(chosen, series.heading)
    else:
        header, rows = _newest(chosen, weeks, series.heading)
    destination.write({settings.out.name: csv_text(header, rows)})
    summary = f"{counted(len(weeks), 'week')} of {series.signal}, ending {weeks[0]} to {weeks[-1]}"
    if settings.history:
        summary += f", in {counted(len({row[1] for row in rows}), 'report')}"
    lasts = {name: max(reports) for name, reports in regions.items()}
    warnings = staleness(max(lasts.values()), day, _STALE_DAYS) + _stopped(list(chosen), lasts)
    return Fetched(settings.out, summary, warnings)


def _series(settings: DelphiSettings, level: str) -> _DelphiSeries:
    if isinstance(settings, NhsnSettings):
        name = settings.disease
        signal = f"confirmed_admissions_{name}_ew"
        return _DelphiSeries(f"nhsn {name}", "nhsn", signal, f"{name} admissions")
    if isinstance(settings, NsspSettings):
        name = settings.disease
        signal = f"pct_ed_visits_{name.replace('flu', 'influenza')}"
        return _DelphiSeries(f"nssp {name}", "nssp", signal, f"%{name} visits")
    asked = settings.signal if isinstance(settings, IlinetSettings) else None
    signal = asked or ("ili" if level == "state" else "wili")
    return _DelphiSeries("ilinet", "fluview_ilinet", signal, "%ILI")


def _download(
    series: _DelphiSeries, level: str, settings: DelphiSettings, monitor: Monitor
) -> dict[str, Reports]:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
    parameters = {"source": series.source, "signal": series.signal, "geo_type": level}
    if series.source == "nssp" and level in _AVERAGED_LEVELS:
        parameters["fill_method"] = "fill_ave"
    if settings.as_of and not settings.history:
        parameters["snapshot_date"] = str(settings.as_of)
    advice = f"Without a valid key in {KEY_VARIABLE}, Delphi allows 3 snapshots a minute."
    monitor.step(f"Fetching {series.signal}")
    secrets = {"token": key} if key else {}
    with Service(settings.base_url, monitor, secrets, when_limited=advice) as service:
        body = service.get("archive/" if settings.history else "snapshot/", parameters)
    until = settings.as_of if settings.history else None
    if not (body and (regions := _reports_by_region(body, level, until, service.host))):
        raise FlutuiError(
            f"{service.host} sent an empty reply for {series.signal} by {level} as of "
            f"{settings.as_of or 'today'}. Nothing was written. Try another series or region, "
            "or a later --as-of."
        )
    return regions


def _newest(regions: dict[str, Reports], weeks: list[dt.date], heading: str) -> Rows:
    """A column for each region."""
    columns = [{week: days[max(days)] for week, days in each.items()} for each in regions.values()]
    rows = [[week, *(column.get(week) for column in columns)] for week in weeks]
    return ["week_ending", *(f"{heading} {name}" for name in regions)], rows


def _history(regions: dict[str, Reports], heading: str) -> Rows:
    # One region's column is named as it is without the history, so that a study suits both.
    named = f"{heading} {next(iter(regions))}" if len(regions) == 1 else heading
    return ["week_ending", "as_of", "region", named], list(changes(regions))


def _stopped(chosen: list[str], lasts: dict[str, dt.date]) -> tuple[str, ...]:
    newest = max(lasts.values())
    stopped = {name for name, last in lasts.items() if (newest - last).days > _STOPPED_DAYS}
    warnings = []
    for name in filter(stopped.__contains__, chosen):
        successor = _SUCCESSORS.get(name)
        more = f" It continues only as {successor}." if successor in lasts.keys() - stopped else ""
        warnings.append(f"The figures for {name} stop at {lasts[name]}, not {newest}.{more}")
    return tuple(warnings)


def _geography(typed: str) -> tuple[str, str | None]:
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


def _reports_by_region(
    body: bytes, level: str, until: dt.date | None, host: str
) -> dict[str, Reports]:
    """The figures for all ages that had been reported by `until`."""
    regions: dict[str, Reports] = defaultdict(lambda: defaultdict(dict))
    with expecting("Delphi's CSV. Nothing was written.", host):
        rows = csv_rows(body, {"geo_value", "report_time", "value"})
        for row in sorted(filter(_is_whole, rows), key=lambda row: row["report_time"]):
            dates = row.get("time_value") or row["reference_time"], row["report_time"]
            week, day = (dt.date.fromisoformat(text[:10]) for text in dates)
            if until is None or day <= until:
                code = row["geo_value"].lower()
                region = _PREFIXES.get(level, "") + code if code.isdigit() else code
                regions[region][week][day] = float(row["value"])
    return regions


def _is_whole(row: dict[str, str]) -> bool:
    """Delphi also gives age groups, and totals in which places that did not report count as 0."""
    is_all_ages = row.get("age_group", "").lower() in _ALL_AGES
    has_value = row["value"].lower() not in _NO_VALUE
    return is_all_ages and has_value and "zero" not in row.get("fill_method", "")
