"""`flutui compare`: models and outside estimates side by side."""

import argparse

from core.study.jobs import CompareSettings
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
from flutui.output import print_json, print_text, print_warnings, table_text
from flutui.parser import Parser

EXAMPLE = """\
flutui compare study.toml --models kernel-ridge,gp,fusion
flutui compare study.toml --outside GFT.csv --outside-column "United States\""""


def add_arguments(parser: Parser) -> None:
    add_format(parser)
    add_out(parser, "the tables as CSV")
    add_settings(parser, CompareSettings)
    add_study(parser)


def run(arguments: argparse.Namespace, monitor: Monitor) -> None:
    from core.experiments.compare import compare
    from core.export.documents import comparison_document
    from core.export.folder import as_csv
    from core.export.regional import regional_document, regional_tables, regional_warnings
    from core.export.tables import comparison_tables, pooled_models_table
    from core.regions import each_region

    study, settings = study_from(arguments), job_settings_from(arguments, CompareSettings)
    names = [f"compare-{name}" for name in ("models", "seasons", "estimates")]
    out = out_folder(arguments, owner_from(arguments, "compare", study), names, [settings.outside])
    regional = each_region(
        lambda engine, watcher: compare(engine, study, settings, watcher),
        engine_from(arguments),
        study,
        monitor,
    )
    tables = regional_tables(study, regional, comparison_tables)
    print_warnings(regional_warnings(regional, lambda each: each.warnings))
    if out:
        out.write(as_csv({f"compare-{name}": table for name, table in tables.items()}))
    if arguments.format == "json":
        print_json(
            regional_document(
                study, regional, comparison_document, lambda each: each.entries[0].metrics
            )
        )
    elif arguments.format == "csv":
        print_text(csv_text(*tables["models"]))
    else:
        overall = "Overall (peaks: mean absolute error; p: Diebold-Mariano)"
        print_text(table_text(overall, *tables["models"]) + "\n")
        if study.regions:
            print_text(table_text("All regions", *pooled_models_table(regional.found.values())))
        else:
            by_season = "By season (peaks: estimate minus truth, timing in periods)"
            print_text(table_text(by_season, *tables["seasons"]))
