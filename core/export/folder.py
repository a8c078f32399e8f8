"""Writing tables and the report into a folder."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from core.backtest.results import Result
from core.export.tables import result_tables
from core.support.errors import InputError
from core.support.files import spare_inputs, write_text
from core.support.text import Rows, csv_text


def export_run(result: Result, folder: Path) -> list[Path]:
    """Write every table as CSV, and `report.html`. Returns the files."""
    from core.export.report import report_html

    files = _as_csv(result_tables(result)) | {"report.html": report_html(result)}
    return _write(files, folder, result.study.files())


def export_tables(
    tables: Mapping[str, Rows], folder: Path, inputs: Iterable[Path | None] = ()
) -> list[Path]:
    """Write each table to NAME.csv, unless that would replace or join one of `inputs`."""
    return _write(_as_csv(tables), folder, inputs)


def _as_csv(tables: Mapping[str, Rows]) -> dict[str, str]:
    return {f"{name}.csv": csv_text(*table) for name, table in tables.items()}


def _write(files: dict[str, str], folder: Path, inputs: Iterable[Path | None]) -> list[Path]:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder to write to.")
    paths = [folder / name for name in files]
    spare_inputs(folder, [folder, *paths], inputs)
    for path in paths:
        write_text(path, files[path.name])
    return paths
