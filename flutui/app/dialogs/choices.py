"""Choosing one thing: a topic, a model, a region, a horizon, or how the app looks."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from textual.binding import Binding
from textual.content import Content
from textual.style import Style

from core.concepts.settings import ConceptSettings
from core.regressors import MODELS, model_named
from core.study.edits import with_new_concept
from core.study.file import sample_study
from core.suggest.settings import SuggestSettings
from core.suggest.trends import NEXT_STEP, Link
from flutui.app.dialogs.pickers import Picker, Prompt, Reader, ask, choose
from flutui.app.state.preferences import MARKER_NAMES, THEMES
from flutui.app.widgets.table import Sheet
from flutui.app.widgets.view import View, plain

LEAD_IN = "No queries yet? Press n for terms to download from Google Trends."
_WIKIPEDIA = "For Wikipedia's page views instead, run: flutui fetch wikipedia --around TITLE"
_USUAL_HORIZON = 4


def pick_model(view: View, title: str, current: str, then: Callable[[str], object]) -> None:
    names = list(MODELS)
    sheet = Sheet.of(["model", ""], ((name, model_named(name).summary) for name in names))
    ask(view, Picker(title, sheet, start=names.index(current)), lambda row: then(names[row]))


def choose_model(view: View) -> None:
    store = view.store
    current = store.explored_study.review_model

    def use(name: str) -> None:
        if name != current and store.is_switched:
            store.switch_model()
        if name != store.explored_study.review_model:
            store.edit(store.study.changed(model=name))

    pick_model(view, "Model", current, use)


def choose_region(view: View) -> None:
    """In a study without regions, it offers the ways to one that has them."""
    store, names, region = view.store, view.pipeline.names, view.pipeline.region
    if store.study.regions:
        place = names.index(region) if region in names else 0
        rows = ((view.pipeline.name_of(name), name) for name in names)
        labels = ([label if label == key else f"{label} ({key})"] for label, key in rows)
        sheet = Sheet.of(["region"], labels, empty="The regions have not been read.")
        ask(view, Picker("Region", sheet, start=place), lambda row: store.go_to(names[row]))
        return

    def show(change: Callable[[], object]) -> None:
        change()
        view.app.call_later(view.screen.run_action, "tab('this_week')")

    every = partial(store.edit, store.study.changed(regions="all"))
    sample = partial(store.open, sample_study(regional=True), None)
    options = {"Study every region in the truth file": partial(show, every)}
    options = {} if store.document.simulated else options
    options["Open the simulated sample of several regions"] = partial(show, sample)
    choose(view, "Regions", "This study has one region.", options)


def choose_horizon(view: View) -> None:
    study = view.store.study
    note = f"It is now {study.horizon}. Type 0 for no outlook, or nothing for {_USUAL_HORIZON}."
    prompt = Prompt("How many periods ahead?", note)
    ask(view, prompt, lambda text: view.store.edit(study.changed(horizon=text or _USUAL_HORIZON)))


def choose_theme(view: View) -> None:
    def use(name: str) -> None:
        view.app.theme = view.store.preferences.theme = name
        view.store.preferences.save()

    choose(view, "Theme", "", {each.name: partial(use, each.name) for each in THEMES})


def choose_marker(view: View) -> None:
    def use(name: str) -> None:
        view.store.preferences.marker = name
        view.store.preferences.save()
        view.store.changed()

    note = "With auto, a plain terminal gets ASCII, and one without colour gets glyphs."
    options = {each: partial(use, each) for each in ("auto", *MARKER_NAMES)}
    choose(view, "Plot marker", note, options)


def new_concept(view: View) -> None:
    """With no queries to judge yet, it goes on to propose some."""

    def use(words: str) -> None:
        if words:
            view.store.edit(with_new_concept(view.store.study, words))

    if view.store.study.queries:
        note = "A disease's name and any symptoms, with commas. They replace all the phrases."
        ask(view, Prompt("New concept", note), use)
    else:
        suggest_queries(view)


class Links(Reader):
    BINDINGS: ClassVar = [Binding("y", "copy")]
    HINT = "↑ ↓ scroll   y copy the links   esc close"

    def __init__(self, links: list[Link], warnings: tuple[str, ...]) -> None:
        parts = [plain(f"{NEXT_STEP} Then open that folder as the queries, in the Data tab.")]
        parts += [plain(f"! {warning}", "$text-warning") for warning in warnings]
        for link in links:
            address = plain(link.url).stylize(Style(link=link.url))
            parts.append(plain(", ".join(link.terms), "bold") + Content("\n") + address)
        super().__init__("Google Trends links", Content("\n\n").join([*parts, plain(_WIKIPEDIA)]))
        self._links = links

    def action_copy(self) -> None:
        self.app.copy_to_clipboard("\n".join(link.url for link in self._links))
        self.notify("Sent the links to the terminal's clipboard.")


def suggest_queries(view: View) -> None:
    from core.suggest.job import Suggestions, suggest

    store = view.store

    def ask_place(words: str) -> None:
        note = "A code such as DE, BR or US-TX. Leave it empty for the whole world."
        ask(view, Prompt("Which place?", note), partial(start, words))

    def start(words: str, place: str) -> None:
        settings = SuggestSettings(geo=place or None, **vars(store.study.part(ConceptSettings)))
        if store.document.simulated:
            settings = settings.changed(embeddings=None)  # The sample's have few words.
        if words:
            settings = settings.changed(concept=None, positive=words, negative=None)
        work, done = partial(suggest, settings), partial(show, settings)
        store.jobs.start("suggesting", "Proposing terms", work, done, view.complain)

    def show(settings: SuggestSettings, found: Suggestions) -> None:
        if not store.study.queries:
            # The downloads will then be judged by the concept that chose them.
            store.edit(store.study.changed(**vars(settings.part(ConceptSettings))))
        view.app.push_screen(Links(found.links, found.warnings))

    note = "Its name and any symptoms, with commas. Leave it empty for the study's concept."
    ask(view, Prompt("Which disease?", note), ask_place)
