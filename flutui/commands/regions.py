"""`flutui regions`: the cross-region table, or each region's estimates as a panel."""

import argparse
from dataclasses import asdict, fields
from typing import Any

from core.posts.settings import RegionSettings
from core.support.errors import InputError
from core.support.progress import Monitor
from core.support.text import Rows, figure
from flutui import options
from flutui.output import paragraph, print_as, print_warnings, table_text

EXAMPLE = """\
flutui regions counts.csv --truth regional-ili.csv
flutui regions counts.csv --truth ili.csv --estimates --fit-to 2023-10-31 --out results
flutui regions states.toml"""

_TITLES = {
    "lasso": "Mean r on the other regions: trained on the row, tuned on the column",
    "ols": "r: trained on the row, tested on the column",
}
_TERMS_SHOWN = 10


def add_arguments(parser: options.Parser) -> None:
    options.add_outputs(parser, "regions.csv or estimates.csv")
    options.add_settings(parser, RegionSettings)


def run(arguments: argparse.Namespace, monitor: Monitor) -> None:
    from core.export.folder import as_csv

    settings = _settings(arguments)
    if not (settings.queries and settings.truth):
        raise InputError(
            "Name a study or the queries, such as 'flutui count' writes, with --truth."
        )
    name, build = ("estimates", _estimates) if settings.estimates else ("regions", _cross_region)
    out = options.out_folder(arguments, options.owner_from(arguments, "regions", settings), [name])
    table, document, text = build(settings, monitor)
    print_warnings(document["warnings"])
    if out:
        out.write(as_csv({name: table}))
    print_as(arguments.format, document, table, text)


def _settings(arguments: argparse.Namespace) -> RegionSettings:
    """A study file gives its files, concept, model and filters, and flags beat it."""
    from core.study.file import open_study

    typed = options.typed_settings(arguments, RegionSettings)
    if not (file := options.study_path(arguments)):
        return RegionSettings(**typed)
    del typed["queries"]
    shared = {each.name for each in fields(RegionSettings)}
    shared -= {"positive", "negative"} if "concept" in typed else set()
    stored = {name: value for name, value in open_study(file).chosen().items() if name in shared}
    if "regions" in stored:
        # Its model is for its nowcast, and would not suit these experiments.
        stored.pop("model", None)
    return RegionSettings(**stored | typed)


def _cross_region(settings: RegionSettings, monitor: Monitor) -> tuple[Rows, dict[str, Any], str]:
    from core.engine import Engine
    from core.posts.cross_region import cross_region

    result = cross_region(Engine(), settings, monitor)
    rows = [[name, *r] for name, r in zip(result.regions, result.r.tolist(), strict=True)]
    table = ["trained on", *result.regions], rows
    text = table_text(_TITLES[result.model], *table) + f"\nAverage r {figure(result.average)}\n"
    return table, asdict(result) | {"average": result.average}, text


def _estimates(settings: RegionSettings, monitor: Monitor) -> tuple[Rows, dict[str, Any], str]:
    from core.engine import Engine
    from core.export.documents import records
    from core.posts.estimates import regional_estimates

    result = regional_estimates(
        Engine(), settings.study(), settings.fit_to, settings.model, monitor
    )
    panel, fit = result.panel, result.held_out
    dates = panel.ends.astype(str).tolist()
    rows = [[date, *values] for date, values in zip(dates, panel.values.tolist(), strict=True)]
    heading = "week_ending" if panel.frequency == "weekly" else "date"
    document = {
        "model": result.model,
        "metrics": asdict(fit),
        "weights": result.weights,
        "estimates": records((["date", *panel.names], rows)),
        "warnings": result.warnings,
    }
    summary = (
        f"Estimated {len(panel.names):,} regions from {dates[0]} to {dates[-1]}, by {result.model} "
        f"on {len(result.weights):,} terms. On held-out periods, r is {figure(fit.r)} "
        f"and MAE {figure(fit.mae)}. --out or --format csv gives the estimates."
    )
    heaviest = list(result.weights.items())[:_TERMS_SHOWN]
    text = paragraph(summary) + "\n" + table_text("Heaviest terms", ["term", "weight"], heaviest)
    return ([heading, *panel.names], rows), document, text
