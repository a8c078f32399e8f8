"""`flutui nowcast`: estimates for the periods that have no official figure yet."""

import argparse
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from core.export.hubverse.settings import HubSettings
from core.study.settings import Study
from core.support.errors import InputError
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

    from core.export.bulletin import Edition, Standing
    from core.export.hubverse.submission import Submission
    from core.export.studies import Studies
    from core.nowcast import Estimate
    from core.support.destination import Destination
    from core.support.owner import Owner

EXAMPLE = """\
flutui nowcast
flutui nowcast flu.toml covid.toml rsv.toml --out latest
flutui nowcast --truth admissions.csv --regions all --horizon 4
flutui nowcast study.toml --hub tasks.json --target all --team MyLab --out results/"""

_TABLES = "nowcast", "drivers"
_DRIVERS_SHOWN = 5


def add_arguments(parser: Parser) -> None:
    add_format(parser, "hubverse")
    add_out(parser, "the bulletin, nowcast.csv, drivers.csv and any hubverse file")
    add_settings(parser, HubSettings)
    add_study(parser)


def run(arguments: argparse.Namespace, monitor: Monitor) -> None:
    from core.export.bulletin.text import brief_text
    from core.export.hubverse.submission import submission

    hub = settings_from(arguments, HubSettings)
    studies, owners = _studies(arguments)
    out, for_hub = _folder(arguments, owners), None
    if arguments.format == "hubverse" or hub.chosen():
        for_hub = submission(studies, hub, monitor)
    else:
        studies.nowcast(monitor)
    edition = studies.edition(getattr(arguments, "title", None), bool(out), monitor)
    print_warnings([*edition.warnings, *(for_hub.warnings if for_hub else ())])
    if out:
        _write(out, studies, edition, for_hub, wants_metadata=bool(hub.hub))
    if arguments.format == "json":
        print_json(studies.document(edition))
    elif arguments.format == "csv":
        print_text(csv_text(*studies.tables()["nowcast"]))
    elif for_hub and arguments.format == "hubverse":
        print_text(csv_text(*for_hub.table))
    else:
        if (only := edition.only) and not only.has_regions:
            print_text(f"{paragraph(only.headline)}\n{_text(only.regions[0])}")
        else:
            print_text(brief_text(edition))
        if for_hub and for_hub.summary:
            advice = " --out DIR writes it." * (not out)
            print_text("\n" + paragraph(f"{for_hub.name}.csv: {for_hub.summary}{advice}"))


def _studies(arguments: argparse.Namespace) -> tuple["Studies", list["Owner"]]:
    """Among several study files, options apply to each, and --title names the whole."""
    from core.export.studies import Studies
    from core.support.owner import Owner

    files = list(dict.fromkeys(getattr(arguments, "queries", [])))
    if len(files) < 2 or not all(file.lower().endswith(".toml") for file in files):
        study = study_from(arguments)
        return Studies.of(engine_from(arguments), study), [owner_from(arguments, "nowcast", study)]
    settings_from(arguments, Study)  # A bad option is no one study's fault.
    studies, owners = Studies({}), []
    shared = {name: value for name, value in vars(arguments).items() if name != "title"}
    for file in files:
        own = argparse.Namespace(**shared | {"queries": [file]})
        try:
            study = study_from(own)
        except InputError as error:
            studies.failures[studies.free_title(Path(file).stem, file)] = str(error)
            owners.append(Owner("nowcast", study_file=Path(file)))
        else:
            title = studies.free_title(study.title or Path(file).stem, file)
            studies.running[title] = engine_from(own), study
            owners.append(owner_from(own, "nowcast", study))
    return studies, owners


def _folder(arguments: argparse.Namespace, owners: list["Owner"]) -> "Destination | None":
    """Files that were written for any one of the studies may be replaced."""
    from core.support.destination import Occupied

    inputs = [path for owner in owners for role in owner.inputs for path in role]
    try:
        return out_folder(arguments, owners[0], _TABLES, inputs)
    except Occupied as error:
        for owner in owners[1:]:
            with suppress(Occupied):
                return out_folder(arguments, owner, _TABLES, inputs)
        if not getattr(arguments, "hub", None):
            raise
        raise InputError(
            f"{error.reason} A hub takes one file with all its targets, so save each study and "
            "name them together: flutui nowcast A.toml B.toml --hub TASKS.json --target all."
        ) from error


def _write(
    out: "Destination",
    studies: "Studies",
    edition: "Edition",
    for_hub: "Submission | None",
    wants_metadata: bool,
) -> None:
    """Someone's own bulletin in the folder is left alone, and does not hold up the tables."""
    from core.export.folder import as_csv, bulletin_files
    from core.support.destination import Occupied

    files = as_csv(studies.tables())
    for name, text in bulletin_files(edition).items():
        try:
            out.check([name])
            files[name] = text
        except Occupied as error:
            print_warnings([f"{error.reason} It was left as it is. Move it, or add --replace."])
    if for_hub and for_hub.table[1]:
        files |= as_csv({for_hub.name: for_hub.table})
        # It is the user's to fill in, so not even --replace writes it again.
        metadata = out.folder / f"{for_hub.model_id}.yml"
        if wants_metadata and not os.path.lexists(metadata):
            files[metadata.name] = for_hub.metadata
    out.write(files)


def _text(region: "Standing") -> str:
    from core.data.table import PERIOD_NAMES
    from core.export.nowcast import parts_table, track_record
    from core.nowcast.estimates import NEWEST_SHOWN

    nowcast = region.nowcast
    result, shown = nowcast.result, nowcast.estimates[-NEWEST_SHOWN:]
    period = PERIOD_NAMES[result.dataset.frequency]
    has_doubts = any(each.reported is not None for each in nowcast.estimates)
    kind = "settled" if has_doubts else "official"
    what = (region.unit.caption or result.dataset.truth_name) + f" in {region.label}" * bool(
        region.label
    )
    official = paragraph(
        f"{what}: the last {kind} figure is {region.unit.exact(nowcast.last_truth)}, "
        f"for the {period} ending {nowcast.last_date}."
    )
    outlook = [_table("Outlook", period, nowcast.outlook)] if nowcast.outlook else []
    outlook += [paragraph(region.season_text)] * bool(region.season_text)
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
        start = f"The season begins at {figure(newest.onset)}. " * (newest.onset is not None)
        parts.append(paragraph(start + levels))
    if nowcast.parts:
        header, rows = parts_table(nowcast.parts)
        table = table_text(
            f"Parts of the estimate for {newest.date}", header, (r for r in rows if r[1])
        )
        parts.append(table + paragraph(f"{nowcast.parts.agreement} {region.news_text}"))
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
        "intensity": ["quiet" if e.in_season is False else e.intensity or "-" for e in shown],
        "": [f"rests on '{each.spiking_query}'" if each.spiking_query else "" for each in shown],
    }
    if all(each.reported is None for each in shown):
        del columns["reported"]
    rows = zip(*columns.values(), strict=True)
    return table_text(title, list(columns), rows)
