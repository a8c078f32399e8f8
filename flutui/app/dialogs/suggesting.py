"""Starting with no queries: ask for the disease and the place, then show what to download."""

from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding
from textual.content import Content
from textual.style import Style

from core.concepts.settings import ConceptSettings
from core.suggest.settings import SuggestSettings
from core.suggest.trends import NEXT_STEP, Link
from core.support.errors import InputError
from core.support.progress import Monitor
from flutui.app.dialogs.dialog import Reader
from flutui.app.dialogs.pickers import Prompt, ask
from flutui.app.widgets.view import View, plain

if TYPE_CHECKING:
    from core.suggest.job import Suggestions

LEAD_IN = "No queries yet? Press n for terms to download from Google Trends."
_WIKIPEDIA = "For Wikipedia's page views instead, run: flutui fetch wikipedia --around TITLE"


class Links(Reader):
    BINDINGS: ClassVar = [Binding("y", "copy")]
    HINT = "↑ ↓ scroll   y copy the links   esc close"

    def __init__(self, links: list[Link], warnings: tuple[str, ...]) -> None:
        parts = [plain(f"{NEXT_STEP} Then press f in the Data tab, and choose that folder.")]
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
    store = view.store

    def ask_place(words: str) -> None:
        note = "A code such as DE, BR or US-TX. Leave it empty for the whole world."
        ask(view, Prompt("Which place?", note), partial(start, words))

    def start(words: str, place: str) -> None:
        try:
            settings = SuggestSettings(geo=place or None, **vars(store.study.part(ConceptSettings)))
            if store.document.simulated:
                settings = settings.changed(embeddings=None)  # The sample's have few words.
            if words:
                settings = settings.changed(concept=None, positive=words, negative=None)
        except InputError as error:
            view.complain(str(error))
            return
        work, done = partial(_suggest, settings), partial(show, settings)
        store.jobs.start("suggesting", "Proposing terms", work, done, view.complain)

    def show(settings: SuggestSettings, found: "Suggestions") -> None:
        if not store.study.queries:
            # The downloads will then be judged by the concept that chose them.
            store.edit(store.study.changed(**vars(settings.part(ConceptSettings))))
        view.app.push_screen(Links(found.links, found.warnings))

    note = "Its name and any symptoms, with commas. Leave it empty for the study's concept."
    ask(view, Prompt("Which disease?", note), ask_place)


def _suggest(settings: SuggestSettings, monitor: Monitor) -> "Suggestions":
    from core.suggest.job import suggest

    return suggest(settings, monitor)
