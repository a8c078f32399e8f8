"""`flutui nowcast`: estimates for the periods that have no official figure yet."""

import argparse
from typing import TYPE_CHECKING

from core.export.hubverse import HubSettings, hub_name, hub_table
from core.support.progress import Monitor
from core.support.text import csv_text, figure
from flutui.options import (
    add_format,
    add_out,
    add_settings,
    add_study,
    engine_from,
    out_folder,
    owner_from,
    settings_from,
    study_from,
)
from flutui.output import notes_text, paragraph, print_json, print_text, print_warnings, table_text

if TYPE_CHECKING:
    from core.nowcast import Nowcast

EXAMPLE = """\
flutui nowcast
flutui nowcast study.toml --format json
flutui nowcast study.toml --out results/ --location US --target "wk inc ili\""""

_DRIVERS_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_format(parser, "hubverse")
    add_out(parser, "nowcast.csv, drivers.csv and, with --location, a hubverse file")
    add_settings(parser, HubSettings)
    add_study(parser)


def run(arguments: argparse.Namespace, monitor: Monitor) -> None:
    from core.export.folder import as_csv
    from core.export.nowcast import drivers_table, nowcast_document, nowcast_table
    from core.nowcast import nowcast

    study, hub = study_from(arguments), settings_from(arguments, HubSettings)
    if arguments.format == "hubverse" or hub.chosen():
        hub.require_location()
    out = out_folder(arguments, owner_from(arguments, "nowcast", study), ["nowcast", "drivers"])
    found = nowcast(engine_from(arguments), study, monitor)
    print_warnings(found.warnings)
    if out:
        tables = {"nowcast": nowcast_table(found), "drivers": drivers_table(found)}
        if hub.location and found.estimates:
            tables[hub_name(found, hub)] = hub_table(found, hub)
        out.write(as_csv(tables))
    if arguments.format == "json":
        print_json(nowcast_document(found))
    elif arguments.format == "csv":
        print_text(csv_text(*nowcast_table(found)))
    elif arguments.format == "hubverse":
        print_text(csv_text(*hub_table(found, hub)))
    else:
        print_text(_text(found))


def _text(nowcast: "Nowcast") -> str:
    from core.data.table import PERIOD_NAMES

    result = nowcast.result
    period, metrics = PERIOD_NAMES[result.dataset.frequency], result.metrics
    official = paragraph(
        f"{result.dataset.truth_name}: the last official figure is {figure(nowcast.last_truth)}, "
        f"for the {period} ending {nowcast.last_date}."
    )
    if not nowcast.estimates:
        return official + paragraph(f"Nothing to estimate: no later {period} has queries.")
    rows = [
        (
            str(each.date),
            each.estimate,
            f"{figure(each.lower)} to {figure(each.upper)}",
            "+" * (each.change > 0) + figure(each.change, 2),
            each.intensity or "-",
            f"rests on '{each.spiking_query}'" if each.spiking_query else "",
        )
        for each in nowcast.estimates
    ]
    header = [f"{period} ending", "estimate", "90% interval", "change", "intensity", ""]
    parts = [official, table_text(f"Nowcast ({result.study.model})", header, rows)]
    newest = nowcast.estimates[-1]
    if newest.thresholds:
        moderate, high, very_high = map(figure, newest.thresholds)
        levels = f"Moderate begins at {moderate}, high at {high} and very high at {very_high}."
        parts.append(paragraph(levels))
    if drivers := [(each.query, each.contribution) for each in newest.drivers[:_DRIVERS_SHOWN]]:
        parts.append(table_text(f"Queries behind {newest.date}", ["query", "adds"], drivers))
    delay = result.study.truth_delay
    record = (
        f"Over the last {metrics.n:,} official figure{'s' * (metrics.n > 1)}, with the truth "
        f"{delay} {period}{'s' * (delay > 1)} old, the mean error was {figure(metrics.mae)} and "
        f"the interval held {metrics.coverage:.0%} of them."
    )
    return "\n".join([*parts, paragraph(record) + notes_text(result.notes)])
