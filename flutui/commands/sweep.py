"""`flutui sweep`: one of the paper's tables."""

import argparse

from core.study.jobs import TABLES, SweepSettings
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
from flutui.output import (
    by_region_text,
    paragraph,
    print_json,
    print_text,
    print_warnings,
    table_text,
)
from flutui.parser import Parser

EXAMPLE = """\
flutui sweep study.toml --table hybrid
flutui sweep queries.csv --truth ili.csv --table similarity --z-grid 0,1,2,off"""


def add_arguments(parser: Parser) -> None:
    add_format(parser)
    add_out(parser, "the table as CSV")
    add_settings(parser, SweepSettings)
    add_study(parser)


def run(arguments: argparse.Namespace, monitor: Monitor) -> None:
    from core.experiments.sweep import sweep
    from core.export.documents import sweep_document
    from core.export.folder import as_csv
    from core.export.regional import regional_document, regional_tables, regional_warnings
    from core.export.tables import pooled_sweep_table, sweep_table
    from core.regions import each_region

    study, settings = study_from(arguments), job_settings_from(arguments, SweepSettings)
    name = f"sweep-{settings.table}"
    out = out_folder(arguments, owner_from(arguments, "sweep", study), [name])
    regional = each_region(
        lambda engine, watcher: sweep(engine, study, settings, watcher),
        engine_from(arguments),
        study,
        monitor,
    )
    tables = regional_tables(
        study, regional, lambda each: {name: sweep_table(each.table, each.rows)}
    )
    print_warnings(regional_warnings(regional, lambda each: each.warnings))
    if out:
        out.write(as_csv(tables))
    if arguments.format == "json":
        print_json(
            regional_document(study, regional, sweep_document, lambda each: each.best.metrics)
        )
    elif arguments.format == "csv":
        print_text(csv_text(*tables[name]))
    else:
        table = pooled_sweep_table(regional.found.values()) if study.regions else tables[name]
        verdicts = {region: paragraph(each.verdict) for region, each in regional.found.items()}
        print_text(table_text(TABLES[settings.table], *table) + "\n")
        print_text(by_region_text(study, verdicts))
