"""`flutui impact`: the effect of an intervention on some areas of a panel."""

import argparse
import shutil
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from core.study.impact import ImpactSettings
from core.support.progress import Monitor
from core.support.text import csv_text, printable
from flutui.options import add_format, add_out, add_settings, job_settings_from, out_folder
from flutui.output import paragraph, print_json, print_text, print_warnings, table_text

if TYPE_CHECKING:
    from core.impact.result import Impact

EXAMPLE = """\
flutui impact rates.csv --treated Bury,Leicester --start 2013-09-01 --end 2014-04-13
flutui impact rates.csv --treated Bury --fit-to 2013-08-31 --start 2014-02-01 --format json"""

_PLOT_HEIGHT = 15
_CONTROLS_SHOWN = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, ImpactSettings)
    add_format(parser)
    add_out(parser, "the figures, controls and series as CSV")


def run(arguments: argparse.Namespace, monitor: Monitor) -> None:
    from core.export.folder import as_csv
    from core.impact.assess import assess
    from core.impact.result import impact_tables
    from core.support.owner import Owner

    settings = job_settings_from(arguments, ImpactSettings)
    subject = f"{sorted(settings.treated)} {settings.column} {settings.where}".casefold()
    owner = Owner("impact", subject, (tuple(filter(None, [settings.panel])),))
    out = out_folder(arguments, owner, ["impact", "controls", "series"])
    impact = assess(settings, monitor)
    tables = impact_tables(impact)
    print_warnings(impact.warnings)
    if out:
        out.write(as_csv(tables))
    if arguments.format == "json":
        print_json(_document(impact, settings))
    else:
        print_text(csv_text(*tables["series"]) if arguments.format == "csv" else _text(impact))


def _document(impact: "Impact", settings: ImpactSettings) -> dict[str, Any]:
    from core.export.documents import records
    from core.impact.result import impact_tables

    tables = impact_tables(impact)
    return impact.figures() | {
        "settings": asdict(settings),
        "treated": impact.treated,
        "controls": [control.name for control in impact.controls],
        "control_weights": records(tables["controls"]),
        "series": records(tables["series"]),
        "warnings": impact.warnings,
    }


def _text(impact: "Impact") -> str:
    from core.impact.result import impact_tables
    from flutui.plots import lines_text

    summary = "".join(f"  {label:<13}{printable(text)}\n" for label, text in impact.summary())
    series = {"observed": impact.observed, "projected": impact.projected}
    width = min(shutil.get_terminal_size().columns, 120)
    plot = lines_text(impact.ends, series, width, _PLOT_HEIGHT, (int(impact.affected.argmax()),))
    header, rows = impact_tables(impact)["controls"]
    title = "Controls" if len(rows) <= _CONTROLS_SHOWN else f"The {_CONTROLS_SHOWN} main controls"
    controls = table_text(title, header, rows[:_CONTROLS_SHOWN])
    return "\n".join([paragraph(impact.verdict), summary, plot, controls])
