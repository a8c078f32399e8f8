"""Weekly European consultation rates from ERVISS, the summary that ECDC and WHO publish."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from core.data.notes import counted, listing
from core.data.series.places import Places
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
from core.online.settings import ErvissSettings
from core.support import cache
from core.support.download import Service
from core.support.errors import FlutuiError, InputError
from core.support.owner import Owner
from core.support.progress import SILENT, Monitor
from core.support.text import csv_text

Release = list[Any]
"""A country, the Sunday that ends a week as text, and its rate, for each figure."""

FIRST_RELEASE = dt.date(2023, 11, 24)
_FILE = "ILIARIRates.csv"
# The releases cannot be listed. They come on Fridays, and on a day nearby around holidays.
_DAYS_FROM_FRIDAY = (0, -1, 1, 2, 3, -2, -3)
_STALE_DAYS = 20
# Elsewhere the rates are per 100,000 people.
_UNITS = {
    **dict.fromkeys(["Cyprus", "Luxembourg", "Malta"], "percent"),
    "Finland": "per-100000 consultations",
}


def fetch_erviss(settings: ErvissSettings, monitor: Monitor = SILENT) -> Fetched:
    """The rates as they were known on a day, or every release of them up to that day."""
    day, heading = report_day(settings.as_of), f"{settings.indicator.upper()} consultation rate"
    owner = Owner("erviss", f"{settings.indicator} {settings.age} {settings.region}".casefold())
    destination = destination_of(settings.out, settings.replace, owner, None)
    with Service(settings.base_url, monitor) as service:
        found = _releases(service, settings, day, monitor)
        releases = dict(islice(found, None if settings.history else 1))
    countries: dict[str, Reports] = defaultdict(lambda: defaultdict(dict))
    for released in sorted(releases):
        for country, week, rate in releases[released]:
            countries[country][dt.date.fromisoformat(week)][released] = rate
    if not countries:
        raise FlutuiError(
            f"{service.host} has no {heading} for the ages {settings.age} as of {day}. The first "
            f"release was on {FIRST_RELEASE}. Nothing was written."
        )
    chosen = {name: countries[name] for name in _chosen(settings.region, sorted(countries))}
    figures = list(changes(chosen))
    rows = [
        [week, *[released] * settings.history, country, _UNITS.get(country, "per-100000"), rate]
        for week, released, country, rate in figures
    ]
    header = ["week_ending", *["as_of"] * settings.history, "country", "unit", heading]
    destination.write({settings.out.name: csv_text(header, rows)})

    first, last = figures[0][0], figures[-1][0]
    summary = f"{heading} of {listing(chosen, 3)}, in the weeks ending {first} to {last}"
    if settings.history:
        summary += f", in {counted(len({figure[1] for figure in figures}), 'report')}"
    warnings = staleness(last, day, _STALE_DAYS)
    if settings.history and len(releases) == 1:
        warnings += (f"{service.host} has only one release, so the file shows no revisions.",)
    return Fetched(settings.out, summary, warnings)


def _releases(
    service: Service, settings: ErvissSettings, until: dt.date, monitor: Monitor
) -> Iterator[tuple[dt.date, Release]]:
    """Yield the releases, newest first. The file that is overwritten weekly counts as today's."""
    monitor.step("Fetching ERVISS")
    if until == dt.date.today():
        if (body := service.get(f"data/{_FILE}")) is None:
            raise FlutuiError(f"{service.host} has no {_FILE} (404). Nothing was written.")
        yield until, _parsed(body, settings, service.host)
    weeks = (until - FIRST_RELEASE).days // 7 + 2
    for done in range(weeks):
        monitor.step("Fetching earlier releases", done / weeks)
        friday = FIRST_RELEASE + dt.timedelta(weeks=weeks - 1 - done)
        for day in (friday + dt.timedelta(offset) for offset in _DAYS_FROM_FRIDAY):
            if day <= until and (release := _snapshot(service, settings, day)) is not None:
                yield day, release
                break


def _snapshot(service: Service, settings: ErvissSettings, day: dt.date) -> Release | None:
    """A release never changes, so a weekly job downloads only the new ones."""
    key = [settings.base_url, settings.indicator, settings.age, day]
    if known := cache.load("erviss", key):
        return known.facts
    if not (body := service.get(f"data/snapshots/{day}_{_FILE}")):
        return None
    release = _parsed(body, settings, service.host)
    cache.store("erviss", key, cache.Entry(facts=release))
    return release


def _parsed(body: bytes, settings: ErvissSettings, host: str) -> Release:
    wanted = f"{settings.indicator}consultationrate", settings.age
    release = []
    with expecting("ERVISS's CSV. Nothing was written.", host):
        for row in csv_rows(body, {"countryname", "yearweek", "indicator", "age", "value"}):
            if (row["indicator"].lower(), row["age"]) == wanted and row["value"] not in ("", "NA"):
                sunday = dt.date.fromisoformat(f"{row['yearweek']}-7")
                release.append([row["countryname"], str(sunday), float(row["value"])])
    return release


def _chosen(region: str, countries: list[str]) -> list[str]:
    if region.casefold() == "all":
        return countries
    if country := Places(countries).find(region):
        return [country]
    raise InputError(f"There is no region {region!r}. ERVISS has {listing(countries, 60)}.")
