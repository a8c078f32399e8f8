"""The lines around every tab: the header, the notice, the metrics and the keys."""

import math
import time
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from textual.content import Content
from textual.widgets import Input, TextArea

from core.backtest.results import Result
from core.data.table import PERIOD_NAMES
from core.metrics.scores import score
from core.metrics.significance import Difference, difference
from core.support.text import figure
from flutui.app.state.runs import estimates_on
from flutui.app.state.store import GLIMPSE, QUIET_LANES
from flutui.app.tabs import TABS
from flutui.app.widgets.keys import actions_at, keys_of
from flutui.app.widgets.view import Text, link, plain

_BAR_WIDTH = 8
_SPINNER = "|/-\\"


class Bar(Text):
    """Text that is made again after each change."""

    GAP = Content("  ")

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
                f"{number}:" * wide + name,
                f"screen.tab({name!r})",
                "bold reverse $primary" if name == self.tab else "",
            )
            for number, name in enumerate(TABS, 1)
        )
        room = max(self.size.width - tabs.cell_length - 1, 0)
        title = plain(document.title, "$text-warning" if document.simulated else "bold")
        name = Content.assemble(("flutui  ", "bold $primary") if wide else "", title)
        name = name.truncate(max(room - 1, 0), ellipsis=True) + "*" * document.unsaved
        parts = [name]
        if dataset:
            periods = f"{len(dataset.ends):,} {PERIOD_NAMES[dataset.frequency]}s"
            parts.append(plain(f"{len(dataset.names):,} queries, {periods}", "dim"))
        return self.fitted(parts, tabs.cell_length).truncate(room + 1, pad=True) + tabs


class Notice(Bar):
    """The answer to the last key, or the problem with the last edit, or the first warning."""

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
        if not warnings:
            return Content()
        count = f"1 of {len(warnings)}: " if len(warnings) > 1 else ""
        return link(f"! {count}{warnings[0]}", "screen.warnings", "$text-warning")


class Scores(Bar):
    """The work in progress, the metrics, and how they compare with the rivals'."""

    GAP = Content("   ")

    def text(self) -> Content:
        result = None if self.screen.has_class("-apart") else self.store.result
        own = list(self._own(result)) if result else []
        rivals = list(self._rivals(result)) if result else []
        stale = plain(" stale" if result and self.store.stale else "", "bold $text-warning")
        status = self._progress() + stale
        tall = self.size.height > 1
        first = self.fitted(own if tall else [*own[:3], *rivals, *own[3:]], len(status))
        first = first.truncate(max(self.size.width - len(status), 0), pad=True) + status
        return Content("\n").join([first, self.fitted(rivals)]) if tall else first

    def _progress(self) -> Content:
        running = self.store.jobs.running
        job = next((running[lane] for lane in running if lane not in QUIET_LANES), None)
        if job is None or time.monotonic() < job.began + GLIMPSE:
            return Content()
        done = round(_BAR_WIDTH * (job.fraction or 0))
        turn = _SPINNER[int(8 * (time.monotonic() - job.began)) % len(_SPINNER)]
        bar = turn if job.fraction is None else f"[{'#' * done:<{_BAR_WIDTH}}]"
        return link(f"  {job.label[:28]} {bar} esc stops", "screen.back", "$secondary")

    def _own(self, result: Result) -> Iterator[Content]:
        metrics, runs = result.metrics, self.store.runs
        mae = _labelled("MAE", figure(metrics.mae))
        if runs.previous and runs.current and runs.previous.scope == runs.current.scope:
            was = runs.previous.metrics.mae
            colour = "$text-success" if metrics.mae < was else "$text-error"
            same = figure(was) == figure(metrics.mae)
            mae += plain(f" (was {figure(was)})", "dim" if same else colour)
        yield _labelled("r", figure(metrics.r))
        yield mae
        yield _labelled("MAPE", f"{figure(metrics.mape)}%")
        yield _labelled("RMSE", figure(metrics.rmse))
        yield _labelled("in the 90% interval", f"{metrics.coverage:.0%}")
        if len(runs.all) > 1:
            yield link("tuned here, so optimistic", "screen.tab('History')", "dim italic")

    def _rivals(self, result: Result) -> Iterator[Content]:
        if self.store.pinned:
            run, pinned = self.store.pinned
            truth, own = (
                result.dataset.truth[result.scored],
                result.backtest.estimate[result.scored],
            )
            other = estimates_on(pinned, result.dataset.ends[result.scored])
            test = difference(truth, own, other)
            yield self._rival(f"pinned (run {run.number})", score(truth, other).mae, test)
        for baseline in result.baselines.values():
            yield self._rival(baseline.label, baseline.metrics.mae, baseline.difference)

    def _rival(self, label: str, mae: float, test: Difference) -> Content:
        """Its MAE, and a word only where the test supports one."""
        p = "p<.001" if test.p < 0.001 else "p=" + f"{test.p:.{2 + (test.p < 0.1)}f}".lstrip("0")
        text = Content.assemble((f"{label} ", "dim"), figure(mae))
        if not test.significant:
            return text + plain(f" {p}" if math.isfinite(test.p) else "", "dim")
        won = test.mae_change < 0
        verdict = f" {'worse' if won else 'better'}, {p}"
        return text + plain(verdict, "$text-success" if won else "$text-error")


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


def _labelled(label: str, value: str) -> Content:
    return Content.assemble((f"{label} ", "dim"), (value, "bold"))
