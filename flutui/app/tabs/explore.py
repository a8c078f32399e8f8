"""The Explore tab and its pane of the concept: the phrases, the histogram and the thresholds."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import ClassVar

import numpy as np
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget

from core.concepts.concept import Concept, all_concepts
from core.concepts.ranking import AUTO_RULE, Ranking
from core.concepts.suggestions import suggest_words
from core.study.edits import Side, concept_of, nudged, steered, with_typed
from core.study.settings import Study
from core.support.errors import InputError
from flutui.app.state.pipeline import same_data
from flutui.app.tabs.base import Tab
from flutui.app.tabs.estimates import EstimatesPane
from flutui.app.tabs.queries import FilteredPane, PartsPane, SimilarPane
from flutui.app.widgets.dialogs import Picker, ask, setting_text
from flutui.app.widgets.table import Sheet
from flutui.app.widgets.view import CHOSEN, Field, Text, View, action, link, plain

_BLOCKS = " ▁▂▃▄▅▆▇█"
_SIGNS: dict[Side, Content] = {
    "positive": plain("+ ", "bold $success"),
    "negative": plain("- ", "bold $error"),
}


class ExploreTab(Tab):
    HELP = """Explore
    Describe the topic in phrases, see which queries that keeps, and watch the estimates. There are
    two models: one estimates from searches alone, and the one with recent figures gives this week's
    estimate. After an edit, a line gives this week's estimate and that model's past error, before
    and after. The next gives the error of the model on screen (the mean absolute error, in the
    truth's units) against its strongest baseline's. Press ! for every score and p-value."""
    BINDINGS: ClassVar = [
        action("c", "type('')", "Edit positive", "Add a phrase to the concept", "phrase"),
        action("m", "switch", "Switch model", "Searches alone, or with recent figures", "model"),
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
        picker = Picker("Words that would sharpen the concept", sheet, note)
        ask(self, picker, lambda row: store.edit(steered(store.study, rows[row][1], rows[row][0])))


class ConceptPane(Vertical, View):
    ALLOW_MAXIMIZE = True
    DEFAULT_CLASSES = "pane"
    HELP = """Concept
    The phrases after + say what the topic is, and those after - what it is not. A word with no
    vector is struck out. The histogram counts the queries, on a log scale, by how close their
    meaning is (the paper's score S); click it to move the cut-off. 'meaning' is that cut-off, in
    standard deviations above the mean (--min-z). With auto, meaning only sets how much evidence a
    query needs. 'corr.' is the least correlation with the truth (--min-r)."""

    def __init__(self, leave: Callable[[], object]) -> None:
        super().__init__(id="concept")
        self.phrases, self.field, self._settings = Phrases(), PhraseField(leave), Text()

    def compose(self) -> ComposeResult:
        yield from (self.phrases, self.field, Histogram(), self._settings)

    def redraw(self) -> None:
        store, study = self.store, self.store.explored_study
        ranking = self.pipeline.ranked.ranking if self.pipeline.ranked else None
        if self.differs("words", concept := concept_of(study)):
            self.border_title = plain(f"Concept: {_topic(concept)}")
        least_r = "any" if store.min_r == "off" else f"over {store.min_r}"
        rows = [("meaning", "min_z", _kept(ranking), "[ ]"), ("corr.", "min_r", least_r, "{ }")]
        lines = []
        for label, name, effect, keys in rows:
            value = f"{setting_text(getattr(study, name)):<5} {effect}"
            setting = link(f"{value:<19}", f"screen.settings({name!r})")
            lines.append(plain(f"{label:<8}", "bold") + setting + plain(keys, "dim"))
        self._settings.show(Content("\n").join(lines), layout=False)


class Phrases(View, can_focus=True):
    """The concept's phrases as items, with a cursor on one."""

    HELP = """Phrases
    The arrows choose a phrase."""
    BINDINGS: ClassVar = [
        Binding("left,h,up,k", "move(-1)"),
        Binding("right,l,down,j", "move(1)"),
        action("x,delete,backspace", "remove", "Remove", "Take this phrase out", "drop"),
        action("+", "steer('positive')", "Add to positive", "Make this phrase positive", "steer"),
        action("-", "steer('negative')", "Add to negative", "Make this phrase negative", "steer"),
    ]
    _place = 0
    _shown: Sequence[tuple[Side, str]] = ()

    @property
    def items(self) -> list[tuple[Side, str]]:
        concept = concept_of(self.store.study)
        return [(side, phrase) for side in _SIGNS for phrase in getattr(concept, side)]

    def redraw(self) -> None:
        ranked = self.pipeline.ranked
        if self.differs("items", items := self.items, ranked and ranked.ranking.missing_words):
            # The cursor goes to a new phrase, which keeps it in sight.
            new = [place for place, item in enumerate(items) if item not in self._shown]
            self.action_choose(new[-1] if new and self._shown else self._place)
            self._shown = items
            self.refresh(layout=self.differs("height", len(self._lines()[0])))

    def render(self) -> Content:
        """A list that is too long for its place shows the part around the cursor."""
        lines, chosen = self._lines()
        return Content("\n").join(lines[max(chosen - self.size.height + 1, 0) :])

    def get_content_height(self, *_: object) -> int:
        return len(self._lines()[0])

    def _lines(self) -> tuple[list[Content], int]:
        """The lines, which split no phrase, and the one that has the cursor."""
        chosen = 0
        ranked, lines = self.pipeline.ranked, {side: [sign] for side, sign in _SIGNS.items()}
        for place, (side, phrase) in enumerate(self.items):
            is_chosen = self.has_focus and place == self._place
            item = link(phrase, f"choose({place})", CHOSEN if is_chosen else "")
            for word in ranked.ranking.missing_words if ranked else ():
                if (start := item.plain.lower().find(word.lower())) >= 0:
                    item = item.stylize("strike underline $error", start, start + len(word))
            last = lines[side][-1]
            if last is _SIGNS[side]:
                lines[side][-1] += item
            elif last.cell_length + item.cell_length + 2 < (self.size.width or 30):
                lines[side][-1] += plain(", ", "dim") + item
            else:
                lines[side][-1:] = [last + plain(",", "dim"), item.pad_left(2)]
            if place == self._place:
                chosen = len(lines["positive"]) - 1
                if side == "negative":
                    chosen += len(lines["negative"])
        return [line for side in lines.values() for line in side], chosen

    def on_resize(self) -> None:
        self.refresh(layout=self.differs("height", len(self._lines()[0])))

    def action_move(self, step: int) -> None:
        self._place = max(0, min(self._place + step, len(self.items) - 1))
        self.refresh()

    def action_choose(self, place: int) -> None:
        self.action_move(place - self._place)

    def action_remove(self) -> None:
        for side, phrase in self.items[self._place : self._place + 1]:
            self.store.edit(steered(self.store.study, side, phrase))

    def action_steer(self, side: Side) -> None:
        for own_side, phrase in self.items[self._place : self._place + 1]:
            if side != own_side:
                self.store.edit(steered(self.store.study, side, phrase))


class PhraseField(Field, View):
    """What is typed here joins the concept letter by letter, as one edit."""

    HELP = """New phrases
    Type one phrase, or several with commas. A phrase that starts with - is a negative one."""
    BINDINGS: ClassVar = [
        action("enter,escape", "leave", "Done", "Stop typing", "done"),
        action("up", "to_phrases", "Choose a phrase", "Go up to the phrases", "phrases"),
    ]

    def __init__(self, leave: Callable[[], object]) -> None:
        super().__init__(self._preview, placeholder="c adds a phrase", select_on_focus=False)
        self._leave = leave
        self._untyped: Study | None = None
        """The study as it was before the first letter."""
        self._previewed: Study | None = None

    def redraw(self) -> None:
        if self._untyped and self.store.study != self._previewed:
            self._end()

    def on_focus(self) -> None:
        self.placeholder = "phrase, or -phrase to rule out"

    def on_blur(self) -> None:
        self.placeholder = "c adds a phrase"
        self._end()

    def action_leave(self) -> None:
        self._end()
        self._leave()

    def action_to_phrases(self) -> None:
        self._end()
        self.screen.set_focus(self.query_ancestor(ConceptPane).phrases)

    def _preview(self, text: str) -> None:
        if text or self._untyped:
            self._untyped = self._untyped or self.store.study
            self._previewed = with_typed(self._untyped, text)
            if self._previewed != self.store.study:
                self.store.edit(self._previewed, is_typed=True)

    def _end(self) -> None:
        self._untyped, self.value = None, ""
        self.store.document.end_typing()


class Histogram(View):
    """The queries' concept scores as bars, with the cut-off on them."""

    _range = (0.0, 0.0)

    def redraw(self) -> None:
        if self.differs("ranking", self.pipeline.ranked):
            self.refresh()

    def render(self) -> Content:
        ranked, (width, height) = self.pipeline.ranked, self.size
        z = ranked.ranking.z[np.isfinite(ranked.ranking.z)] if ranked else np.zeros(0)
        if not ranked or not len(z) or width < 3 or height < 1:
            return Content()
        self._range = low, high = float(z.min()), float(z.max()) + 1e-9
        # The cut-off has a column of its own, so that no bar holds both kept and dropped queries.
        bins, cut = width - 1, np.clip(ranked.ranking.cutoff_z, low, high)
        left = int(np.ceil((cut - low) / (high - low) * (bins - 1)))
        edges = cut + (np.arange(bins + 1) - left) * (high - low) / (bins - 1)
        counts = np.log1p(np.histogram(z, bins, (edges[0], edges[-1]))[0])
        rows = max(height - 1, 1)
        eighths = np.ceil(counts / max(counts.max(), 1e-9) * rows * 8).astype(int)
        # With auto, it only shows about as many as are on topic.
        rule = "┊" if ranked.ranking.rule == AUTO_RULE else "│"
        lines = []
        for row in reversed(range(rows)):
            bars = "".join(_BLOCKS[level] for level in np.clip(eighths - 8 * row, 0, 8))
            parts = (bars[:left], "dim"), (rule, "bold $warning"), (bars[left:], "$primary")
            lines.append(Content.assemble(*parts))
        return Content("\n").join([*lines, _caption(ranked.ranking, width)][-height:])

    def on_click(self, event: events.Click) -> None:
        low, high = self._range
        if high > low:
            z = low + (high - low) * event.x / max(self.size.width - 2, 1)
            self.store.edit(self.store.study.changed(min_z=round(float(np.clip(z, -100, 100)), 1)))


def _caption(ranking: Ranking, width: int) -> Content:
    kept = int(ranking.on_topic.sum())
    left, right = f"{len(ranking.z) - kept:,} off topic", f"{kept:,} on topic"
    if len(left) + len(right) >= width:
        left = left.removesuffix(" topic")
    return plain(left.ljust(width - len(right)), "dim") + plain(right, "$primary")


def _kept(ranking: Ranking | None) -> str:
    if ranking is None:
        return ""
    share = ranking.on_topic.mean()
    closest = f"closest {share:.0%}" if share >= 0.01 else f"closest {share:.1%}"
    return {"off": "any", AUTO_RULE: "or evidence"}.get(ranking.rule, closest)


def _topic(concept: Concept) -> str:
    """The topic of the preset or saved concept that has these words."""
    words = concept.positive, concept.negative
    with suppress(InputError):
        for each in all_concepts().values():
            if (each.positive, each.negative) == words:
                return each.topic
    return "your own"
