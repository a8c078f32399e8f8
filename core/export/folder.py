"""Checking where a job's files may go, and writing a run's or a nowcast's files there."""

import gzip
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from core.study.owner import study_owner
from core.study.settings import Study
from core.support.destination import Destination
from core.support.errors import InputError
from core.support.owner import Owner
from core.support.progress import SILENT, Monitor
from core.support.text import Rows, csv_text

if TYPE_CHECKING:
    from core.backtest.regional import Regional
    from core.backtest.results import Result
    from core.engine import Engine
    from core.export.bulletin import Edition

_RUN_TABLES = "estimates unscored metrics baselines queries weights filtered guard"
_HEAD_BYTES = 2**22
_DATED = rb"(date|week_ending|month_ending),.*\n\d{4}-\d\d-\d\d"
# How each job's files begin. This identifies them in a folder with no record of who wrote them.
_STARTS = {
    "run": (
        rb"date,truth,estimate,lower,upper,correlation_only,naive,seasonal[,\n]",
        rb"season,n,r,mae,mape,mse,rmse,coverage,wis[,\n]",
        rb"baseline,r,mae,mape,rmse,p,t_test_p,this run[,\n]",
        rb"query,score,z,on_topic,r,weight[,\n]",
        rb"season,query,weight(,percent)?\n",
        rb"date,query,value,limited_to[,\n]",
        rb"<!doctype html>\n(?s:.*)<dt>flutui</dt>",
    ),
    "nowcast": (
        rb"date,truth,estimate,lower,upper,change,intensity,spiking_query[,\n]",
        rb"date,query,contribution,percent\n",
        rb"part,adds\n",
        rb"peak_date_lower,peak_date,peak_date_upper,peak_size_lower,",
        rb"reference_date,target,horizon,target_end_date,location,output_type,output_type_id,value",
        rb"(?s:.*)\n(<footer>)?Bulletin made by flutui ",
    ),
    "sweep": (rb"[\w,]*,candidates,selected,(r_train,|overlap,)?r,mae,mape,rmse\n",),
    "compare": (
        rb"(season,)?model,n,r,mae,mape,rmse,peak_height,peak_timing",
        rb"date,truth,(elastic-net|paper-elastic-net|lasso|ridge|ols|keywords|gft|gp|gp-clusters"
        rb"|gp-ngrams|naive|ar|argo|fusion)[,\n]",
    ),
    "impact": (
        rb"delta,delta_lower,delta_upper,",
        rb"control,weight,r\n",
        rb"date,observed,projected,phase\n",
    ),
    # Estimates are written with more digits than anyone types.
    "regions": (rb"trained on,", _DATED + rb"[-\d.,e\n]*\.\d{12}"),
    # Shares of posts, from 0 to 1.
    "count": (_DATED + rb"(,[^\d,][^,]*)?(,(0\.\d+|1\.0|\d(\.\d+)?e-\d+))+\n",),
    "vectors export": (rb"(?s:PK.{28})format\.npy",),
}


def output_folder(
    folder: Path,
    owner: Owner,
    names: Iterable[str],
    replace: bool = False,
    other_inputs: Iterable[Path | None] = (),
) -> Destination:
    """The folder, once checked that the files `names` may be written there."""
    inputs = [*(path for role in owner.inputs for path in role), *other_inputs]
    destination = Destination(folder, owner, replace, inputs, partial(_is_written_by, owner.job))
    destination.check(names)
    return destination


def output_file(
    path: Path, owner: Owner, replace: bool = False, other_inputs: Iterable[Path | None] = ()
) -> Destination:
    """The file's folder, once checked that it may be written there."""
    if path.is_dir():
        raise InputError(f"--out {path} is a folder. Name the file to write.")
    destination = output_folder(path.parent, owner, [path.name], replace, other_inputs)
    for source in filter(None, destination.inputs):
        # A folder of posts is read with all that is under it.
        if path.parent.resolve().is_relative_to(source.resolve()):
            raise InputError(f"Writing {path} would change the input {source}. Name another.")
    return destination


def run_folder(
    study: Study, folder: Path, replace: bool = False, origin: Path | None = None
) -> Destination:
    """`origin` is the study's file, if it has one."""
    names = [*(f"{name}.csv" for name in _RUN_TABLES.split()), "report.html"]
    names += ["outlook.csv", "outlook_metrics.csv"] if study.horizon else []
    return output_folder(folder, study_owner("run", study, origin), names, replace)


def export_regions(
    regional: "Regional[Result]", folder: Path, replace: bool = False, origin: Path | None = None
) -> list[Path]:
    """Write a run's tables as CSV, and `report.html`, with or without regions."""
    from core.export.regional import regional_tables
    from core.export.report import regions_report_html, report_html
    from core.export.tables import result_tables

    first = next(iter(regional.found.values()))
    files = as_csv(regional_tables(first.study, regional, result_tables))
    report = regions_report_html(regional) if first.study.regions else report_html(first)
    return run_folder(first.study, folder, replace, origin).write(files | {"report.html": report})


def export_nowcast(
    engine: "Engine",
    study: Study,
    folder: Path,
    replace: bool = False,
    origin: Path | None = None,
    monitor: Monitor = SILENT,
) -> list[Path]:
    """Write a nowcast's tables and its bulletin, as `flutui nowcast --out` does."""
    from core.export.studies import Studies

    studies = Studies.of(engine, study).nowcast(monitor)
    edition = studies.edition(looks_back=True, monitor=monitor)
    files = as_csv(studies.tables()) | bulletin_files(edition)
    return output_folder(folder, study_owner("nowcast", study, origin), files, replace).write(files)


def bulletin_files(edition: "Edition") -> dict[str, str]:
    from core.export.bulletin.html import bulletin_html
    from core.export.bulletin.text import bulletin_text

    return {"bulletin.html": bulletin_html(edition), "bulletin.txt": bulletin_text(edition)}


def as_csv(tables: Mapping[str, Rows]) -> dict[str, str]:
    return {f"{name}.csv": csv_text(*table) for name, table in tables.items()}


def _is_written_by(job: str, path: Path) -> bool:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with suppress(OSError, EOFError), opener(path, "rb") as file:
        head = file.read(_HEAD_BYTES)
        return any(re.match(start, head) for start in _STARTS.get(job, ()))
    return False
