"""`flutui inspect`: how a file was read, with all that was assumed or dropped."""

import argparse
from dataclasses import asdict

from core.data.settings import DataSettings
from core.support.progress import Monitor
from core.support.text import csv_text
from flutui.options import Parser, add_format, add_settings, settings_from, study_from, study_path
from flutui.output import print_json, print_text, print_warnings, table_text

EXAMPLE = """flutui inspect downloads/
flutui inspect --truth ILINet.csv --where REGION=Texas --format csv"""
_SERIES_SHOWN = 20


def add_arguments(parser: Parser) -> None:
    add_settings(parser, DataSettings)
    add_format(parser)


def run(arguments: argparse.Namespace, monitor: Monitor) -> None:
    from core.data.dates.written import with_week_starts
    from core.data.series.reader import grouped_facts, inspect, summaries

    is_study = study_path(arguments) is not None
    settings = study_from(arguments) if is_study else settings_from(arguments, DataSettings)
    table = inspect(settings, monitor)
    warnings = [warning for reading in table.readings for warning in reading.warnings]
    if arguments.format == "csv":
        print_warnings(warnings)
        rows = [[end, *row.tolist()] for end, row in zip(table.ends, table.values, strict=True)]
        print_text(csv_text(*with_week_starts((["date", *table.names], rows), table.ends)))
        return
    series = summaries(table)
    if arguments.format == "json":
        span = {"first": str(table.ends[0]), "last": str(table.ends[-1])}
        about = {"frequency": table.frequency, "periods": len(table.ends)} | span
        files = [asdict(reading) for reading in table.readings]
        overall = [fact for file in files for fact in file.pop("overall")]
        read = {"files": files, "facts": overall}
        print_json(about | read | {"series": series, "warnings": warnings})
        return
    for title, facts in grouped_facts(table.readings):
        print_text(table_text(title, facts[0], facts[1:]) + "\n")
    shown = series[:_SERIES_SHOWN]
    title = f"{len(series):,} {table.frequency} series, {table.ends[0]} to {table.ends[-1]}"
    print_text(table_text(title, list(shown[0]), [list(each.values()) for each in shown]))
    if len(series) > len(shown):
        print_text(f"  and {len(series) - len(shown):,} more, which --format json lists\n")
