"""Asking Wikimedia for page views and about titles, at the pace that it allows."""

import datetime as dt
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any
from urllib.parse import quote, urljoin

import orjson

from core.online.saving import expecting
from core.online.settings import WIKIMEDIA_URL, WikipediaSettings
from core.support.download import Service, wait
from core.support.errors import FlutuiError
from core.support.progress import Monitor

Views = dict[dt.date, int]

GAP_SECONDS = 0.3
"""Wikimedia allows 200 requests a minute to a client that gives a contact."""
_PER_MINUTE_WITH_NO_CONTACT = 10
_TITLES_PER_QUERY = 50
_MOST_LINK_REQUESTS = 20
"""Each gives 500 links, and the longest articles have a few thousand."""
_ADVICE = "Wikimedia allows more requests if you give an email address with --contact."


class Wikimedia:
    """One project. Its page views and its wiki are two services, which share one allowance."""

    def __init__(
        self, views: Service, wiki: Service, settings: WikipediaSettings, monitor: Monitor
    ) -> None:
        self.host = views.host
        self._views, self._wiki, self._settings, self._monitor = views, wiki, settings, monitor
        self._asked: list[float] = []

    @property
    def is_mirror(self) -> bool:
        return self._settings.base_url != WIKIMEDIA_URL

    def views(self, title: str, start: dt.date, end: dt.date) -> Views:
        """The daily views by people under this very title. Days with none are left out."""
        article = f"{self._settings.project}/all-access/user/{quote(title, safe='')}"
        path = f"metrics/pageviews/per-article/{article}/daily/{start:%Y%m%d}/{end:%Y%m%d}"
        body = self._get(self._views, path)
        with expecting("page views.", self.host):
            items = [] if body is None else orjson.loads(body)["items"]
            days = {dt.date.fromisoformat(i["timestamp"][:8]): int(i["views"]) for i in items}
        return {day: count for day, count in days.items() if start <= day <= end}

    def articles(self, titles: Sequence[str]) -> dict[str, str]:
        """The title of the article that each title leads to."""
        steps: dict[str, str] = {}
        for first in range(0, len(titles), _TITLES_PER_QUERY):
            some = titles[first : first + _TITLES_PER_QUERY]
            with self._query(titles="|".join(some), redirects="1") as reply:
                answer = reply["query"]
                moves = [*answer.get("normalized", []), *answer.get("redirects", [])]
                pairs = ((as_title(move["from"]), as_title(move["to"])) for move in moves)
                steps |= {source: target for source, target in pairs if source != target}
        found = {title: title for title in titles}
        for _ in ("spelling", "redirect", "double redirect"):
            found = {title: steps.get(reached, reached) for title, reached in found.items()}
        return found

    def redirects(self, article: str) -> list[str]:
        """The titles that lead to an article, among which are any that it had before."""
        with self._query(titles=article, prop="redirects", rdnamespace="0", rdlimit="max") as reply:
            page = reply["query"]["pages"][0]
            return [as_title(each["title"]) for each in page.get("redirects", [])]

    def links(self, article: str) -> list[str]:
        """The articles that exist and that this one links to, under their own titles."""
        asked = {"titles": article, "generator": "links", "redirects": "1"}
        asked |= {"gplnamespace": "0", "gpllimit": "max"}
        titles: list[str] = []
        for _ in range(_MOST_LINK_REQUESTS):
            with self._query(**asked) as reply:
                pages = reply.get("query", {}).get("pages", [])
                found = (page for page in pages if "missing" not in page and not page.get("ns"))
                titles += [as_title(page["title"]) for page in found]
                if "continue" not in reply:
                    break
                asked |= reply["continue"]
        return titles

    @contextmanager
    def _query(self, **parameters: str) -> Iterator[Any]:
        """The wiki's reply to an `action=query`. One of another shape is reported as its fault."""
        fixed = {"action": "query", "format": "json", "formatversion": "2"}
        with expecting("the wiki's answer.", self._wiki.host):
            reply = orjson.loads(self._get(self._wiki, "api.php", fixed | parameters) or b"")
            if "error" in reply:
                raise FlutuiError(f"{self._wiki.host} refused: {reply['error']['info'][:200]}")
            yield reply

    def _get(
        self, service: Service, path: str, parameters: Mapping[str, str] | None = None
    ) -> bytes | None:
        due = max(self._asked, default=-GAP_SECONDS) + GAP_SECONDS
        label = "Keeping to Wikimedia's pace"
        is_unknown = not (self._settings.contact or self.is_mirror)
        if is_unknown and len(self._asked) >= _PER_MINUTE_WITH_NO_CONTACT:
            due = max(due, self._asked[-_PER_MINUTE_WITH_NO_CONTACT] + 60)
            label += ", which is faster with --contact"
        wait(due - time.monotonic(), label, self._monitor)
        self._asked.append(time.monotonic())
        return service.get(path, parameters)


@contextmanager
def open_wikimedia(settings: WikipediaSettings, monitor: Monitor) -> Iterator[Wikimedia]:
    """With another base URL, the wiki is looked for on that host too."""
    settings = settings.changed(contact=settings.contact or os.getenv("FLUTUI_CONTACT") or None)
    base, contact = settings.base_url, settings.contact
    site = f"https://{settings.project}.org" if base == WIKIMEDIA_URL else base
    opened = partial(Service, contact=contact, when_limited="" if contact else _ADVICE)
    with opened(base, monitor) as views, opened(urljoin(site, "/w"), monitor) as wiki:
        yield Wikimedia(views, wiki, settings, monitor)


def as_title(text: str) -> str:
    return "_".join(text.split())
