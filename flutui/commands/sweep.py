"""`flutui sweep`: one of the paper's tables."""

import argparse

from core.study.experiments import TABLES, SweepSettings
from core.support.progress import Monitor
from core.support.text import csv_text
from flutui.options import (
    add_format,
    add_out,
    add_settings,
    add_study,
    engine_from,
    job_settings_from,
    out_folder,
    owner_from,
    study_from,
)
from flutui.output import paragraph, print_json, print_text, print_warnings, table_text

EXAMPLE = """\
flutui sweep study.toml --table hybrid
flutui sweep queries.csv --truth ili.csv --table similarity --z-grid 0,1,2,off"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_format(parser)
    add_out(parser, "the table as CSV")
    add_settings(parser, SweepSettings)
    add_study(parser)


def run(arguments: argparse.Namespace, monitor: Monitor) -> None:
    from core.experiments.sweep import sweep
    from core.export.documents import sweep_document
    from core.export.folder import as_csv
    from core.export.tables import sweep_table

    study, settings = study_from(arguments), job_settings_from(arguments, SweepSettings)
    name = f"sweep-{settings.table}"
    out = out_folder(arguments, owner_from(arguments, "sweep", study), [name])
    result = sweep(engine_from(arguments), study, settings, monitor)
    table = sweep_table(result.table, result.rows)
    print_warnings(result.warnings)
    if out:
        out.write(as_csv({name: table}))
    if arguments.format == "json":
        print_json(sweep_document(result))
    elif arguments.format == "csv":
        print_warnings([result.verdict])
        print_text(csv_text(*table))
    else:
        print_text(table_text(TABLES[result.table], *table) + "\n" + paragraph(result.verdict))
