"""Writing a study's tables and pages to a folder, for all its regions."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from core.export.folder import export_nowcast, export_regions
from core.regions import run_regions
from core.support.destination import Occupied
from core.support.progress import Monitor
from flutui.app.dialogs.pickers import PathPicker, ask, confirm
from flutui.app.state.jobs import WRITING
from flutui.app.widgets.view import View


def export_report(view: View) -> None:
    store = view.store
    engine, study, origin = store.whole, store.shown_study, store.document.path
    if store.stale and not study.regions:
        view.complain("There is no result for these settings yet, so nothing to export.")
        return

    def write(folder: Path, replace: bool) -> list[Path]:
        return export_regions(run_regions(engine, study), folder, replace, origin)

    _export(view, "report", write)


def export_bulletin(view: View) -> None:
    store = view.store
    study, origin = store.shown_study, store.document.path
    write = partial(export_nowcast, store.whole, study, origin=origin)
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
