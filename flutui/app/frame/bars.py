"""The lines around every tab: the header, the notice and the keys."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from textual.content import Content
from textual.widgets import Input, TextArea

from core.data.notes import counted
from core.data.table import PERIOD_NAMES
from flutui.app.tabs import TABS
from flutui.app.tabs.base import Tab
from flutui.app.widgets.keys import actions_at, key_link, keys_of
from flutui.app.widgets.view import Text, link, plain


class Bar(Text):
    """Text that is made again after each change."""

    GAP = Content("  ")
    under: Tab | None = None
    """The tab that is showing."""

    def text(self) -> Content:
        raise NotImplementedError

    def redraw(self) -> None:
        self.show(self.text(), layout=self.has_class("long"))

    def on_resize(self) -> None:
        self.redraw()

    def fitted(self, parts: Iterable[Content], reserved: int = 0) -> Content:
        """As many of the parts as there is room for."""
        shown = Content()
        for part in parts:
            longer = shown + self.GAP + part if shown else part
            if longer.cell_length > self.size.width - reserved:
                break
            shown = longer
        return shown


class Header(Bar):
    tab = ""

    def text(self) -> Content:
        document, dataset, wide = self.store.document, self.store.dataset, self.size.width >= 108
        tabs = Content(" ").join(
            link(
                f"{entry.key}:" * wide + name,
                f"screen.tab({name!r})",
                "bold reverse $primary" if name == self.tab else "",
            )
            for name, entry in TABS.items()
        )
        room = max(self.size.width - tabs.cell_length - 1, 0)
        title = plain(document.title, "$text-warning" if document.simulated else "bold")
        name = Content.assemble(("flutui  ", "bold $primary") if wide else "", title)
        name = name.truncate(max(room - 1, 0), ellipsis=True) + "*" * document.unsaved
        parts = [name]
        if region := self.store.region:
            names = self.store.survey.names
            place = names.index(region) + 1 if region in names else 0
            about_one = f"region {place} of {len(names)}"
            parts.append(
                plain(
                    counted(len(names), "region") if self.tab == "This week" else about_one, "dim"
                )
            )
        elif dataset:
            periods = counted(len(dataset.ends), PERIOD_NAMES[dataset.frequency])
            parts += [plain(f"{len(dataset.names):,} queries", "dim"), plain(periods, "dim")]
        return self.fitted(parts, tabs.cell_length + 1).truncate(room + 1, pad=True) + tabs


class AsOf(Bar):
    """Says, on every tab, that what is shown is not today's."""

    def redraw(self) -> None:
        self.display = bool(self.store.shown_study.as_of)
        super().redraw()

    def text(self) -> Content:
        back = self.store.replay.steps_back
        when = f"{counted(back, 'report')} back" if back else "as the study says"
        keys = (
            key_link(self, name, label)
            for name, label in [
                ("earlier_report", "earlier"),
                ("later_report", "later"),
                ("today", "today"),
            ]
        )
        return self.fitted([plain(f"As of {self.store.shown_study.as_of}, {when}", "bold"), *keys])


class Notice(Bar):
    """The answer to the last key, or the last edit's problem, or the first warning or note."""

    def text(self) -> Content:
        store, about_study = self.store, not self.screen.has_class("-apart")
        problem = store.objection or store.problem * about_study
        warnings = store.warnings * about_study
        misfit = bool(warnings and store.ranked and not store.ranked.ranking.fits)
        self.set_class(bool(store.message or problem) or misfit, "long")
        if store.message:
            return plain(store.message, "$text-secondary")
        if problem:
            return plain("Error: " + " ".join(problem.split("\n")), "$text-error")
        if self.under and not about_study:
            return self.under.notice
        # What is wrong with the words just typed matters more than what they did.
        urgent = misfit or store.doubts or store.document.draft_problem
        if store.turnover and not urgent:
            return plain(store.turnover, "$text-secondary")
        if not warnings:
            notes = store.result.notes if store.result else ()
            return link(notes[0], "screen.warnings", "dim") if notes else Content()
        count = f"1 of {len(warnings)}: " if len(warnings) > 1 else ""
        return link(f"! {count}{warnings[0]}", "screen.warnings", "$text-warning")


class Footer(Bar):
    """The main keys of the focused pane. Help and quit always have their place."""

    def text(self) -> Content:
        parts = []
        for label, entries in groupby(self._entries(), itemgetter(0)):
            keys = [(shown, f"app.simulate_key({key!r})") for _, shown, key in entries]
            links = [link(shown, call, "bold $primary") for shown, call in keys]
            parts.append(Content(" ").join([*links, link(label, keys[0][1])]))
        last = self.GAP.join(parts[-2:])
        return self.GAP.join(filter(None, [self.fitted(parts[:-2], last.cell_length + 2), last]))

    def _entries(self) -> Iterator[tuple[str, str, str]]:
        """Each action's footer text and its first key that works here, as shown and as named."""
        active, typing = (
            self.screen.active_bindings,
            isinstance(self.screen.focused, Input | TextArea),
        )
        for _, binding in actions_at(self.screen):
            usable = (
                (shown, key)
                for key, shown in keys_of(self, binding).items()
                if key in active and active[key].binding.id == binding.id
                if not (typing and len(shown) == 1 and shown.isascii())
            )
            if binding.group and (first := next(usable, None)):
                yield binding.group.description, *first
