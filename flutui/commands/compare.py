"""`flutui compare`: models and outside estimates side by side."""

import argparse

from core.study.jobs import CompareSettings
from core.support.progress import Monitor
from flutui import options
from flutui.output import print_as, print_warnings, table_text

EXAMPLE = """\
flutui compare study.toml --models kernel-ridge,gp,fusion
flutui compare study.toml --outside GFT.csv --outside-column "United States\""""


def add_arguments(parser: options.Parser) -> None:
    options.add_outputs(parser, "the tables as CSV")
    options.add_settings(parser, CompareSettings)
    options.add_study(parser)


def run(arguments: argparse.Namespace, monitor: Monitor) -> None:
    from core.experiments.compare import compare
    from core.export.documents import comparison_document
    from core.export.folder import as_csv
    from core.export.regional import regional_document, regional_tables, regional_warnings
    from core.export.tables import comparison_tables, pooled_models_table
    from core.regions import each_region

    study, engine = options.study_from(arguments), options.engine_from(arguments)
    settings = options.job_settings_from(arguments, CompareSettings)
    names = [f"compare-{name}" for name in ("models", "seasons", "estimates")]
    out = options.out_folder(
        arguments, options.owner_from(arguments, "compare", study), names, [settings.outside]
    )
    regional = each_region(lambda e, m: compare(e, study, settings, m), engine, study, monitor)
    tables = regional_tables(study, regional, comparison_tables)
    print_warnings(regional_warnings(regional))
    if out:
        out.write(as_csv({f"compare-{name}": table for name, table in tables.items()}))
    text = table_text("Overall (peaks: mean absolute error; p: Diebold-Mariano)", *tables["models"])
    title, table = "By season (peaks: estimate minus truth, timing in periods)", tables["seasons"]
    if study.regions:
        title, table = "All regions", pooled_models_table(regional.found.values())
    document = regional_document(
        study, regional, comparison_document, lambda each: each.entries[0].metrics
    )
    print_as(arguments.format, document, tables["models"], f"{text}\n{table_text(title, *table)}")
