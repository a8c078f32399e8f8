"""Keeping the work: saving, opening and recovering."""

from functools import partial
from pathlib import Path

from core.study.drafts import abandoned_drafts
from core.study.edits import describe_change
from core.study.file import open_study
from core.support.errors import FlutuiError
from flutui.app.dialogs.pickers import PathPicker, Picker, ask, ask_target, confirm
from flutui.app.state.document import in_sample, title_of
from flutui.app.widgets.sheet import Sheet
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
        try:
            view.store.open(open_study(path), path)
        except FlutuiError as error:
            view.complain(str(error))
        else:
            offer_drafts(view)

    ask(view, PathPicker("Open a study", "", suffix=".toml"), open_it)


def copy_command(view: View) -> None:
    command = batch_command(view.store.shown_study)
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
        view.store.save(path)
    except FlutuiError as error:
        view.complain(str(error))
    else:
        view.tell(f"Saved. Run it with: flutui --batch {path}")
