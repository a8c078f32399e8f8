"""The actions that open a dialog: saving and exporting, choosing one thing, and getting help."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding
from textual.content import Content
from textual.style import Style

from core.concepts.settings import ConceptSettings
from core.embeddings.source import needs_consent
from core.export.folder import export_nowcast, export_regions
from core.regions import run_regions
from core.regressors import MODELS, model_named
from core.study.drafts import abandoned_drafts
from core.study.edits import describe_change, with_new_concept
from core.study.file import open_study, sample_study
from core.study.settings import Study
from core.suggest.settings import SuggestSettings
from core.suggest.trends import NEXT_STEP, Link
from core.support.destination import Occupied
from core.support.errors import FlutuiError
from core.support.progress import Monitor
from flutui.app.state.document import in_sample, title_of
from flutui.app.state.jobs import WRITING
from flutui.app.state.preferences import MARKER_NAMES, THEMES
from flutui.app.widgets.dialogs import (
    PathPicker,
    Picker,
    Prompt,
    Reader,
    ask,
    ask_target,
    choose,
    confirm,
)
from flutui.app.widgets.table import Sheet
from flutui.app.widgets.view import View, actions_at, plain
from flutui.options import batch_command

LEAD_IN = "No queries yet? Press n for terms to download from Google Trends."
_WIKIPEDIA = "For Wikipedia's page views instead, run: flutui fetch wikipedia --around TITLE"
_USUAL_HORIZON = 4


def save(view: View) -> None:
    document = view.store.document
    if document.path is None:
        save_as(view)
    elif document.changed_on_disk:
        question = f"{document.path} has changed on disk since it was opened. Replace it?"
        confirm(view, question, "replace it", partial(_write, view, document.path))
    else:
        _write(view, document.path)


def save_as(view: View) -> None:
    path = view.store.document.path
    name = str(path.with_suffix(".toml")) if path else "study.toml"
    ask_target(view, "Save the study as", name, partial(_write, view))


def open_file(view: View) -> None:
    def open_it(path: Path) -> None:
        study = open_study(path)
        if needs_consent(study.embeddings):
            question = f"The study needs the model {study.embeddings}. Download it?"
            allowed = study.changed(embeddings=str(study.embeddings))
            confirm(view, question, "download it", partial(show, allowed, path))
        else:
            show(study, path)

    def show(study: Study, path: Path) -> None:
        view.store.open(study, path)
        offer_drafts(view)

    ask(view, PathPicker("Open a study", "", suffix=".toml"), open_it)


def copy_command(view: View) -> None:
    command = batch_command(view.store.explored_study)
    view.app.copy_to_clipboard(command)
    view.tell(f"Sent to the terminal's clipboard: {command}")


def offer_drafts(view: View) -> None:
    store, document = view.store, view.store.document
    drafts, rows = abandoned_drafts(document.study, document.path), []
    for draft in drafts:
        study, job_settings = draft.read()
        changes = (
            [] if study == document.study else [describe_change(document.study.absolute(), study)]
        )
        before = vars(document.job_settings)
        changes += [
            f"{job} settings" for job, new in vars(job_settings).items() if new != before[job]
        ]
        title = title_of(study, document.path)
        rows.append((f"Recover {title}", f"{draft.written:%d %b %H:%M}", "; ".join(changes)))

    def settle(row: int | None) -> None:
        if row is not None and row < len(drafts):
            store.recover(drafts[row])
        for index, draft in enumerate(drafts):
            recovered = index == row and not document.draft_problem
            draft.discard() if recovered or row == len(drafts) + 1 else draft.release()

    if drafts:
        rows += [("Not now", "", ""), ("Discard all" if len(drafts) > 1 else "Discard", "", "")]
        sheet = Sheet.of(["", "edited", "changes"], rows)
        note = "flutui ended with edits that were not saved."
        view.app.push_screen(Picker("Unsaved work", sheet, note), settle)


def _write(view: View, path: Path) -> None:
    if in_sample(path):
        view.complain("That folder holds the packaged sample. Save the study somewhere else.")
        return
    try:
        view.store.document.save(path)
    except FlutuiError as error:
        view.complain(str(error))
    else:
        view.tell(f"Saved. Run it with: flutui --batch {path}")


def export_report(view: View) -> None:
    store = view.store
    engine, study, origin = view.pipeline.whole, store.explored_study, store.document.path
    if view.pipeline.stale and not study.regions:
        view.complain("There is no result for these settings yet, so nothing to export.")
        return

    def write(folder: Path, replace: bool) -> list[Path]:
        return export_regions(run_regions(engine, study), folder, replace, origin)

    _export(view, "report", write)


def export_bulletin(view: View) -> None:
    store = view.store
    study, origin = store.dated_study, store.document.path
    write = partial(export_nowcast, view.pipeline.whole, study, origin=origin)
    _export(view, "bulletin", write)


def _export(view: View, page: str, write: Callable[[Path, bool], list[Path]]) -> None:
    def start(folder: Path, replace: bool = False) -> None:
        def work(_: Monitor) -> list[Path] | Occupied:
            try:
                return write(folder, replace)
            except Occupied as error:
                return error

        def done(outcome: list[Path] | Occupied) -> None:
            if isinstance(outcome, Occupied):
                again = partial(start, folder, True)
                confirm(view, f"{outcome.reason} Replace it?", "replace it", again)
            else:
                view.tell(f"Wrote {len(outcome)} files. Open {folder / page}.html.")

        view.store.jobs.start(WRITING, "Exporting", work, done, view.complain)

    ask(view, PathPicker("Export to the folder", page, folders=True), start)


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


def show_help(view: View) -> None:
    screen = view.screen
    keys: dict[object, list[Content]] = {}
    for node, binding in actions_at(screen):
        if shown := " ".join(view.keys_shown(binding).values()):
            line = plain(f"{shown:<10} ", "bold $primary") + plain(binding.tooltip)
            keys.setdefault(node, []).append(line)
    parts = []
    for node in screen.focused.ancestors_with_self if screen.focused else [screen]:
        if isinstance(node, View) and node.HELP:
            title, _, about = node.HELP.partition("\n")
            lines = [plain(title, "bold"), plain(" ".join(about.split()))]
            parts.append(Content("\n").join([*lines, *keys.get(node, []), Content()]))
    view.app.push_screen(Reader("Help", *parts))


def show_palette(view: View) -> None:
    actions = [
        (node, binding)
        for node, binding in actions_at(view.screen)
        if binding.action != "palette"
        if node.check_action(binding.action.partition("(")[0], ())
    ]
    rows = [
        (f"{binding.description}: {binding.tooltip}", " ".join(view.keys_shown(binding).values()))
        for _, binding in actions
    ]

    async def run(row: int) -> None:
        node, binding = actions[row]
        await view.app.run_action(binding.action, node)

    ask(view, Picker("Commands", Sheet.of(["action", "key"], rows)), run)
