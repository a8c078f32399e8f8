"""A run as one self-contained HTML page: no script, and nothing loaded from elsewhere."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from core import __version__
from core.backtest.regional import Regional
from core.backtest.results import Result
from core.concepts.quadrants import quadrants
from core.export import charts, tables
from core.export.page import escaped, page
from core.export.regional import regional_warnings
from core.export.summary import summary
from core.export.verdict import verdict
from core.support.text import cell_text, figure

_MAX_ROWS = 1000
_SHARED_SETTINGS = ("Positive", "Negative", "Model")
_STYLE = Path(__file__).with_suffix(".css")


def report_html(result: Result) -> str:
    ranking, title = result.ranking, escaped(f"Estimates of {result.dataset.truth_name}")
    inputs = [(Path(each.file).name, f"XXH128 {each.digest}") for each in result.dataset.readings]
    name, revision = result.embeddings
    inputs += [(Path(name).name, f"embeddings, revision {revision}"), ("flutui", __version__)]
    body = [
        f"<h1>{title}</h1>",
        _definitions(summary(result)),
        *(f'<p class="warning">{escaped(warning)}</p>' for warning in result.warnings),
        f'<p class="verdict">{escaped(verdict(result))}</p>',
        *(f"<p>{escaped(note)}</p>" for note in result.notes),
        _headline_figures(result),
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
        "<h2>Concept scores</h2>",
        charts.histogram(ranking),
        _meaning_and_movement(result),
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
    return page(title, body, _STYLE)


def regions_report_html(regional: Regional[Result]) -> str:
    """An overview, and a chart for each region. The CSV files have the rest."""
    first = next(iter(regional.found.values()))
    title = f"Estimates in {len(regional.found):,} regions"
    warnings = regional_warnings(regional, lambda result: result.warnings)
    shared = [(label, text) for label, text in summary(first) if label in _SHARED_SETTINGS]
    body = [
        f"<h1>{title}</h1>",
        _definitions([*shared, ("flutui", __version__)]),
        *(f'<p class="warning">{escaped(warning)}</p>' for warning in warnings),
        _section(
            "Accuracy", "With each baseline's mean error.", tables.regions_table(regional.found)
        ),
    ]
    for name, result in regional.found.items():
        body += [
            f"<h2>{escaped(name)}</h2><p>{escaped(verdict(result))}</p>",
            _estimates_chart(result),
        ]
    return page(title, body, _STYLE)


def _meaning_and_movement(result: Result) -> str:
    if not (points := quadrants(result.ranking)):
        return ""
    return (
        "<h2>Meaning and movement</h2><p>A query is on topic if it is close to the concept in "
        "meaning (across), or moves with it beyond the season (up). On both axes 1 is enough. "
        f"Point at one for its text.</p>{charts.quadrants_chart(points, result.dataset.names)}"
    )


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
    backtest, rival = result.backtest, result.baselines["correlation_only"]
    estimated = np.flatnonzero(np.isfinite(backtest.estimate))
    rows = slice(estimated[0], estimated[-1] + 1)
    lines = {
        "truth": result.dataset.truth[rows],
        "estimate": backtest.estimate[rows],
        rival.label: rival.estimate[rows],
    }
    keys = {name: f'<path class="line line{at}" d="M0,6H26"/>' for at, name in enumerate(lines)}
    keys["90% interval"] = '<rect class="band" width="26" height="12"/>'
    legend = "".join(f"<span><svg>{key}</svg>{name}</span>" for name, key in keys.items())
    marks = {int(season.rows[0] - rows.start): season.name for season in result.seasons}
    band = backtest.lower[rows], backtest.upper[rows]
    chart = charts.time_chart(result.dataset.ends[rows], lines, band, marks)
    return f'<p class="legend">{legend}</p>{chart}'


def _section(title: str, note: str, table: tables.Rows) -> str:
    header, rows = table
    if not rows:
        return ""
    if len(rows) > _MAX_ROWS:
        note += f" These are the first {_MAX_ROWS:,} of {len(rows):,} rows; the CSV has them all."
    kinds = [' class="words"' if isinstance(value, str) else "" for value in rows[0]]

    def line(tag: str, cells: Iterable[Any]) -> str:
        pairs = zip(kinds, map(cell_text, cells), strict=True)
        return (
            "<tr>" + "".join(f"<{tag}{kind}>{escaped(v)}</{tag}>" for kind, v in pairs) + "</tr>\n"
        )

    lines = line("th", header) + "".join(line("td", row) for row in rows[:_MAX_ROWS])
    return f'<h2>{title}</h2><p>{escaped(note)}</p><div class="scroll"><table>{lines}</table></div>'


def _definitions(pairs: Iterable[tuple[str, str]]) -> str:
    return (
        "<dl>" + "".join(f"<dt>{escaped(a)}</dt><dd>{escaped(b)}</dd>" for a, b in pairs) + "</dl>"
    )
