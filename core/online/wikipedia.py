"""Wikipedia's daily page views, with a column for each title."""

import csv
import datetime as dt
from contextlib import suppress
from pathlib import Path

from core.data.files.delimited import decoded
from core.data.files.sources import checked_size
from core.data.notes import about, counted, listing
from core.online.articles import collect_views
from core.online.saving import Fetched, destination_of, staleness
from core.online.settings import WikipediaSettings
from core.online.wikimedia import Views, as_title, open_wikimedia
from core.support.errors import FlutuiError, InputError
from core.support.owner import Owner
from core.support.progress import SILENT, Monitor
from core.support.text import Rows, csv_text

_FIRST_VIEWS = dt.date(2015, 7, 1)
_STALE_DAYS = 3
_WHY_NO_VIEWS = "A title may be misspelt (letter case counts), or have no views in these dates."


def fetch_wikipedia(settings: WikipediaSettings, monitor: Monitor = SILENT) -> Fetched:
    """A title that fails keeps the views that an earlier download has for it."""
    titles, yesterday = _titles(settings), dt.date.today() - dt.timedelta(1)
    start, end = max(settings.start, _FIRST_VIEWS), min(settings.end or yesterday, yesterday)
    if start > end:
        raise InputError(f"Give a --start before --end, from {_FIRST_VIEWS} to {yesterday}.")
    corner = f"date ({settings.project})"
    warnings: list[str] = []
    with open_wikimedia(settings, monitor) as wiki:
        if settings.around:
            from core.online.around import titles_around

            linked, warnings = titles_around(wiki, settings.around, settings, monitor)
            titles = list(dict.fromkeys(linked + titles))
        # Titles may come and go, but a download with none in common is of another subject.
        owner = Owner("wikipedia", settings.project, (tuple(map(Path, titles)),))
        destination = destination_of(settings.out, settings.replace, owner, corner)
        found = collect_views(wiki, titles, start, end, monitor)
    failure = next(iter(found.failures.values()), None)
    if not any(found.views.values()):
        raise failure or FlutuiError(
            f"{wiki.host} has no views for {listing(titles)}. {_WHY_NO_VIEWS}"
        )
    kept = {title: _earlier(settings.out, corner, title) for title in found.failures}
    views = {title: each for title in titles if (each := found.views.get(title, kept.get(title)))}
    header, rows = _table(corner, views)
    destination.write({settings.out.name: csv_text(header, rows)})

    warnings += found.warnings
    if absent := [title for title, each in found.views.items() if not each]:
        warnings.append(f"Left out, with no views: {listing(absent)}. {_WHY_NO_VIEWS}")
    if failure:
        old = " The earlier download's views were kept." * any(kept.values())
        warnings.append(f"Could not fetch {listing(found.failures)}: {failure}{old}")
    first, last = rows[0][0], rows[-1][0]
    summary = "; ".join([f"{counted(len(views), 'article')}, {first} to {last}", *found.followed])
    return Fetched(settings.out, summary, (*warnings, *staleness(last, end, _STALE_DAYS)))


def _table(corner: str, views: dict[str, Views]) -> Rows:
    """A day that is left out had no views, but only if it lies between two that had some.

    Before them the article may not have existed, and after them the day is not yet loaded.
    """
    spans = [(each, min(each), max(each)) for each in views.values()]
    first, last = min(span[1] for span in spans), max(span[2] for span in spans)
    days = (first + dt.timedelta(offset) for offset in range((last - first).days + 1))
    return [corner, *views], [
        [day, *(each.get(day, 0) if low <= day <= high else None for each, low, high in spans)]
        for day in days
    ]


def _earlier(file: Path, corner: str, title: str) -> Views:
    with suppress(OSError, ValueError, KeyError, csv.Error), file.open(encoding="utf-8") as lines:
        rows = (row for row in csv.DictReader(lines) if row[title])
        return {dt.date.fromisoformat(row[corner]): int(row[title]) for row in rows}
    return {}


def _titles(settings: WikipediaSettings) -> list[str]:
    lines = list(settings.titles)
    if file := settings.titles_file:
        with about(file):
            lines += decoded(checked_size(file).read_bytes(), None).splitlines()
    titles = list(dict.fromkeys(as_title(line) for line in lines if line.strip(". \t")))
    if not titles and not settings.around:
        raise InputError("Name one or more articles, or use --titles-file or --around.")
    return titles
