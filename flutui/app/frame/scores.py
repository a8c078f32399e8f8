"""The lines that say how good the run is, and what work is under way."""

import time
from collections.abc import Iterator

from textual.content import Content

from core.backtest.results import Result
from core.export.verdict import interval_remark, standing, tuning_remark
from core.metrics.scores import score
from core.metrics.significance import Difference, difference
from core.support.text import figure
from flutui.app.frame.bars import Bar
from flutui.app.state.pinned import estimates_on
from flutui.app.state.store import GLIMPSE, QUIET_LANES
from flutui.app.widgets.view import link, plain

_BAR_WIDTH = 8
_SPINNER = "|/-\\"
_COLOURS = {"clearly ahead": "$text-success", "clearly behind": "$text-error"}


class _Scoring(Bar):
    @property
    def result(self) -> Result | None:
        """A nowcast with nothing to estimate tests one period, which is no score."""
        result = None if self.screen.has_class("-apart") else self.store.result
        return result if result and (len(result.pending) or result.dataset.names) else None


class Standing(_Scoring):
    """Whether the run is any good: where it stands against its strongest baseline."""

    def text(self) -> Content:
        if (result := self.result) is None:
            return Content()
        line = standing(result)
        colour = next(
            (each for start, each in _COLOURS.items() if line.lower().startswith(start)), ""
        )
        style = "dim" if self.store.lagging else f"bold {colour}"
        return link(line, "screen.warnings", style) + plain(
            f" {interval_remark(result.metrics)}", "$text-warning"
        )


class Scores(_Scoring):
    """The run's own figures and, on a tall screen, its rivals'."""

    GAP = Content("   ")

    def text(self) -> Content:
        result = self.result
        stale = plain(" stale" if result and self.store.stale else "", "bold $text-warning")
        status = self._progress() + stale
        own = self.fitted(self._own(result) if result else (), len(status))
        own = own if result or not self.under else self.under.record
        own = own.truncate(max(self.size.width - len(status), 0), pad=True) + status
        rivals = [
            _rival(each.label, each.metrics.mae, each.difference)
            for each in (result.baselines.values() if result else ())
        ]
        lead = [plain("Baselines:", "dim")] * bool(rivals)
        return Content("\n").join([own, self.fitted([*lead, *rivals])][: self.size.height])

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
        """The most important first, since a narrow screen shows only some."""
        metrics, runs = result.metrics, self.store.runs
        mae = _labelled("Average error", figure(metrics.mae))
        current = None if self.store.replay.day else runs.current
        if runs.previous and current and runs.previous.scope == current.scope:
            was = runs.previous.metrics.mae
            colour = "$text-success" if metrics.mae < was else "$text-error"
            same = figure(was) == figure(metrics.mae)
            mae += plain(f" (was {figure(was)})", "dim" if same else colour)
        yield mae
        if self.store.pinned:
            run, pinned = self.store.pinned
            rows = result.scored
            truth, own = result.dataset.truth[rows], result.backtest.estimate[rows]
            other = estimates_on(pinned, result.dataset.ends[rows])
            test = difference(truth, own, other)
            yield _rival(f"pinned run {run.number}:", score(truth, other).mae, test)
        if tuning_remark(result):
            yield link("tuned, so optimistic", "screen.warnings", "dim italic")
        yield _labelled("correlation", figure(metrics.r))
        yield _labelled("in the 90% interval", f"{metrics.coverage:.0%}")
        yield _labelled("percentage error", f"{figure(metrics.mape)}%")


def _rival(label: str, mae: float, test: Difference) -> Content:
    """Its error, and a word only where the difference is clear."""
    text = Content.assemble((f"{label} ", "dim"), figure(mae))
    if colour := _COLOURS.get(test.verdict):
        return text + plain(" (worse)" if test.mae_change < 0 else " (better)", colour)
    return text


def _labelled(label: str, value: str) -> Content:
    return Content.assemble((f"{label} ", "dim"), (value, "bold"))
