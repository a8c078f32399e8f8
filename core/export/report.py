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
from core.export.chart import ESTIMATE, PAST, Chart, Line
from core.export.courses import estimated_rows, estimates_chart
from core.export.page import escaped, page
from core.export.regional import regional_warnings
from core.export.svg import chart_svg, legend_html
from core.export.verdict import verdict
from core.support.text import cell_text, figure

_MAX_ROWS = 1000
_SHARED_SETTINGS = ("Positive", "Negative", "Model")
_BARS = 60


def report_html(result: Result) -> str:
    ranking, title = result.ranking, escaped(_title(result))
    inputs = [(Path(each.file).name, f"XXH128 {each.digest}") for each in result.dataset.readings]
    name, revision = result.embeddings
    inputs += [(Path(name).name, f"embeddings, revision {revision}"), ("flutui", __version__)]
    body = [
        f"<h1>{title}</h1>",
        _definitions(tables.summary(result)),
        *(f'<p class="warning">{escaped(warning)}</p>' for warning in result.warnings),
        f'<p class="lead">{escaped(result.unchecked or verdict(result))}</p>',
        *(f"<p>{escaped(note)}</p>" for note in result.notes),
        _headline_figures(result) if result.is_checked else "",
        _estimates_chart(result),
        _section(
            "Accuracy by season",
            "Each season is estimated from earlier data alone. A setting that was picked by "
            "watching these seasons has an optimistic score.",
            tables.metrics_table(result),
        ),
        _section(
            "Baselines",
            "The ratio is this run's mean error over the baseline's, with its 95% interval. The "
            "p-value is from a Diebold-Mariano test, which allows for errors that come in runs.",
            tables.standings_table(result),
        ),
        _section("Unusually high for the time of year", "", tables.unusual_table(result)),
        "<h2>Concept scores</h2>",
        _histogram(ranking),
        _section(
            "Similar queries",
            f"Best score first, with r, the weight and the reason in {result.seasons[-1].name}.",
            tables.queries_table(result),
        ),
        _section(
            "Filtered out",
            "Queries that have a weight without the concept, as a percentage of the largest weight "
            "of the same sign.",
            tables.filtered_table(result),
        ),
        _section("Weights", "Per training standard deviation.", tables.weights_table(result)),
        _section("Spikes", "Values that were held back.", tables.guard_table(result)),
        _section(
            "Estimates",
            "With 90% intervals and the baselines.",
            tables.estimates_table(result, np.flatnonzero(np.isfinite(result.backtest.estimate))),
        ),
        f"<h2>Inputs</h2>{_definitions(inputs)}",
    ]
    return page(title, body)


def regions_report_html(regional: Regional[Result]) -> str:
    """An overview, and a chart for each region. The CSV files have the rest."""
    first = next(iter(regional.found.values()))
    title = f"Estimates in {len(regional.found):,} regions"
    warnings = regional_warnings(regional, lambda result: result.warnings)
    shared = [(label, text) for label, text in tables.summary(first) if label in _SHARED_SETTINGS]
    body = [
        f"<h1>{title}</h1>",
        _definitions([*shared, ("flutui", __version__)]),
        *(f'<p class="warning">{escaped(warning)}</p>' for warning in warnings),
        _section(
            "Accuracy", "With each baseline's mean error.", tables.regions_table(regional.found)
        ),
        _section(
            "Unchecked", "These have no official figures.", tables.unchecked_table(regional.found)
        ),
    ]
    for name, result in regional.found.items():
        body += [
            f"<h2>{escaped(result.dataset.place.name or name)}</h2>",
            f"<p>{escaped(result.unchecked or verdict(result))}</p>",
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
    backtest, rows = result.backtest, estimated_rows(result)
    lower, upper = backtest.lower[rows], backtest.upper[rows]
    tips = [
        "\n".join(
            [
                str(day),
                *(
                    f"{line.label}: {figure(line.values[at])}"
                    for line in chart.lines
                    if not line.symbol
                ),
                f"90% interval: {figure(lower[at])} to {figure(upper[at])}",
            ]
        )
        for at, day in enumerate(chart.x)
    ]
    legend = legend_html([chart], {"band": "90% interval"})
    return legend + chart_svg(replace(chart, tips=tips), "Estimates against the truth")


def _histogram(ranking: Ranking) -> str:
    """Each bar's queries that are on topic, in front of all of them."""
    scored = np.isfinite(ranking.scores)
    counts, edges = np.histogram(ranking.scores[scored], bins=_BARS)
    kept = np.histogram(ranking.scores[scored & ranking.on_topic], edges)[0]
    chart = Chart(
        (edges[:-1] + edges[1:]) / 2,
        (Line("on topic", kept, ESTIMATE, "bar"), Line("all", counts, PAST, "bar")),
        cuts=() if ranking.rule in ("off", AUTO_RULE) else ((ranking.cutoff, "cut-off"),),
        tips=[f"{a:,} of {b:,} queries on topic" for a, b in zip(kept, counts, strict=True)],
    )
    return chart_svg(chart, "The queries' concept scores", height=190)


def _section(title: str, note: str, table: tables.Rows) -> str:
    header, rows = table
    if not rows:
        return ""
    if len(rows) > _MAX_ROWS:
        note += f" These are the first {_MAX_ROWS:,} of {len(rows):,} rows; the CSV has them all."
    kinds = ["" if isinstance(value, str) else ' class="number"' for value in rows[0]]

    def line(tag: str, cells: Iterable[Any]) -> str:
        pairs = zip(kinds, map(cell_text, cells), strict=True)
        return (
            "<tr>" + "".join(f"<{tag}{kind}>{escaped(v)}</{tag}>" for kind, v in pairs) + "</tr>\n"
        )

    lines = f"<thead>{line('th', header)}</thead>" + "".join(
        line("td", row) for row in rows[:_MAX_ROWS]
    )
    return f'<h2>{title}</h2><p>{escaped(note)}</p><div class="scroll"><table>{lines}</table></div>'


def _definitions(pairs: Iterable[tuple[str, str]]) -> str:
    return (
        "<dl>" + "".join(f"<dt>{escaped(a)}</dt><dd>{escaped(b)}</dd>" for a, b in pairs) + "</dl>"
    )
