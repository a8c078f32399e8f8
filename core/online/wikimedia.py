"""Asking Wikimedia for page views and about titles, at the pace that it allows."""

import datetime as dt
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any
from urllib.parse import quote, urljoin

import orjson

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
        """By people, under this very title. Days with none are left out."""
        article = f"{self._settings.project}/all-access/user/{quote(title, safe='')}"
        path = f"metrics/pageviews/per-article/{article}/daily/{start:%Y%m%d}/{end:%Y%m%d}"
        body = self._get(self._views, path)
        with _expecting("page views", self.host):
            items = [] if body is None else orjson.loads(body)["items"]
            days = {dt.date.fromisoformat(i["timestamp"][:8]): int(i["views"]) for i in items}
        return {day: count for day, count in days.items() if start <= day <= end}

    def query(self, **parameters: str) -> dict[str, Any]:
        """The wiki's answer to an `action=query` of its API."""
        with _expecting("the wiki's answer", self._wiki.host):
            return dict(self._reply(parameters)["query"])

    def articles(self, titles: Sequence[str]) -> dict[str, str]:
        """The title of the article that each title leads to."""
        steps: dict[str, str] = {}
        for first in range(0, len(titles), _TITLES_PER_QUERY):
            some = titles[first : first + _TITLES_PER_QUERY]
            answer = self.query(titles="|".join(some), redirects="1")
            with _expecting("the wiki's answer", self._wiki.host):
                moves = [*answer.get("normalized", []), *answer.get("redirects", [])]
                pairs = ((as_title(move["from"]), as_title(move["to"])) for move in moves)
                steps |= {source: target for source, target in pairs if source != target}
        found = {title: title for title in titles}
        for _ in ("spelling", "redirect", "double redirect"):
            found = {title: steps.get(reached, reached) for title, reached in found.items()}
        return found

    def redirects(self, article: str) -> list[str]:
        """The titles that lead to an article, among which are any that it had before."""
        answer = self.query(titles=article, prop="redirects", rdnamespace="0", rdlimit="max")
        with _expecting("the wiki's answer", self._wiki.host):
            return [as_title(each["title"]) for each in answer["pages"][0].get("redirects", [])]

    def links(self, article: str) -> list[str]:
        """The articles that exist and that this one links to, under their own titles."""
        asked = {"titles": article, "generator": "links", "redirects": "1"}
        asked |= {"gplnamespace": "0", "gpllimit": "max"}
        titles: list[str] = []
        for _ in range(_MOST_LINK_REQUESTS):
            with _expecting("the wiki's answer", self._wiki.host):
                reply = self._reply(asked)
                pages = reply.get("query", {}).get("pages", [])
                found = (page for page in pages if "missing" not in page and not page.get("ns"))
                titles += [as_title(page["title"]) for page in found]
                if "continue" not in reply:
                    break
                asked |= reply["continue"]
        return titles

    def _reply(self, parameters: Mapping[str, str]) -> Any:
        fixed = {"action": "query", "format": "json", "formatversion": "2"}
        reply = orjson.loads(self._get(self._wiki, "api.php", {**fixed, **parameters}) or b"")
        if "error" in reply:
            raise FlutuiError(f"{self._wiki.host} refused: {reply['error']['info'][:200]}")
        return reply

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
    with ExitStack() as stack:

        def opened(url: str) -> Service:
            advice = "" if contact else _ADVICE
            return stack.enter_context(Service(url, monitor, contact=contact, when_limited=advice))

        yield Wikimedia(opened(base), opened(urljoin(site, "/w")), settings, monitor)


def as_title(text: str) -> str:
    return "_".join(text.split())


@contextmanager
def _expecting(what: str, host: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise FlutuiError(f"{host} did not send {what}.") from error
