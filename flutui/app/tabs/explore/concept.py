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
from core.concepts.ranking import AUTO_RULE
from core.concepts.store import all_concepts
from core.study.edits import Side, concept_of, with_words
from core.study.settings import DEFAULT_MODEL
from core.support.errors import InputError
from flutui.app.tabs.explore.histogram import Histogram
from flutui.app.widgets.fields import THRESHOLDS, Field, WordsField, setting_text
from flutui.app.widgets.keys import action
from flutui.app.widgets.view import Text, View, link, plain


class ConceptPane(Vertical, View):
    ALLOW_MAXIMIZE = True
    DEFAULT_CLASSES = "pane"
    HELP = """Concept
    Type phrases between commas: + for what the topic is, - for what it is not. The ranking
    follows each letter. A word with no vector is struck out. The histogram counts the queries,
    on a log scale, by how close their meaning is (the paper's score S); click it to move the
    cut-off. 'meaning' is that cut-off, in standard deviations above the mean (S > μ + zσ, or
    --min-z). 'corr.' is the least correlation with the truth (r, or --min-r). Both also take off
    and auto, which keeps what is close to any one phrase or moves with it (press v to see)."""
    BINDINGS: ClassVar = [action("escape,enter", "leave", "Done", "Stop typing", "done")]

    def __init__(self, leave: Callable[[], object]) -> None:
        super().__init__(id="concept")
        self._leave = leave
        self.positive = WordsField(partial(self._words, "positive"), placeholder="flu, fever")
        self.negative = WordsField(partial(self._words, "negative"), placeholder="none")
        self._thresholds = {
            name: Field(partial(self._threshold, name), placeholder="auto", id=name)
            for name in THRESHOLDS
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
            label = Label(THRESHOLDS[name], classes="name")
            yield Horizontal(label, field, self._notes[name], hints[name], classes="line")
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
            share = ranking.on_topic.mean()
            closest = f"closest {share:.0%}" if share >= 0.01 else f"closest {share:.1%}"
            notes = {"off": "any", AUTO_RULE: "or movement"}
            self._note("min_z", plain(notes.get(ranking.rule, closest), "dim"))
        self._note("min_r", plain("any" if store.min_r == "off" else f"over {store.min_r}", "dim"))
        model = link(study.model or DEFAULT_MODEL, "screen.model")
        self._note("model", plain("model   ", "bold") + model)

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
