"""The lines around every tab: the header, the notice, the scores and the keys."""

import re
import time
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from textual.content import Content
from textual.widgets import Input

from core.backtest.results import Result
from core.data.notes import counted
from core.data.table import PERIOD_NAMES
from core.export.bulletin.words import capitalised
from core.export.verdict import interval_remark, standing, tuning_remark
from core.metrics.scores import score
from core.metrics.significance import Difference, difference
from core.support.text import figure
from flutui.app.state.runs import (
    describe_effect,
    estimates_on,
    has_scores,
    model_label,
    unchecked_line,
)
from flutui.app.tabs import TABS
from flutui.app.tabs.base import Tab, error_line
from flutui.app.widgets.view import CHOSEN, Text, actions_at, fitted, link, plain

_HINT = (
    "Try it: searches for the film 'Cabin Fever' have slipped in. "
    "Press c, type -cabin fever, and see the error from searches alone fall. Esc hides this."
)
_GAP = Content("  ")
_PROGRESS_WIDTH = 8
_SPINNER = "|/-\\"
_COLOURS = {"clearly ahead": "$text-success", "clearly behind": "$text-error"}
_FOR_WIDE_FOOTERS = ("steer", "cursor", "why", "search", "season", "as of", "baseline", "skip")
"""These give way to the rest, which are enough for a first hour."""


class Bar(Text):
    """Text that is made again after each change."""

    under: Tab
    """The tab that is showing, once there is one."""

    def text(self) -> Content:
        raise NotImplementedError

    def redraw(self) -> None:
        if hasattr(self, "under"):
            self.show(self.text(), layout=self.has_class("long"))

    def on_resize(self) -> None:
        self.redraw()


class Header(Bar):
    def text(self) -> Content:
        store, pipeline, document = self.store, self.pipeline, self.store.document
        actions = {each.id: each for _, each in actions_at(self.screen)}
        tabs = _GAP.join(
            link(
                f"{next(iter(self.keys_shown(actions[f'{name}_tab']).values()))} {entry.title}",
                f"screen.tab({name!r})",
                f"bold {CHOSEN}" if self.under.id == name else "",
            )
            for name, entry in TABS.items()
            if entry.key
        )
        room = max(self.size.width - tabs.cell_length, 0)
        title = plain(document.title, "$text-warning" if document.simulated else "bold")
        name = Content.assemble(("flutui  ", "bold $primary"), title)
        parts = [name.truncate(max(room - 3, 0), ellipsis=True) + ("*" if document.unsaved else "")]
        if day := store.dated_study.as_of:
            back = store.replay.steps_back
            when = f"{counted(back, 'report')} back" if back else "as the study says"
            parts.insert(0, link(f"As of {day}, {when}", "screen.today", "bold reverse $warning"))
        if pipeline.region:
            parts.append(plain(counted(len(pipeline.names), "region"), "dim"))
        elif dataset := pipeline.dataset:
            periods = counted(len(dataset.ends), PERIOD_NAMES[dataset.frequency])
            parts.append(plain(f"{len(dataset.names):,} queries, {periods}", "dim"))
        return fitted(parts, room - 1).truncate(room, pad=True) + tabs


class Notice(Bar):
    """The answer to the last key, or a problem, or what the last edit did and any warning."""

    _effect = ""

    def text(self) -> Content:
        store, ranked = self.store, self.pipeline.ranked
        is_about_run = self.under.shows_result()
        problem = store.objection or (self.pipeline.problem if is_about_run else "")
        misfit = bool(is_about_run and ranked and not ranked.ranking.fits and store.warnings)
        self.set_class(bool(store.message or problem) or misfit, "long")
        if store.message:
            return plain(store.message, "$text-secondary")
        if problem:
            return error_line(problem)
        if self.differs("effect", store.before, now := store.now):
            self._effect = describe_effect(store.before, now) if store.before else ""
        own = self.under.notice
        hint = _HINT if store.shows_hint and self.under.id == "explore" and not own else ""
        caveat = self._caveat() if is_about_run and not own else own
        lines = [plain(self._effect or hint, "$text-secondary"), caveat]
        # What is wrong with the words just typed matters more than what they did.
        unknown = ranked.ranking.missing_words if ranked else ()
        if misfit or any(word in self._effect for word in unknown) or store.document.draft_problem:
            lines.reverse()
        return self._shortened(lines, 4 if misfit else 2)

    def _shortened(self, paragraphs: list[Content], height: int) -> Content:
        """Wrap the paragraphs, and end with an ellipsis if one is cut short."""
        width, shown = max(self.size.width, 2), list[Content]()
        for paragraph in filter(None, paragraphs):
            lines, room = paragraph.wrap(width), height - len(shown)
            shown += lines[:room]
            if 0 < room < len(lines):
                shown[-1] = shown[-1].rstrip().truncate(width - 1) + "…"
        return Content("\n").join(shown)

    def _caveat(self) -> Content:
        """The first warning or, failing that, the first note."""
        warnings, result = self.store.warnings, self.pipeline.result
        if warnings:
            count = f"1 of {len(warnings)}: " if len(warnings) > 1 else ""
            return link(f"! {count}{warnings[0]}", "screen.warnings", "$text-warning")
        return link(result.notes[0] if result and result.notes else "", "screen.warnings", "dim")


class Scores(Bar):
    """How good the model on screen is, and what work is under way. A tall screen has more."""

    def text(self) -> Content:
        result = self.pipeline.result if self.under.shows_result() else None
        stale = plain(" stale" if result and self.pipeline.stale else "", "bold $text-warning")
        status, width = self._progress() + stale, self.size.width
        if result and not result.is_checked:
            first, second = link(unchecked_line(result), "screen.warnings", "bold"), Content()
        elif result and has_scores(result):
            first = self._with_verdict(fitted(self._headline(result), width, gap=3), result)
            second = fitted(self._rest(result), width, gap=3)
        else:
            first, second = fitted(self.under.record, width, gap=1), Content()
        first = first.truncate(max(width - len(status), 0), pad=True) + status
        return Content("\n").join([first, second][: self.size.height])

    def _progress(self) -> Content:
        job = next(iter(self.store.jobs.announced.values()), None)
        if job is None or not job.is_noticeable:
            return Content()
        done = round(_PROGRESS_WIDTH * (job.fraction or 0))
        turn = _SPINNER[int(8 * (time.monotonic() - job.began)) % len(_SPINNER)]
        bar = turn if job.fraction is None else f"[{'#' * done:<{_PROGRESS_WIDTH}}]"
        return link(f"  {job.label[:28]} {bar} esc stops", "screen.back", "$secondary")

    def _headline(self, result: Result) -> Iterator[Content]:
        store, error = self.store, figure(result.metrics.mae)
        was = store.before.result if store.before else None
        if was and was.dataset is result.dataset and store.now.result:
            error = f"{figure(was.metrics.mae)} → {error}"
        tuned = plain(" (tuned)" if tuning_remark(result) else "", "dim")
        yield _labelled(f"{capitalised(model_label(result))}: error", error) + tuned
        if pinned := store.pin.result:
            rows = result.scored
            truth, own = result.dataset.truth[rows], result.backtest.estimate[rows]
            other = estimates_on(pinned, result.dataset.ends[rows])
            test = difference(truth, own, other)
            yield _compared(f"{store.pin.label}:", score(truth, other).mae, test)

    def _with_verdict(self, start: Content, result: Result) -> Content:
        """Where the run stands against its strongest baseline, as fully as there is room for."""
        full = standing(result)
        colour = next((each for at, each in _COLOURS.items() if full.lower().startswith(at)), "")
        # Even the shortest says what it is compared with, or it would seem to be about the edit.
        named = full.partition(":")[0]
        forms = full, named, re.sub("'.*'", "baseline", named)
        room = self.size.width - start.cell_length - 3
        verdict = next((each for each in forms if len(each) <= room), "")
        return start + link(verdict, "screen.warnings", colour).pad_left(3)

    def _rest(self, result: Result) -> Iterator[Content]:
        metrics = result.metrics
        yield _labelled("correlation", figure(metrics.r))
        colour = "$text-warning" if interval_remark(metrics) else ""
        yield _labelled("in the 90% interval", f"{metrics.coverage:.0%}").stylize(colour)
        for each in result.baselines.values():
            yield _compared(each.label, each.metrics.mae, each.difference)
        yield _labelled("percentage error", f"{figure(metrics.mape)}%")


class Footer(Bar):
    """The main keys of the focused pane. Help and quit always have their place."""

    def text(self) -> Content:
        parts = {}
        for label, entries in groupby(self._entries(), itemgetter(0)):
            keys = [(shown, f"app.simulate_key({key!r})") for _, shown, key in entries]
            links = [link(shown, call, "bold $primary") for shown, call in keys]
            parts[label] = Content(" ").join([*links, link(label, keys[0][1])])
        last = _GAP.join(parts.pop(label) for label in ("help", "quit") if label in parts)
        labels = sorted(parts, key=lambda label: label in _FOR_WIDE_FOOTERS)
        first = fitted((parts[label] for label in labels), self.size.width - last.cell_length - 2)
        return _GAP.join(filter(None, [first, last]))

    def _entries(self) -> Iterator[tuple[str, str, str]]:
        """Each action's footer text and its first key that works here, as shown and as named."""
        active, typing = self.screen.active_bindings, isinstance(self.screen.focused, Input)
        for _, binding in actions_at(self.screen):
            if not binding.group:
                continue
            usable = (
                (shown, key)
                for key, shown in self.keys_shown(binding).items()
                if key in active and active[key].binding.id == binding.id
                if not (typing and len(shown) == 1 and shown.isascii())
            )
            if first := next(usable, None):
                yield binding.group.description, *first


def _compared(label: str, mae: float, test: Difference) -> Content:
    """Another run's error, with a word on it only if the difference is clear."""
    text = Content.assemble((f"{label} ", "dim"), figure(mae))
    if colour := _COLOURS.get(test.verdict):
        return text + plain(" (worse)" if test.mae_change < 0 else " (better)", colour)
    return text


def _labelled(label: str, value: str) -> Content:
    return Content.assemble((f"{label} ", "dim"), (value, "bold"))
