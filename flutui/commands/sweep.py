"""`flutui sweep`: one of the paper's tables."""

import argparse

from core.study.jobs import TABLES, SweepSettings
from core.support.progress import Monitor
from core.support.text import printable
from flutui import options
from flutui.output import paragraph, print_as, print_warnings, table_text

EXAMPLE = """\
flutui sweep study.toml --table hybrid
flutui sweep queries.csv --truth ili.csv --table similarity --z-grid 0,1,2,off"""


def add_arguments(parser: options.Parser) -> None:
    options.add_outputs(parser, "the table as CSV")
    options.add_settings(parser, SweepSettings)
    options.add_study(parser)


def run(arguments: argparse.Namespace, monitor: Monitor) -> None:
    from core.experiments.sweep import sweep
    from core.export.documents import sweep_document
    from core.export.folder import as_csv
    from core.export.regional import regional_document, regional_tables, regional_warnings
    from core.export.tables import pooled_sweep_table, sweep_table
    from core.regions import each_region

    study, engine = options.study_from(arguments), options.engine_from(arguments)
    settings = options.job_settings_from(arguments, SweepSettings)
    name = f"sweep-{settings.table}"
    out = options.out_folder(arguments, options.owner_from(arguments, "sweep", study), [name])
    regional = each_region(lambda e, m: sweep(e, study, settings, m), engine, study, monitor)
    tables = regional_tables(study, regional, lambda each: {name: sweep_table(each)})
    print_warnings(regional_warnings(regional))
    if out:
        out.write(as_csv(tables))
    shown = pooled_sweep_table(regional.found.values()) if study.regions else tables[name]
    texts = [table_text(TABLES[settings.table], *shown)]
    for region, each in regional.found.items():
        heading = f"== {printable(region)} ==\n" if study.regions else ""
        texts.append(heading + paragraph(each.verdict))
    document = regional_document(study, regional, sweep_document, lambda each: each.best.metrics)
    print_as(arguments.format, document, tables[name], "\n".join(texts))
