"""Keeping the work: saving, opening, recovering and exporting."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from core.embeddings.source import needs_consent
from core.export.folder import export_nowcast, export_regions
from core.regions import run_regions
from core.study.drafts import abandoned_drafts
from core.study.edits import describe_change
from core.study.file import open_study
from core.study.settings import Study
from core.support.destination import Occupied
from core.support.errors import FlutuiError
from core.support.progress import Monitor
from flutui.app.dialogs.pickers import PathPicker, Picker, ask, ask_target, confirm
from flutui.app.state.document import in_sample, title_of
from flutui.app.state.jobs import WRITING
from flutui.app.widgets.table import Sheet
from flutui.app.widgets.view import View
from flutui.options import batch_command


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
        changes = [describe_change(document.study.absolute(), study)] * (study != document.study)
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
        rows += [("Not now", "", ""), ("Discard" + " all" * (len(drafts) > 1), "", "")]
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
