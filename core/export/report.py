"""A run as one self-contained HTML page: no script, and nothing loaded from elsewhere."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from core import __version__
from core.backtest.regional import Regional
from core.backtest.results import Result
from core.concepts.ranking import AUTO_RULE, Ranking
from core.export import tables
from core.export.chart import Chart, Line, Pen
from core.export.page import chart_svg, escaped, legend_html, page
from core.export.regional import regional_warnings
from core.export.result_charts import estimates_chart
from core.export.verdict import verdict
from core.support.text import Rows, cell_text, figure

_MAX_ROWS = 1000
_SHARED_SETTINGS = ("Positive", "Negative", "Model")
_BARS = 60
_SEASONS_NOTE = """Each season is estimated from earlier data alone. A setting that was picked by \
watching these seasons has an optimistic score."""
_BASELINES_NOTE = """The ratio is this run's mean error over the baseline's, with its 95% \
interval. The p-value is from a Diebold-Mariano test, which allows for errors that come in runs."""
_FILTERED_NOTE = """Queries that have a weight without the concept, as a percentage of the \
largest weight of the same sign."""


def report_html(result: Result) -> str:
    ranking, title = result.ranking, escaped(_title(result))
    inputs = [(Path(each.file).name, f"XXH128 {each.digest}") for each in result.dataset.readings]
    name, revision = result.embeddings
    inputs += [(Path(name).name, f"embeddings, revision {revision}"), ("flutui", __version__)]
    estimates = tables.estimates_table(result, np.isfinite(result.backtest.estimate))
    season = result.seasons[-1].name
    queries_note = f"Best score first, with r, the weight and the reason in {season}."
    body = [
        f"<h1>{title}</h1>",
        _definitions(tables.summary(result)),
        *(f'<p class="warning">{escaped(warning)}</p>' for warning in result.warnings),
        f'<p class="lead">{escaped(verdict(result))}</p>',
        *(f"<p>{escaped(note)}</p>" for note in result.notes),
        _headline_figures(result) if result.is_checked else "",
        _estimates_chart(result),
        _section("Accuracy by season", tables.metrics_table(result), _SEASONS_NOTE),
        _section("Baselines", tables.standings_table(result), _BASELINES_NOTE),
        _section("Unusually high for the time of year", tables.unusual_table(result)),
        "<h2>Concept scores</h2>",
        _histogram(ranking),
        _section("Similar queries", tables.queries_table(result), queries_note),
        _section("Filtered out", tables.filtered_table(result), _FILTERED_NOTE),
        _section("Weights", tables.weights_table(result), "Per training standard deviation."),
        _section("Spikes", tables.guard_table(result), "Values that were held back."),
        _section("Estimates", estimates, "With 90% intervals and the baselines."),
        f"<h2>Inputs</h2>{_definitions(inputs)}",
    ]
    return page(title, body)


def regions_report_html(regional: Regional[Result]) -> str:
    """An overview, and a chart for each region. The CSV files have the rest."""
    first = next(iter(regional.found.values()))
    title = f"Estimates in {len(regional.found):,} regions"
    accuracy = tables.regions_table(regional.found, ("n", "r", "mae", "rmse", "coverage"))
    unchecked = tables.unchecked_table(regional.found)
    shared = [(label, text) for label, text in tables.summary(first) if label in _SHARED_SETTINGS]
    body = [
        f"<h1>{title}</h1>",
        _definitions([*shared, ("flutui", __version__)]),
        *(f'<p class="warning">{escaped(warning)}</p>' for warning in regional_warnings(regional)),
        _section("Accuracy", accuracy, "With each baseline's mean error."),
        _section("Unchecked", unchecked, "These have no official figures."),
    ]
    for name, result in regional.found.items():
        body += [
            f"<h2>{escaped(result.dataset.place.name or name)}</h2>",
            f"<p>{escaped(verdict(result))}</p>",
            _estimates_chart(result),
        ]
    return page(title, body)


def _title(result: Result) -> str:
    if result.unit == "index":
        return f"Search index of {', '.join(result.ranking.concept.positive)}"
    return f"Estimates of {result.dataset.truth_name}"


def _headline_figures(result: Result) -> str:
    metrics = result.metrics
    figures = {
        "r": figure(metrics.r),
        "MAE": figure(metrics.mae),
        "MAPE": f"{figure(metrics.mape)}%",
        "RMSE": figure(metrics.rmse),
        "90% interval held": f"{metrics.coverage:.0%}",
    }
    cards = "".join(f"<div><b>{value}</b>{name}</div>" for name, value in figures.items())
    return f'<div class="figures">{cards}</div>'


def _estimates_chart(result: Result) -> str:
    chart = estimates_chart(result, "correlation_only")
    assert chart.band
    lines, (lower, upper) = [each for each in chart.lines if not each.symbol], chart.band
    tips = []
    for at, day in enumerate(chart.x):
        values = "".join(f"{line.label}: {figure(line.values[at])}\n" for line in lines)
        tips.append(f"{day}\n{values}90% interval: {figure(lower[at])} to {figure(upper[at])}")
    legend = legend_html([chart], {"band": "90% interval"})
    return legend + chart_svg(replace(chart, tips=tips), "Estimates against the truth")


def _histogram(ranking: Ranking) -> str:
    """Each bar's queries that are on topic, in front of all of them."""
    scored = np.isfinite(ranking.scores)
    counts, edges = np.histogram(ranking.scores[scored], bins=_BARS)
    kept = np.histogram(ranking.scores[scored & ranking.on_topic], edges)[0]
    chart = Chart(
        (edges[:-1] + edges[1:]) / 2,
        (Line("on topic", kept, Pen.ESTIMATE, "bar"), Line("all", counts, Pen.PAST, "bar")),
        cuts=() if ranking.rule in ("off", AUTO_RULE) else ((ranking.cutoff, "cut-off"),),
        tips=[f"{a:,} of {b:,} queries on topic" for a, b in zip(kept, counts, strict=True)],
    )
    return chart_svg(chart, "The queries' concept scores", height=190)


def _section(title: str, table: Rows, note: str = "") -> str:
    header, rows = table
    if not rows:
        return ""
    if len(rows) > _MAX_ROWS:
        note += f" These are the first {_MAX_ROWS:,} of {len(rows):,} rows; the CSV has them all."
    kinds = ["" if isinstance(value, str) else ' class="number"' for value in rows[0]]

    def line(tag: str, cells: Iterable[Any]) -> str:
        pairs = zip(kinds, map(cell_text, cells), strict=True)
        row = "".join(f"<{tag}{kind}>{escaped(text)}</{tag}>" for kind, text in pairs)
        return f"<tr>{row}</tr>\n"

    body = "".join(line("td", row) for row in rows[:_MAX_ROWS])
    shown = f"<table><thead>{line('th', header)}</thead>{body}</table>"
    return f'<h2>{title}</h2><p>{escaped(note)}</p><div class="scroll">{shown}</div>'


def _definitions(pairs: Iterable[tuple[str, str]]) -> str:
    items = "".join(f"<dt>{escaped(term)}</dt><dd>{escaped(text)}</dd>" for term, text in pairs)
    return f"<dl>{items}</dl>"
