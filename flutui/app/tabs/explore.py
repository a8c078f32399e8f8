"""The main tab's layout, and the what-if keys that work in all its panes."""

from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widget import Widget

from core.concepts.suggestions import suggest_words
from core.study.edits import Side, nudged, steered
from flutui.app.dialogs.pickers import Picker, ask
from flutui.app.state.pipeline import same_data
from flutui.app.tabs.base import Tab
from flutui.app.tabs.concept import ConceptPane
from flutui.app.tabs.estimates import EstimatesPane
from flutui.app.tabs.queries import FilteredPane, PartsPane, SimilarPane
from flutui.app.widgets.table import Sheet
from flutui.app.widgets.view import action, plain


class ExploreTab(Tab):
    HELP = """Explore
    Describe the topic in phrases, see which queries that keeps, and watch the estimates. There are
    two models: one estimates from searches alone, and the one with recent figures gives this week's
    estimate. After an edit, a line gives this week's estimate and that model's past error, before
    and after. The next gives the error of the model on screen (the mean absolute error, in the
    truth's units) against its strongest baseline's. Press ! for every score and p-value."""
    BINDINGS: ClassVar = [
        action("c", "type('')", "Edit positive", "Add a phrase to the concept", "phrase"),
        action(
            "m", "switch", "Switch model", "From searches alone, or with recent figures", "model"
        ),
        action("[", "nudge_z(-0.1)", "Lower meaning", "Keep queries of less close meaning"),
        action("]", "nudge_z(0.1)", "Raise meaning", "Ask for a closer meaning"),
        action("{", "nudge_r(-0.05)", "Lower correlation", "Lower its threshold by 0.05"),
        action("}", "nudge_r(0.05)", "Raise correlation", "Raise its threshold by 0.05"),
        action("<", "season(-1)", "Previous season", "Show the season before", "season"),
        action(">", "season(1)", "Next season", "Show the season after", "season"),
        action("", "type('-')", "Edit negative", "Add a phrase that rules queries out"),
        action("", "automatic", "Auto thresholds", "Set both thresholds back to auto"),
        action("", "suggest", "Suggest words", "List words that would sharpen the concept"),
        action("", "table", "Next table", "Go between the queries and those filtered out"),
    ]

    def compose(self) -> ComposeResult:
        self.similar, self.filtered = SimilarPane(), FilteredPane()
        self.concept = ConceptPane(lambda: self.focus_on(self.similar.grid))
        self.plot, self.parts = EstimatesPane(), PartsPane("parts", follows_cursor=True)
        yield Horizontal(self.concept, self.similar, self.filtered, id="top")
        yield Horizontal(self.plot, self.parts, classes="beside")

    def redraw(self) -> None:
        self.notice = plain(self.parts.past_remark, "$text-warning")

    def stops(self) -> list[Widget]:
        tables = self.similar.grid, self.filtered.grid
        return [*tables, self.plot, self.parts.grid, self.concept.phrases]

    def focus_on(self, widget: Widget | None = None) -> None:
        """On a narrow screen the two tables share a place."""
        widget = widget or self.last_focused
        is_filtered = widget is not None and self.filtered in widget.ancestors
        self.filtered.set_class(not is_filtered, "behind")
        self.similar.set_class(is_filtered, "behind")
        super().focus_on(widget)

    def action_table(self) -> None:
        self.screen.minimize()
        self.focus_on((self.filtered if self.filtered.has_class("behind") else self.similar).grid)

    def action_type(self, start: str) -> None:
        self.screen.minimize()
        self.focus_on(self.concept.field)
        self.concept.field.fill(start)

    def action_switch(self) -> None:
        self.store.switch_model()

    def action_nudge_z(self, step: float) -> None:
        study, ranked = self.store.study, self.pipeline.ranked
        z = study.min_z
        if isinstance(z, str):
            z = ranked.ranking.cutoff_z if ranked and np.isfinite(ranked.ranking.cutoff) else 0
        self.store.edit(study.changed(min_z=nudged(z, step, 100)))

    def action_nudge_r(self, step: float) -> None:
        r = self.store.min_r
        r = nudged(0 if isinstance(r, str) else r, step, 1)
        self.store.edit(self.store.study.changed(min_r=r))

    def action_automatic(self) -> None:
        self.store.edit(self.store.study.changed(min_z="auto", min_r="auto"))

    def action_season(self, step: int) -> None:
        self.store.step_season(step)

    def action_suggest(self) -> None:
        store, ranked, result = self.store, self.pipeline.ranked, self.pipeline.result
        if not (ranked and result and same_data(result.dataset, ranked.dataset)):
            self.tell("Words are suggested once there is a result.")
            return
        # The first season's correlations have seen none of the test periods.
        first = result.seasons[0]
        found = suggest_words(ranked.space, result.rankings[first.name], first.correlations)
        sides: tuple[Side, Side] = "positive", "negative"
        rows = [(word, side) for side, words in zip(sides, found, strict=True) for word in words]
        note = "From the best-correlated queries: those on topic, and those that share its season."
        sheet = Sheet.of(["word", "add to"], rows, empty="No word stands out.")
        ask(
            self,
            Picker("Words that would sharpen the concept", sheet, note),
            lambda row: store.edit(steered(store.study, rows[row][1], rows[row][0])),
        )
