"""`flutui nowcast`: estimates for the periods that have no official figure yet."""

import argparse
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from core.export.hubverse.settings import HubSettings
from core.study.settings import Study
from core.support.errors import InputError
from core.support.progress import Monitor
from core.support.text import cell_text, csv_text, figure
from flutui import options
from flutui.output import notes_text, paragraph, print_json, print_text, print_warnings, table_text

if TYPE_CHECKING:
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


def add_arguments(parser: options.Parser) -> None:
    options.add_outputs(parser, "the bulletin, the tables as CSV and any hubverse file", "hubverse")
    options.add_settings(parser, HubSettings)
    options.add_study(parser)


def run(arguments: argparse.Namespace, monitor: Monitor) -> None:
    from core.export.hubverse.submission import submission

    hub = options.settings_from(arguments, HubSettings)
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
        print_text(_text(edition))
        if for_hub and for_hub.summary:
            advice = "" if out else " --out DIR writes it."
            print_text("\n" + paragraph(f"{for_hub.name}.csv: {for_hub.summary}{advice}"))


def _studies(arguments: argparse.Namespace) -> tuple["Studies", list["Owner"]]:
    """Among several study files, options apply to each, and --title names the whole."""
    from core.export.studies import Studies
    from core.support.owner import Owner

    files = list(dict.fromkeys(getattr(arguments, "queries", [])))
    if len(files) < 2 or not all(file.lower().endswith(".toml") for file in files):
        study = options.study_from(arguments)
        return Studies.of(options.engine_from(arguments), study), [
            options.owner_from(arguments, "nowcast", study)
        ]
    options.settings_from(arguments, Study)  # A bad option is no one study's fault.
    studies, owners = Studies({}), []
    shared = {name: value for name, value in vars(arguments).items() if name != "title"}
    for file in files:
        own = argparse.Namespace(**shared | {"queries": [file]})
        try:
            study = options.study_from(own)
        except InputError as error:
            studies.failures[studies.free_title(Path(file).stem, file)] = str(error)
            owners.append(Owner("nowcast", study_file=Path(file)))
        else:
            title = studies.free_title(study.title or Path(file).stem, file)
            studies.running[title] = options.engine_from(own), study
            owners.append(options.owner_from(own, "nowcast", study))
    return studies, owners


def _folder(arguments: argparse.Namespace, owners: list["Owner"]) -> "Destination | None":
    """Files that were written for any one of the studies may be replaced."""
    from core.support.destination import Occupied

    inputs = [path for owner in owners for role in owner.inputs for path in role]
    try:
        return options.out_folder(arguments, owners[0], _TABLES, inputs)
    except Occupied as error:
        for owner in owners[1:]:
            with suppress(Occupied):
                return options.out_folder(arguments, owner, _TABLES, inputs)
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


def _text(edition: "Edition") -> str:
    from core.export.bulletin.text import brief_text

    if (only := edition.only) and not only.has_regions:
        return "\n".join([paragraph(only.headline), *_sections(only.regions[0])])
    return brief_text(edition)


def _sections(region: "Standing") -> Iterator[str]:
    """One region in full, for the analyst."""
    from core.export.nowcast import parts_table, track_record
    from core.nowcast.estimates import NEWEST_SHOWN

    nowcast, newest = region.nowcast, region.estimate
    result = nowcast.result
    if result.is_checked:
        yield _last_figure(region, nowcast.estimates[:-NEWEST_SHOWN])
    if newest:
        title = "Search index" if region.is_index else f"Nowcast ({result.plan.model})"
        yield _table(title, region, nowcast.estimates[-NEWEST_SHOWN:])
    if nowcast.outlook:
        yield _table("Outlook", region, nowcast.outlook)
    if region.season_text:
        yield paragraph(region.season_text)
    if not newest:
        return
    if newest.thresholds:
        moderate, high, very_high = map(figure, newest.thresholds)
        levels = f"Moderate begins at {moderate}, high at {high} and very high at {very_high}."
        start = "" if newest.onset is None else f"The season begins at {figure(newest.onset)}. "
        yield paragraph(start + levels)
    if nowcast.parts:
        header, rows = parts_table(nowcast.parts)
        title, rows = f"Parts of the estimate for {newest.date}", [row for row in rows if row[1]]
        remarks = [nowcast.agreement, region.news_text]
        if figure(nowcast.parts.last_figure) != figure(nowcast.last_truth):
            remarks.insert(
                0, "The last figure here is what the newest report is expected to become."
            )
        said = " ".join(filter(None, remarks))
        yield table_text(title, header, rows) + (said and paragraph(said))
    if drivers := [(each.query, each.contribution) for each in newest.drivers[:_DRIVERS_SHOWN]]:
        yield table_text(f"Queries behind {newest.date}", ["query", "pull"], drivers)
    if baselines := [(each.label, each.metrics.mae) for each in result.baselines.values()]:
        errors = [(result.plan.model, result.metrics.mae), *baselines]
        yield table_text("Recent accuracy", ["estimate", "mean error"], errors)
    yield paragraph(track_record(nowcast)) + notes_text(result.notes)


def _last_figure(region: "Standing", hidden: "Sequence[Estimate]") -> str:
    """`hidden` are the estimates that the table has no room for."""
    nowcast, period = region.nowcast, region.period
    what = region.unit.caption or nowcast.result.dataset.truth_name
    where = f" in {region.label}" if region.label else ""
    kind = "settled" if any(e.reported is not None for e in nowcast.estimates) else "official"
    when = nowcast.last_date if period == "day" else f"the {period} ending {nowcast.last_date}"
    said = paragraph(
        f"{what}{where}: the last {kind} figure is {region.unit.exact(nowcast.last_truth)}, "
        f"for {when}."
    )
    if not nowcast.periods:
        said += paragraph(
            f"Nothing to estimate: no later {period} has queries or signals. "
            f"--horizon N looks N {period}s ahead."
        )
    if hidden:
        peak = max(hidden, key=lambda each: each.estimate)
        said += paragraph(
            f"{len(nowcast.estimates):,} {period}s have passed since, so the estimates are rough. "
            f"Before those below, the highest was {figure(peak.estimate)}, on {peak.date}. "
            "--format csv lists them all."
        )
    return said


def _table(title: str, region: "Standing", shown: "Sequence[Estimate]") -> str:
    def cell(value: float | None) -> float | None:
        return round(value) if value and region.unit.is_count else value

    def change(value: float) -> str:
        size = cell_text(round(value)) if region.unit.is_count else figure(value, 2)
        return size if size == "0" or value < 0 else f"+{size}"

    dates = "day" if region.period == "day" else f"{region.period} ending"
    columns = {
        dates: [str(each.date) for each in shown],
        "reported": [cell(each.reported) for each in shown],
        "estimate": [cell(each.estimate) for each in shown],
        "90% interval": [
            f"{cell_text(cell(e.lower))} to {cell_text(cell(e.upper))}" for e in shown
        ],
        "change": [change(each.change) for each in shown],
        "rising": [f"{each.p_rise:.0%}" for each in shown],
        "intensity": ["quiet" if e.in_season is False else e.intensity or "-" for e in shown],
        "": [_remark(each) for each in shown],
    }
    if all(each.reported is None for each in shown):
        del columns["reported"]
    if all(each.intensity is None for each in shown):
        del columns["intensity"]
    return table_text(title, list(columns), zip(*columns.values(), strict=True))


def _remark(estimate: "Estimate") -> str:
    if estimate.spiking_query:
        return f"rests on '{estimate.spiking_query}'"
    return "unusually high" if estimate.unusual else ""
