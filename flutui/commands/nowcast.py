"""`flutui nowcast`: estimates for the periods that have no official figure yet."""

import argparse
from typing import TYPE_CHECKING

from core.export.hubverse.settings import HubSettings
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
from flutui.output import (
    notes_text,
    paragraph,
    print_json,
    print_text,
    print_warnings,
    table_text,
)
from flutui.parser import Parser

if TYPE_CHECKING:
    from collections.abc import Sequence

    from core.export.bulletin import Bulletin
    from core.nowcast import Estimate, Nowcast
    from core.support.destination import Destination

EXAMPLE = """\
flutui nowcast
flutui nowcast study.toml --format json
flutui nowcast --truth admissions.csv --regions all --horizon 4
flutui nowcast study.toml --hub tasks.json --team MyLab --out results/"""

_DRIVERS_SHOWN = 5


def add_arguments(parser: Parser) -> None:
    add_format(parser, "hubverse")
    add_out(parser, "the bulletin, nowcast.csv, drivers.csv and any hubverse file")
    parser.add_argument("--title", metavar="TEXT", help="the bulletin's title")
    add_settings(parser, HubSettings)
    add_study(parser)


def run(arguments: argparse.Namespace, monitor: Monitor) -> None:
    from core.export.bulletin import bulletin_of, full_bulletin
    from core.export.bulletin.text import brief_text
    from core.export.folder import as_csv
    from core.export.hubverse.submission import submission
    from core.export.nowcast import nowcast_document, nowcast_tables
    from core.export.regional import regional_document, regional_tables, regional_warnings
    from core.nowcast import nowcast_regions

    study, hub = study_from(arguments), settings_from(arguments, HubSettings)
    out = out_folder(arguments, owner_from(arguments, "nowcast", study), ["nowcast", "drivers"])
    engine, for_hub = engine_from(arguments), None
    if arguments.format == "hubverse" or hub.chosen():
        for_hub = submission(engine, study, hub, monitor)
    regional = for_hub.regional if for_hub else nowcast_regions(engine, study, monitor)
    tables = regional_tables(study, regional, nowcast_tables)
    print_warnings(regional_warnings(regional, lambda each: each.warnings))
    if for_hub:
        print_warnings(for_hub.warnings)
        tables |= {for_hub.name: for_hub.table} if for_hub.table[1] else {}
    if out:
        bulletin = full_bulletin(engine, regional, monitor, title=arguments.title)
        out.write(as_csv(tables) | _writable(bulletin, out))
    if arguments.format == "json":
        print_json(
            regional_document(study, regional, nowcast_document, lambda each: each.result.metrics)
        )
    elif arguments.format == "csv":
        print_text(csv_text(*tables["nowcast"]))
    elif for_hub and arguments.format == "hubverse":
        print_text(csv_text(*for_hub.table))
    else:
        bulletin = bulletin_of(regional, title=arguments.title)
        if bulletin.has_regions:
            print_text(brief_text(bulletin))
        else:
            print_text(f"{paragraph(bulletin.headline)}\n{_text(bulletin.regions[0].nowcast)}")
        if for_hub and for_hub.summary:
            print_text("\n" + paragraph(for_hub.summary + " --out DIR writes it." * (not out)))


def _writable(bulletin: "Bulletin", out: "Destination") -> dict[str, str]:
    """Someone's own bulletin in the folder is left alone, and does not hold up the tables."""
    from core.export.folder import bulletin_files
    from core.support.destination import Occupied

    files = bulletin_files(bulletin)
    for name in list(files):
        try:
            out.check([name])
        except Occupied as error:
            print_warnings([f"{error.reason} It was left as it is. Move it, or add --replace."])
            del files[name]
    return files


def _text(nowcast: "Nowcast") -> str:
    from core.data.table import PERIOD_NAMES
    from core.export.nowcast import track_record
    from core.nowcast.estimates import NEWEST_SHOWN

    result, shown = nowcast.result, nowcast.estimates[-NEWEST_SHOWN:]
    period = PERIOD_NAMES[result.dataset.frequency]
    has_doubts = any(each.reported is not None for each in nowcast.estimates)
    kind = "settled" if has_doubts else "official"
    official = paragraph(
        f"{result.dataset.truth_name}: the last {kind} figure is {figure(nowcast.last_truth)}, "
        f"for the {period} ending {nowcast.last_date}."
    )
    outlook = [_table("Outlook", period, nowcast.outlook)] if nowcast.outlook else []
    if not nowcast.estimates:
        nothing = paragraph(f"Nothing to estimate: no later {period} has queries.")
        return "\n".join([official, *outlook]) if outlook else official + nothing
    if hidden := nowcast.estimates[: -len(shown)]:
        peak = max(hidden, key=lambda each: each.estimate)
        official += paragraph(
            f"{len(nowcast.estimates):,} {period}s have passed since, so the estimates are rough. "
            f"Before those below, the highest was {figure(peak.estimate)}, on {peak.date}. "
            "--format csv lists them all."
        )
    parts = [official, _table(f"Nowcast ({result.study.model})", period, shown), *outlook]
    newest = nowcast.estimates[-1]
    if newest.thresholds:
        moderate, high, very_high = map(figure, newest.thresholds)
        levels = f"Moderate begins at {moderate}, high at {high} and very high at {very_high}."
        parts.append(paragraph(levels))
    if drivers := [(each.query, each.contribution) for each in newest.drivers[:_DRIVERS_SHOWN]]:
        parts.append(table_text(f"Queries behind {newest.date}", ["query", "adds"], drivers))
    rivals = [(each.label, each.metrics.mae) for each in result.baselines.values()]
    errors = [(result.plan.model, result.metrics.mae), *rivals]
    parts.append(table_text("Recent accuracy", ["estimate", "mean error"], errors))
    return "\n".join([*parts, paragraph(track_record(nowcast)) + notes_text(result.notes)])


def _table(title: str, period: str, shown: "Sequence[Estimate]") -> str:
    columns = {
        f"{period} ending": [str(each.date) for each in shown],
        "reported": [each.reported for each in shown],
        "estimate": [each.estimate for each in shown],
        "90% interval": [f"{figure(each.lower)} to {figure(each.upper)}" for each in shown],
        "change": ["+" * (each.change > 0) + figure(each.change, 2) for each in shown],
        "rising": [f"{each.p_rise:.0%}" for each in shown],
        "intensity": [each.intensity or "-" for each in shown],
        "": [f"rests on '{each.spiking_query}'" if each.spiking_query else "" for each in shown],
    }
    if all(each.reported is None for each in shown):
        del columns["reported"]
    rows = zip(*columns.values(), strict=True)
    return table_text(title, list(columns), rows)
