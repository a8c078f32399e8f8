"""The concept's words, the histogram of the scores, the two thresholds and the model."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Label

from core.concepts.concept import Concept
from core.concepts.store import all_concepts
from core.study.edits import Side, concept_of, with_words
from core.study.settings import DEFAULT_MODEL
from core.support.errors import InputError
from flutui.app.tabs.explore.histogram import Histogram
from flutui.app.widgets.fields import Field, WordsField, setting_text
from flutui.app.widgets.keys import action
from flutui.app.widgets.view import Text, View, link, plain


class ConceptPane(Vertical, View):
    ALLOW_MAXIMIZE = True
    DEFAULT_CLASSES = "pane"
    HELP = """Concept
    Type phrases between commas: + for what the topic is, - for what it is not. The ranking
    follows each letter. A word with no vector is struck out. The histogram shows every query's
    score S, on a log scale; click it to move the cut-off. z takes a number of σ above the mean
    score, and r a correlation; both also take auto and off."""
    BINDINGS: ClassVar = [action("escape,enter", "leave", "Done", "Stop typing", "done")]

    def __init__(self, leave: Callable[[], object]) -> None:
        super().__init__(id="concept")
        self._leave = leave
        self.positive = WordsField(partial(self._words, "positive"), placeholder="flu, fever")
        self.negative = WordsField(partial(self._words, "negative"), placeholder="none")
        self._thresholds = {
            name: Field(partial(self._threshold, name), placeholder="auto", id=name)
            for name in ("min_z", "min_r")
        }
        self._notes = {name: Text() for name in ("min_z", "min_r", "model")}
        self.fields: list[Widget] = [self.positive, self.negative, *self._thresholds.values()]

    def compose(self) -> ComposeResult:
        yield Horizontal(Label("+", classes="positive"), self.positive, classes="words")
        yield Horizontal(Label("-", classes="negative"), self.negative, classes="words")
        yield Histogram()
        keys = {"min_z": "[ ]", "min_r": "{ }", "model": "m"}
        hints = {name: Label(keys[name], markup=False, classes="keys") for name in keys}
        for name, field in self._thresholds.items():
            yield Horizontal(Label(name[-1]), field, self._notes[name], hints[name], classes="line")
        yield Horizontal(self._notes["model"], hints["model"], classes="line")

    def redraw(self) -> None:
        store = self.store
        study, ranking = store.study, store.ranked and store.ranked.ranking
        if not self.differs("state", study, ranking, store.result):
            return
        concept = concept_of(study)
        missing = ranking.missing_words if ranking else ()
        self.positive.show(concept.positive, missing)
        self.negative.show(concept.negative, missing)
        if self.differs("words", concept):
            self.border_title = plain(f"Concept: {_topic(concept)}")
        for name, field in self._thresholds.items():
            if self.differs(name, getattr(study, name)):
                field.fill(setting_text(getattr(study, name)))
        if ranking:
            rule = "any S" if ranking.rule == "off" else f"S > {ranking.rule}"
            self._note("min_z", plain(rule.replace("S > 3σ above", ">"), "dim"))
        self._note("min_r", plain("any r" if store.min_r == "off" else f"r > {store.min_r}", "dim"))
        model = link(study.model or DEFAULT_MODEL, "screen.model", "bold")
        self._note("model", plain("model ", "dim") + model)

    def on_descendant_blur(self) -> None:
        self.store.document.end_typing()
        for name, field in self._thresholds.items():
            if field is not self.screen.focused:
                field.fill(setting_text(getattr(self.store.study, name)))

    def action_leave(self) -> None:
        self._leave()

    def _note(self, name: str, text: Content) -> None:
        self._notes[name].show(text, layout=False)

    def _words(self, side: Side, words: tuple[str, ...]) -> None:
        self.store.edit(with_words(self.store.study, **{side: words}), typing_in=side)

    def _threshold(self, name: str, text: str) -> None:
        try:
            study = self.store.study.changed(**{name: text.strip() or "auto"})
        except InputError as error:
            self.complain(str(error))
            return
        # What is being typed stays as it is typed.
        self.differs(name, getattr(study, name))
        self.store.edit(study, typing_in=name)


def _topic(concept: Concept) -> str:
    """The topic of the preset or saved concept that has these words."""
    words = concept.positive, concept.negative
    with suppress(InputError):
        for each in all_concepts().values():
            if (each.positive, each.negative) == words:
                return each.topic
    return "your own"
