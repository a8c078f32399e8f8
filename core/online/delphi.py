"""Weekly US figures from Delphi Epidata: ILINet, NHSN admissions and NSSP emergency visits."""

import datetime as dt
import os
from typing import NamedTuple

from core.data.notes import counted, listing
from core.online.delphi_replies import Reports, geography, reports_by_region
from core.online.saving import Fetched, destination_of, staleness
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


class _Series(NamedTuple):
    job: str
    source: str
    signal: str
    heading: str


def fetch_delphi(settings: DelphiSettings, monitor: Monitor = SILENT) -> Fetched:
    """The figures as they were known on a day, or every report of them up to that day."""
    level, region = geography(settings.region)
    series, day = _series(settings, level), settings.as_of or dt.date.today()
    if day > dt.date.today():
        raise InputError(f"--as-of {day} is in the future. Leave it out for the newest figures.")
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
    shape = _changes if settings.history else _newest
    header, rows = shape(chosen, weeks, series.heading)
    destination.write({settings.out.name: csv_text(header, rows)})
    summary = f"{counted(len(weeks), 'week')} of {series.signal}, ending {weeks[0]} to {weeks[-1]}"
    if settings.history:
        summary += f", in {counted(len({row[1] for row in rows}), 'report')}"
    lasts = {name: max(reports) for name, reports in regions.items()}
    warnings = staleness(max(lasts.values()), day, _STALE_DAYS) + _stopped(list(chosen), lasts)
    return Fetched(settings.out, summary, warnings)


def _series(settings: DelphiSettings, level: str) -> _Series:
    if isinstance(settings, NhsnSettings):
        name = settings.disease
        signal = f"confirmed_admissions_{name}_ew"
        return _Series(f"nhsn {name}", "nhsn", signal, f"{name} admissions")
    if isinstance(settings, NsspSettings):
        name = settings.disease
        signal = f"pct_ed_visits_{name.replace('flu', 'influenza')}"
        return _Series(f"nssp {name}", "nssp", signal, f"%{name} visits")
    asked = settings.signal if isinstance(settings, IlinetSettings) else None
    signal = asked or ("ili" if level == "state" else "wili")
    return _Series("ilinet", "fluview_ilinet", signal, "%ILI")


def _download(
    series: _Series, level: str, settings: DelphiSettings, monitor: Monitor
) -> dict[str, Reports]:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
    parameters = {"source": series.source, "signal": series.signal, "geo_type": level}
    if settings.as_of and not settings.history:
        parameters["snapshot_date"] = str(settings.as_of)
    advice = f"Without a valid key in {KEY_VARIABLE}, Delphi allows 3 snapshots a minute."
    monitor.step(f"Fetching {series.signal}")
    secrets = {"token": key} if key else {}
    with Service(settings.base_url, monitor, secrets, when_limited=advice) as service:
        body = service.get("archive/" if settings.history else "snapshot/", parameters)
    until = settings.as_of if settings.history else None
    if not (regions := reports_by_region(body or b"", level, until, service.host)):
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


def _changes(regions: dict[str, Reports], weeks: list[dt.date], heading: str) -> Rows:
    """A row for each figure that a report added or changed."""
    rows = []
    for week in weeks:
        for name, reports in regions.items():
            before = None
            for day, value in reports.get(week, {}).items():
                if value != before:
                    rows.append((week, day, name, value))
                before = value
    # One region's column is named as it is without the history, so that a study suits both.
    named = f"{heading} {next(iter(regions))}" if len(regions) == 1 else heading
    return ["week_ending", "as_of", "region", named], rows


def _stopped(chosen: list[str], lasts: dict[str, dt.date]) -> tuple[str, ...]:
    newest = max(lasts.values())
    stopped = {name for name, last in lasts.items() if (newest - last).days > _STOPPED_DAYS}
    warnings = []
    for name in filter(stopped.__contains__, chosen):
        successor = _SUCCESSORS.get(name)
        more = f" It continues only as {successor}." if successor in lasts.keys() - stopped else ""
        warnings.append(f"The figures for {name} stop at {lasts[name]}, not {newest}.{more}")
    return tuple(warnings)
