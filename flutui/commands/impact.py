"""`flutui impact`: the effect of an intervention on some areas of a panel or a study."""

import argparse
import shutil
from dataclasses import asdict, fields, replace
from typing import TYPE_CHECKING, Any

from core.posts.settings import RegionSettings
from core.study.impact import ImpactSettings
from core.study.settings import Study
from core.support.errors import InputError
from core.support.progress import Monitor
from core.support.settings import option_name
from core.support.text import csv_text, printable
from flutui.options import (
    add_format,
    add_out,
    add_settings,
    job_settings_from,
    out_folder,
    study_from,
    study_path,
)
from flutui.output import paragraph, print_json, print_text, print_warnings, table_text
from flutui.parser import Parser

if TYPE_CHECKING:
    from core.impact.result import Impact

EXAMPLE = """\
flutui impact rates.csv --treated Bury,Leicester --start 2013-09-01 --end 2014-04-13
flutui impact rates.csv --treated Bury --fit-to 2013-08-31 --start 2014-02-01 --format json
flutui impact states.toml --treated Ohio --start 2023-11-01
flutui impact searches/ --truth ili.csv --regions all --treated Ohio --start 2023-11-01"""

# Those that bear on the regions' estimates, and that a panel's own options do not cover.
_STUDY_OPTIONS = {
    each.name for each in fields(RegionSettings) if each.name not in ("queries", "estimates")
} - {each.name for each in fields(ImpactSettings)}
_PLOT_HEIGHT = 15
_CONTROLS_SHOWN = 8


def add_arguments(parser: Parser) -> None:
    add_settings(parser, ImpactSettings)
    add_settings(parser, Study, only=_STUDY_OPTIONS - {"model"})
    parser.add_argument(
        "--model",
        metavar="NAME",
        default=argparse.SUPPRESS,
        help="for the regions' estimates: any that needs no past truth (ridge)",
    )
    add_format(parser)
    add_out(parser, "the figures, controls and series as CSV")


def run(arguments: argparse.Namespace, monitor: Monitor) -> None:
    from core.engine import Engine
    from core.export.folder import as_csv
    from core.impact.assess import assess, assess_study
    from core.impact.result import impact_tables
    from core.study.owner import study_owner
    from core.support.owner import Owner

    settings, study = _inputs(arguments)
    subject = f"{sorted(settings.treated)} {settings.column} {settings.where}".casefold()
    owner = Owner("impact", subject, (tuple(filter(None, [settings.panel])),))
    if study:
        whole = study_owner("impact", study)
        owner = replace(whole, subject=f"{subject} {whole.subject}")
    out = out_folder(arguments, owner, ["impact", "controls", "series"])
    if study:
        model = study.model if "model" in arguments else None
        impact = assess_study(Engine(), study, settings, model, monitor)
    else:
        impact = assess(settings, monitor)
    tables = impact_tables(impact)
    print_warnings(impact.warnings)
    if out:
        out.write(as_csv(tables))
    if arguments.format == "json":
        print_json(_document(impact, settings))
    else:
        print_text(csv_text(*tables["series"]) if arguments.format == "csv" else _text(impact))


def _inputs(arguments: argparse.Namespace) -> tuple[ImpactSettings, Study | None]:
    """The study is None when the rates are those of a panel."""
    typed, has_file = vars(arguments), study_path(arguments)
    rest = argparse.Namespace(**{name: typed[name] for name in typed.keys() - {"panel"}})
    if typed.keys() & {"truth", "regions"}:
        settings = job_settings_from(arguments if has_file else rest, ImpactSettings)
    else:
        settings = job_settings_from(arguments, ImpactSettings)
        if settings.panel or not has_file:
            for name in sorted(typed.keys() & _STUDY_OPTIONS):
                raise InputError(f"{option_name(name)} is for queries, which need --truth too.")
            return settings, None
    # Here --exclude names areas, not queries.
    own = {name: value for name, value in vars(rest).items() if name != "exclude"}
    files = {"queries": typed["panel"]} if "panel" in typed else {}
    return settings.changed(panel=None), study_from(argparse.Namespace(**own, **files))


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
    from core.export.chart import ESTIMATE, TRUTH, Chart, Line
    from core.impact.result import impact_tables
    from flutui.plots import chart_text

    summary = "".join(f"  {label:<13}{printable(text)}\n" for label, text in impact.summary())
    lines = Line("observed", impact.observed, TRUTH), Line("projected", impact.projected, ESTIMATE)
    chart = Chart(impact.ends, lines, marks=(int(impact.affected.argmax()),))
    width = min(shutil.get_terminal_size().columns, 120)
    plot = chart_text(chart, width, _PLOT_HEIGHT)
    header, rows = impact_tables(impact)["controls"]
    title = "Controls" if len(rows) <= _CONTROLS_SHOWN else f"The {_CONTROLS_SHOWN} main controls"
    controls = table_text(title, header, rows[:_CONTROLS_SHOWN])
    return "\n".join([paragraph(impact.verdict), summary, plot, controls])
