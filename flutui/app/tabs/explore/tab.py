"""The main tab's layout, and the what-if keys that work in all its panes."""

from typing import ClassVar

import numpy as np
from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widget import Widget

from core.concepts.quadrants import quadrants
from core.concepts.suggestions import suggest_words
from core.study.edits import Side, nudged, steered
from flutui.app.dialogs.pickers import Picker, ask
from flutui.app.tabs.base import Tab
from flutui.app.tabs.explore.concept import ConceptPane
from flutui.app.tabs.explore.detail import show_detail
from flutui.app.tabs.explore.estimates import EstimatesPane
from flutui.app.tabs.explore.quadrants import QuadrantsDialog
from flutui.app.tabs.explore.queries import FilteredPane, SharesPane, SimilarPane
from flutui.app.widgets.keys import action
from flutui.app.widgets.sheet import Sheet


class ExploreTab(Tab):
    HELP = """Explore
    Describe the topic in words, see which queries that keeps, and watch the estimates. Below the
    plot, one line sets this run's error against its strongest baseline's, with the ratio's 95%
    interval; it says 'clearly' when that leaves out 1. The average error is the mean absolute error
    (MAE), in the truth's units. Press ! for every score and p-value."""
    BINDINGS: ClassVar = [
        action("c", "words('positive')", "Edit positive", "Type the positive words", "words"),
        action("n", "words('negative')", "Edit negative", "Type the negative words"),
        action("[", "nudge_z(-0.1)", "Lower S", "Keep queries of less close meaning"),
        action("]", "nudge_z(0.1)", "Raise S", "Ask for a closer meaning"),
        action("{", "nudge_r(-0.05)", "Lower r", "Lower the correlation threshold by 0.05"),
        action("}", "nudge_r(0.05)", "Raise r", "Raise the correlation threshold by 0.05"),
        action("a", "automatic", "Auto thresholds", "Set both thresholds back to auto"),
        action("w", "suggest", "Suggest words", "List words that would sharpen the concept"),
        action("v", "quadrants", "Meaning against movement", "Plot why queries are in or out"),
        action("<", "season(-1)", "Previous season", "Show the season before", "season"),
        action(">", "season(1)", "Next season", "Show the season after", "season"),
        action("t", "table", "Next table", "Go to the similar, filtered or driving queries"),
    ]

    def compose(self) -> ComposeResult:
        self.concept, self.plot = ConceptPane(lambda: self.action_table("similar")), EstimatesPane()
        kinds = {"similar": SimilarPane, "filtered": FilteredPane, "shares": SharesPane}
        self.tables = [kind(name, self.action_table) for name, kind in kinds.items()]
        self.tables[0].add_class("front")
        with Horizontal(id="top"):
            yield self.concept
            yield from self.tables
        yield self.plot

    def stops(self) -> list[Widget]:
        similar, filtered, shares = (table.grid for table in self.tables)
        return [similar, filtered, self.plot, shares, *self.concept.fields]

    def focus_on(self, widget: Widget | None = None) -> None:
        self._reveal(widget or self.last_focused)
        super().focus_on(widget)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        self._reveal(self.screen.focused)

    def _reveal(self, widget: Widget | None) -> None:
        """Tables share a place. The week's shares are in front while the plot is in use."""
        around = widget.ancestors_with_self if widget else []
        similar, _, shares = self.tables
        front = next((table for table in self.tables if table in around), None)
        front = front or (shares if widget is self.plot else similar)
        if self in around and self.differs("front", front):
            for table in self.tables:
                table.set_class(table is front, "front")
            self.tables[1].set_class(front is shares, "covered")
            self.store.changed()

    def action_table(self, name: str = "") -> None:
        names = [table.id for table in self.tables]
        front = [table.has_class("front") for table in self.tables].index(True)
        self.screen.minimize()
        self.focus_on(self.tables[names.index(name) if name else (front + 1) % len(names)].grid)

    def action_words(self, side: Side) -> None:
        self.screen.minimize()
        self.focus_on(self.concept.positive if side == "positive" else self.concept.negative)

    def action_nudge_z(self, step: float) -> None:
        study, ranked = self.store.study, self.store.ranked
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

    def action_quadrants(self) -> None:
        ranked, result, season = self.store.ranked, self.store.result, self.store.season
        if not (ranked and result and season and result.dataset is ranked.dataset):
            self.tell("Movement is shown once there is a result.")
            return
        ranking = result.rankings[season.name]
        if not (points := quadrants(ranking)):
            self.tell(
                "No query that is close in meaning follows the truth beyond the season, or there "
                f"is too little history before {season.name}."
                if ranking.meaning
                else "Movement counts only while the meaning threshold is auto: press a."
            )
            return
        names = [result.dataset.names[column] for column in points.columns]
        dialog = QuadrantsDialog(f"Meaning against movement: {season.name}", points, ranking, names)
        ask(self, dialog, lambda column: show_detail(self, result, season, ranked.space, column))

    def action_suggest(self) -> None:
        store, ranked, result = self.store, self.store.ranked, self.store.result
        if not (ranked and result and result.dataset is ranked.dataset):
            self.tell("Words are suggested once there is a result.")
            return
        # The first season's correlations have seen none of the test periods.
        first = result.seasons[0]
        found = suggest_words(ranked.space, result.rankings[first.name], first.correlations)
        sides: tuple[Side, Side] = "positive", "negative"
        rows = [(word, side) for side, words in zip(sides, found, strict=True) for word in words]
        note = (
            "From the best-correlated queries: those on topic, and those that only share a season."
        )
        sheet = Sheet.of(["word", "add to"], rows, empty="No word stands out.")
        ask(
            self,
            Picker("Words that would sharpen the concept", sheet, note),
            lambda row: store.edit(steered(store.study, rows[row][1], rows[row][0])),
        )
