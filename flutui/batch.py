"""`flutui --batch`: one engine call, printed as text, JSON or CSV."""

import shutil
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from core.backtest.regional import Regional
from core.backtest.results import Result
from core.engine import Engine
from core.export import tables
from core.export.courses import estimates_chart, tested_rows
from core.export.documents import result_document
from core.export.folder import as_csv, export_regions, run_folder
from core.export.outlook import metrics_table, review_document, review_tables, review_verdict
from core.export.regional import regional_document, regional_tables, regional_warnings
from core.export.verdict import verdict
from core.regions import run_regions
from core.review import Review, review
from core.study.owner import check_saving, save_safely
from core.study.settings import Study
from core.support.progress import SILENT, Monitor
from core.support.text import csv_text, printable
from flutui.options import study_path
from flutui.output import notes_text, paragraph, print_json, print_text, print_warnings, table_text

_PLOT_HEIGHT = 18
_QUERIES_SHOWN = 12
_RESCUED_SHOWN = 6
_FILTERED_SHOWN = 4


def run_backtests(
    engine: Engine, study: Study, monitor: Monitor = SILENT
) -> tuple[Regional[Result] | None, Review | None]:
    """Test the study's model and, with a horizon, its outlook. A search index has no outlook."""
    regional = None if study.tests_only_outlook else run_regions(engine, study, monitor)
    has_figures = not regional or any(each.is_checked for each in regional.found.values())
    return regional, review(engine, study, monitor) if study.horizon and has_figures else None


def run_batch(engine: Engine, study: Study, arguments: Namespace, monitor: Monitor) -> None:
    replace, origin = arguments.replace, study_path(arguments)
    if arguments.out:
        run_folder(study, arguments.out, replace, origin)
    if arguments.save:
        check_saving(study, arguments.save, replace, origin)
    regional, outlook = run_backtests(engine, study, monitor)
    if regional:
        print_warnings(regional_warnings(regional, lambda result: result.warnings))
    if outlook:
        print_warnings(outlook.warnings)
    if arguments.out and regional:
        export_regions(regional, arguments.out, replace, origin)
    if arguments.out and outlook:
        files = as_csv(review_tables(outlook, bool(study.regions)))
        run_folder(study, arguments.out, replace, origin).write(files)
    if arguments.save:
        save_safely(study, arguments.save, replace, origin)
    if arguments.format == "json":
        print_json(_document(study, regional, outlook))
    elif arguments.format == "csv" and outlook:
        print_text(csv_text(*review_tables(outlook, bool(study.regions))["outlook"]))
    elif arguments.format == "csv" and regional:
        scored = regional_tables(
            study, regional, lambda each: {"": tables.estimates_table(each, tested_rows(each))}
        )
        print_text(csv_text(*scored[""]))
    else:
        print_text("\n".join(_texts(study, regional, outlook)))


def _document(
    study: Study, regional: Regional[Result] | None, outlook: Review | None
) -> dict[str, Any]:
    document: dict[str, Any] = {"study": asdict(study), "warnings": outlook and outlook.warnings}
    if regional:
        document = regional_document(study, regional, result_document, lambda each: each.metrics)
    return document | ({"outlook": review_document(outlook)} if outlook else {})


def _texts(
    study: Study, regional: Regional[Result] | None, outlook: Review | None
) -> Iterator[str]:
    if regional and study.regions:
        yield regions_text(regional.found)
    elif regional:
        yield result_text(*regional.found.values())
    if outlook:
        yield table_text("Outlook", *metrics_table(outlook)) + paragraph(review_verdict(outlook))


def regions_text(results: dict[str, Result]) -> str:
    model = max(results.values(), key=lambda each: each.is_checked).plan.model
    shared = set.intersection(*(set(each.notes) for each in results.values()))
    accuracy = f"Accuracy of {model}: its mean error (mae), and each baseline's"
    unchecked = "Nothing has checked these (an index is not a rate: 100 is a usual peak)"
    sections = {
        accuracy: tables.narrow_regions_table(results),
        unchecked: tables.unchecked_table(results),
    }
    shown = (table_text(title, *table) for title, table in sections.items() if table[1])
    return "\n".join(shown) + notes_text(sorted(shared))


def result_text(result: Result) -> str:
    from flutui.plots import chart_text

    weights = list(tables.season_weights(result, result.seasons[-1]).items())
    last = result.seasons[-1].name
    sections = {
        "Accuracy (r: correlation; mae: mean error)": tables.metrics_table(result),
        "Baselines (this run's error over theirs, with its 95% interval)": tables.standings_table(
            result
        ),
        "Unusually high for the time of year": tables.unusual_table(result, _QUERIES_SHOWN),
        f"Most similar queries in {last} (z: the score, standardised)": tables.similar_table(
            result, _QUERIES_SHOWN
        ),
        "Rescued: they move with the concept beyond the season": tables.rescued_table(
            result, _RESCUED_SHOWN
        ),
        f"Heaviest queries in {last}": (["query", "weight"], weights[:_QUERIES_SHOWN]),
        "Filtered out by the concept (percent of the top weight)": tables.filtered_table(
            result, _FILTERED_SHOWN
        ),
    }
    return "\n".join(
        [
            "".join(f"{label:<10}{printable(text)}\n" for label, text in tables.summary(result)),
            paragraph(result.unchecked or verdict(result)) + notes_text(result.notes),
            chart_text(estimates_chart(result), shutil.get_terminal_size().columns, _PLOT_HEIGHT),
            *(table_text(title, *table) for title, table in sections.items() if table[1]),
        ]
    )
