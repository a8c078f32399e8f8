"""Wikipedia's daily page views, with a column for each article.

Wikimedia counts a view for the title that was typed, so an article's titles are summed.
"""

import csv
import datetime as dt
import statistics
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from core.concepts.ranking import rank
from core.data.files.delimited import decoded
from core.data.files.sources import checked_size
from core.data.notes import about, counted, listing, quoted
from core.embeddings.space import query_space
from core.embeddings.tokens import LANGUAGES
from core.online.saving import Fetched, destination_of, staleness
from core.online.settings import WikipediaSettings
from core.online.wikimedia import Views, Wikimedia, as_title, open_wikimedia
from core.suggest.proposals import signs_of
from core.support.errors import FlutuiError, InputError
from core.support.owner import Owner
from core.support.progress import SILENT, Monitor
from core.support.text import Rows, csv_text

_FIRST_VIEWS = dt.date(2015, 7, 1)
_STALE_DAYS = 3
_WHY_NO_VIEWS = "A title may be misspelt (letter case counts), or have no views in these dates."
# With more, the concept drifts from the disease to illness in general.
_SIGNS_IN_CONCEPT = 4
_FAILURES_IN_A_ROW = 2
"""After these the service is at fault and not a title, so the other titles are not asked for."""
_EDGE_DAYS = 28
_RENAMED_RISE = 10
"""A title that took over an article has many times the views that it had before."""
_MOST_REDIRECTS = 20


@dataclass
class _Collected:
    views: dict[str, Views] = field(default_factory=dict)
    """By the title that was asked for. Empty for one that has none."""
    failures: dict[str, FlutuiError] = field(default_factory=dict)
    followed: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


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
            linked, warnings = _titles_around(wiki, settings.around, settings, monitor)
            titles = list(dict.fromkeys(linked + titles))
        # Titles may come and go, but a download with none in common is of another subject.
        owner = Owner("wikipedia", settings.project, (tuple(map(Path, titles)),))
        destination = destination_of(settings.out, settings.replace, owner, corner)
        found = _collect_views(wiki, titles, start, end, monitor)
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


def _titles_around(
    wiki: Wikimedia, title: str, settings: WikipediaSettings, monitor: Monitor
) -> tuple[list[str], list[str]]:
    """The article and its best links, with those on topic first, and the ranking's warnings."""
    monitor.step(f"Gathering the links of {title}")
    article = wiki.articles([as_title(title)])[as_title(title)]
    names = tuple(dict.fromkeys([article, *wiki.links(article)]))
    if len(names) == 1:
        raise InputError(
            f"{settings.project} has no article {quoted(title)} with links. Check its letter case, "
            "and give its language with --project."
        )
    if settings.language == "auto":
        settings = settings.changed(language=LANGUAGES.get(settings.project.split(".")[0], "auto"))
    space = query_space(names, settings, monitor)
    if settings.concept is None and settings.positive is None:
        subject = article.partition("_(")[0].replace("_", " ").replace(",", "")
        signs = signs_of(subject, space.language)[:_SIGNS_IN_CONCEPT]
        settings = settings.changed(positive=(subject, *signs))
    ranking = rank(space, settings, monitor)
    order = ranking.order[~ranking.barred[ranking.order]].tolist()
    best = sorted(order, key=lambda at: (at > 0, ~ranking.forced_in[at], ~ranking.on_topic[at]))
    return [names[column] for column in best[: settings.top]], list(ranking.warnings)


def _collect_views(
    wiki: Wikimedia, titles: list[str], start: dt.date, end: dt.date, monitor: Monitor
) -> _Collected:
    found = _Collected()
    failed: list[FlutuiError] = []
    for done, title in enumerate(titles):
        monitor.step(f"Fetching {title}", done / len(titles))
        try:
            if len(failed) < _FAILURES_IN_A_ROW:
                found.views[title], failed = wiki.views(title, start, end), []
                continue
        except FlutuiError as error:
            failed.append(error)
        found.failures[title] = failed[-1]
    try:
        articles = wiki.articles(list(found.views))
    except FlutuiError as error:
        if not wiki.is_mirror:
            found.warnings.append(f"Redirects and renames were not looked up: {error}")
        return found
    for article in dict.fromkeys(articles.values()):
        asked = [title for title, reached in articles.items() if reached == article]
        parts = {title: found.views.pop(title) for title in asked}
        try:
            found.views[asked[0]] = _whole(wiki, article, parts, start, end, found)
        except FlutuiError as error:
            found.failures[asked[0]] = error
    return found


def _whole(
    wiki: Wikimedia,
    article: str,
    parts: dict[str, Views],
    start: dt.date,
    end: dt.date,
    found: _Collected,
) -> Views:
    """The sum over the titles that were asked for, the article's own and any that it had before."""
    if article not in parts:
        parts[article] = wiki.views(article, start, end)
    last, total = max(parts[article], default=end), _sum(parts, end)
    early = _usual(total, start, 1)
    if (last - start).days > _EDGE_DAYS and early * _RENAMED_RISE < _usual(total, last, -1):
        try:
            others = [title for title in wiki.redirects(article) if title not in parts]
            if len(others) > _MOST_REDIRECTS:
                raise FlutuiError(f"it has {len(others)} redirects.")
            fetched = ((title, wiki.views(title, start, end)) for title in others)
            parts |= {title: views for title, views in fetched if _usual(views, start, 1) > early}
        except FlutuiError as error:
            found.warnings.append(
                f"{quoted(article)} has few views at first, but no former title was sought: "
                f"{error} If it was renamed, name that title too."
            )
    if redirects := listing(title for title in parts if title != article):
        found.followed.append(f"{quoted(article)} is counted with its redirect {redirects}")
    return _sum(parts, last)


def _sum(parts: dict[str, Views], last: dt.date) -> Views:
    total = sum(map(Counter, parts.values()), Counter[dt.date]())
    days = {day for views in parts.values() for day in views if day <= last}
    return {day: total[day] for day in days}


def _usual(views: Views, day: dt.date, step: int) -> float:
    """The median of the days from this one on, forwards or backwards."""
    return statistics.median(views.get(day + dt.timedelta(step * n), 0) for n in range(_EDGE_DAYS))
