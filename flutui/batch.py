"""`flutui --batch`: one engine call, printed as text, JSON or CSV."""

import shutil
from argparse import Namespace
from dataclasses import asdict
from typing import Any

from core.backtest.regional import Regional
from core.backtest.results import Result
from core.engine import Engine
from core.export import tables
from core.export.documents import result_document
from core.export.folder import as_csv, export_regions, run_folder
from core.export.outlook import metrics_table, review_document, review_tables, review_verdict
from core.export.regional import regional_document, regional_tables, regional_warnings
from core.export.result_charts import estimates_chart
from core.export.verdict import verdict
from core.regions import run_regions
from core.review import Review, review
from core.study.owner import check_saving, save_safely
from core.study.settings import Study
from core.support.progress import SILENT, Monitor
from core.support.text import csv_text
from flutui import output
from flutui.options import study_path

_SHORT_HEADINGS = {"last known value": "last value", "seasonal average": "seasonal"}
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
    output.print_warnings(regional_warnings(regional) if regional else ())
    output.print_warnings(outlook.warnings if outlook else ())
    if arguments.out and regional:
        export_regions(regional, arguments.out, replace, origin)
    if arguments.out and outlook:
        files = as_csv(review_tables(outlook, bool(study.regions)))
        run_folder(study, arguments.out, replace, origin).write(files)
    if arguments.save:
        save_safely(study, arguments.save, replace, origin)
    if arguments.format == "json":
        output.print_json(_document(study, regional, outlook))
    elif arguments.format == "csv" and outlook:
        output.print_text(csv_text(*review_tables(outlook, bool(study.regions))["outlook"]))
    elif arguments.format == "csv" and regional:
        scored = regional_tables(study, regional, lambda each: {"": tables.tested_table(each)})
        output.print_text(csv_text(*scored[""]))
    else:
        texts = []
        if regional:
            found = regional.found
            texts.append(_regions_text(found) if study.regions else _result_text(*found.values()))
        if outlook:
            table = output.table_text("Outlook", *metrics_table(outlook))
            texts.append(table + output.paragraph(review_verdict(outlook)))
        output.print_text("\n".join(texts))


def _document(
    study: Study, regional: Regional[Result] | None, outlook: Review | None
) -> dict[str, Any]:
    document: dict[str, Any] = {"study": asdict(study), "warnings": outlook and outlook.warnings}
    if regional:
        document = regional_document(study, regional, result_document, lambda each: each.metrics)
    return document | ({"outlook": review_document(outlook)} if outlook else {})


def _regions_text(results: dict[str, Result]) -> str:
    model = max(results.values(), key=lambda each: each.is_checked).plan.model
    shared = set.intersection(*(set(each.notes) for each in results.values()))
    accuracy = f"Accuracy of {model}: its mean error (mae), and each baseline's"
    unchecked = "Nothing has checked these (an index is not a rate: 100 is a usual peak)"
    header, rows = tables.regions_table(results, ("n", "mae", "coverage"))
    sections = {
        accuracy: ([_SHORT_HEADINGS.get(name, name) for name in header], rows),
        unchecked: tables.unchecked_table(results),
    }
    shown = (output.table_text(title, *table) for title, table in sections.items() if table[1])
    return "\n".join(shown) + output.notes_text(sorted(shared))


def _result_text(result: Result) -> str:
    from flutui.plots import chart_text

    last = result.seasons[-1]
    weights = list(tables.season_weights(result, last).items())[:_QUERIES_SHOWN]
    baselines = "Baselines (this run's error over theirs, with its 95% interval)"
    similar = f"Most similar queries in {last.name} (z: the score, standardised)"
    rescued = "Rescued: they move with the concept beyond the season"
    filtered = "Filtered out by the concept (percent of the top weight)"
    sections = {
        "Accuracy (r: correlation; mae: mean error)": tables.metrics_table(result),
        baselines: tables.standings_table(result),
        "Unusually high for the time of year": tables.unusual_table(result, _QUERIES_SHOWN),
        similar: tables.similar_table(result, _QUERIES_SHOWN),
        rescued: tables.rescued_table(result, _RESCUED_SHOWN),
        f"Heaviest queries in {last.name}": (["query", "weight"], weights),
        filtered: tables.filtered_table(result, _FILTERED_SHOWN),
    }
    parts = [
        output.facts_text(tables.summary(result), 10),
        output.paragraph(verdict(result)) + output.notes_text(result.notes),
        chart_text(estimates_chart(result), shutil.get_terminal_size().columns, _PLOT_HEIGHT),
        *(output.table_text(title, *table) for title, table in sections.items() if table[1]),
    ]
    return "\n".join(parts)
