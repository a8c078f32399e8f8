"""Several studies that share one bulletin, one set of tables and one hub file."""

import datetime as dt
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from core.backtest.regional import Regional
from core.engine import Engine
from core.export.bulletin import Edition, bulletin_of, full_bulletin
from core.export.bulletin.summary import own_headline
from core.export.nowcast import nowcast_document, nowcast_tables
from core.export.regional import regional_document, regional_tables, stacked_tables
from core.nowcast import Nowcast, nowcast_regions
from core.study.settings import Study
from core.support.errors import FlutuiError, InputError
from core.support.progress import SILENT, Monitor
from core.support.text import JSON_FORMAT, Rows

Made = TypeVar("Made")


@dataclass(eq=False)
class Studies:
    """Each by its title. One that fails moves to `failures`, and the others go on."""

    running: dict[str, tuple[Engine, Study]]
    failures: dict[str, str] = field(default_factory=dict)
    found: dict[str, Regional[Nowcast]] = field(default_factory=dict)
    """What `nowcast` has made."""

    @classmethod
    def of(cls, engine: Engine, study: Study) -> Self:
        return cls({study.title or "": (engine, study)})

    @property
    def are_several(self) -> bool:
        return len(self.running) + len(self.failures) > 1

    def free_title(self, title: str, file: str) -> str:
        """For one more study: its title, with its file if that is taken."""
        return f"{title} ({file})" if title in self.running or title in self.failures else title

    @contextmanager
    def attempt(self, title: str) -> Iterator[None]:
        """A study that is alone raises its error."""
        try:
            yield
        except FlutuiError as error:
            if not self.are_several:
                raise
            del self.running[title]
            self.failures[title] = str(error)

    def each(self, job: Callable[[Engine, Study], Made]) -> dict[str, Made]:
        """It raises only if no study is left."""
        made = {}
        for title, (engine, study) in list(self.running.items()):
            with self.attempt(title):
                made[title] = job(engine, study)
        if not made:
            raise InputError("\n".join(["No study could be run.", *self.named(self.failures)]))
        return made

    def named(self, texts: Mapping[str, str]) -> list[str]:
        """Each text after its study's title, if there are several."""
        return [f"{title}: {text}" if self.are_several else text for title, text in texts.items()]

    def nowcast(self, monitor: Monitor = SILENT, today: dt.date | None = None) -> Self:
        self.found = self.each(lambda engine, study: nowcast_regions(engine, study, monitor, today))
        return self

    def edition(
        self, title: str | None = None, looks_back: bool = False, monitor: Monitor = SILENT
    ) -> Edition:
        """Looking back at the last estimates takes one more fit for each region."""
        bulletins = {
            name: full_bulletin(self.running[name][0], regional, monitor)
            if looks_back
            else bulletin_of(regional)
            for name, regional in self.found.items()
        }
        return Edition(bulletins, self.failures, title)

    def tables(self) -> dict[str, Rows]:
        """With a `study` column first, if there are several."""
        tables = {
            title: regional_tables(self.running[title][1], regional, nowcast_tables)
            for title, regional in self.found.items()
        }
        return stacked_tables(tables, "study") if self.are_several else tables.popitem()[1]

    def document(self, edition: Edition) -> dict[str, Any]:
        documents = {}
        for title, regional in self.found.items():
            study = self.running[title][1]
            own = regional_document(study, regional, nowcast_document, lambda e: e.result.metrics)
            bulletin = edition.bulletins[title]
            for region in bulletin.regions if study.regions else ():
                own["regions"][region.name]["headline"] = own_headline(region)
            documents[title] = own | {"headline": bulletin.headline}
        if not self.are_several:
            return documents.popitem()[1]
        return {
            "studies": {title: {"format": JSON_FORMAT} | own for title, own in documents.items()},
            "problems": self.failures,
            "warnings": edition.warnings,
        }
