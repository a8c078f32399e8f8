"""An article's views under all its titles. Wikimedia counts a view for the title that was typed."""

import datetime as dt
import statistics
from collections import Counter
from dataclasses import dataclass, field

from core.data.notes import listing, quoted
from core.online.wikimedia import Views, Wikimedia
from core.support.errors import FlutuiError
from core.support.progress import Monitor

_FAILURES_IN_A_ROW = 2
"""After these the service is at fault and not a title, so the other titles are not asked for."""
_EDGE_DAYS = 28
_RENAMED_RISE = 10
"""A title that took over an article has many times the views that it had before."""
_MOST_REDIRECTS = 20


@dataclass
class Collected:
    views: dict[str, Views] = field(default_factory=dict)
    """By the title that was asked for. Empty for one that has none."""
    failures: dict[str, FlutuiError] = field(default_factory=dict)
    followed: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def collect_views(
    wiki: Wikimedia, titles: list[str], start: dt.date, end: dt.date, monitor: Monitor
) -> Collected:
    found = Collected()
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
    found: Collected,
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
