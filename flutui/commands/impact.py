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
from core.support.text import csv_text
from flutui import options
from flutui.output import facts_text, paragraph, print_json, print_text, print_warnings, table_text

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


def add_arguments(parser: options.Parser) -> None:
    options.add_settings(parser, ImpactSettings)
    options.add_settings(parser, Study, only=_STUDY_OPTIONS - {"model"})
    parser.add_argument(
        "--model",
        metavar="NAME",
        default=argparse.SUPPRESS,
        help="for the regions' estimates: any that needs no past truth (ridge)",
    )
    options.add_outputs(parser, "the figures, controls and series as CSV")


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
    out = options.out_folder(arguments, owner, ["impact", "controls", "series"])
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
    typed, has_file = vars(arguments), options.study_path(arguments)
    rest = argparse.Namespace(**{name: typed[name] for name in typed.keys() - {"panel"}})
    if typed.keys() & {"truth", "regions"}:
        settings = options.job_settings_from(arguments if has_file else rest, ImpactSettings)
    else:
        settings = options.job_settings_from(arguments, ImpactSettings)
        if settings.panel or not has_file:
            for name in sorted(typed.keys() & _STUDY_OPTIONS):
                raise InputError(f"{option_name(name)} is for queries, which need --truth too.")
            return settings, None
    # Here --exclude names areas, not queries.
    own = {name: value for name, value in vars(rest).items() if name != "exclude"}
    files = {"queries": typed["panel"]} if "panel" in typed else {}
    return settings.changed(panel=None), options.study_from(argparse.Namespace(**own, **files))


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
    from core.export.chart import Chart, Line, Pen
    from core.impact.result import impact_tables
    from flutui.plots import chart_text

    summary = facts_text(((f"  {label}", text) for label, text in impact.summary()), 15)
    lines = (
        Line("observed", impact.observed, Pen.TRUTH),
        Line("projected", impact.projected, Pen.ESTIMATE),
    )
    chart = Chart(impact.ends, lines, marks=(int(impact.affected.argmax()),))
    width = min(shutil.get_terminal_size().columns, 120)
    plot = chart_text(chart, width, _PLOT_HEIGHT)
    header, rows = impact_tables(impact)["controls"]
    title = "Controls" if len(rows) <= _CONTROLS_SHOWN else f"The {_CONTROLS_SHOWN} main controls"
    controls = table_text(title, header, rows[:_CONTROLS_SHOWN])
    return "\n".join([paragraph(impact.verdict), summary, plot, controls])
