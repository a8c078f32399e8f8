"""Results as plain tables, from which the text, the CSV files and the report are all made."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, astuple, fields
from operator import itemgetter
from typing import TYPE_CHECKING

import numpy as np

from core.backtest.explain import weights_of
from core.backtest.results import Result, TestedSeason
from core.concepts.ranking import best_first, reasons
from core.data.dates.written import with_week_starts
from core.data.table import PERIOD_NAMES
from core.export.result_charts import tested_rows
from core.export.verdict import ratio_bounds
from core.metrics.scores import Metrics, pooled
from core.support.text import Rows, figure

if TYPE_CHECKING:
    from core.experiments.compare import Comparison
    from core.experiments.sweep import Sweep

_METRICS = [each.name for each in fields(Metrics)]
_QUERIES_BEHIND = 3
_RATIO = "ratio", "ratio_lower", "ratio_upper"


def summary(result: Result) -> list[tuple[str, str]]:
    """A run's settings in a few labelled lines, for the top of the text and the report."""
    study, dataset, ranking = result.study, result.dataset, result.ranking
    period = PERIOD_NAMES[dataset.frequency]
    kept = f"{int(ranking.on_topic.sum()):,} of {len(dataset.names):,} queries on topic"
    if study.min_z != "off":
        kept += f", {ranking.criterion}"
    data = f"{len(dataset.ends):,} {period}s ending {dataset.ends[0]} to {dataset.ends[-1]}"
    described = [
        ("Data", data),
        ("Positive", ", ".join(ranking.concept.positive)),
        ("Negative", ", ".join(ranking.concept.negative) or "none"),
    ]
    if not result.is_checked:
        return [("Truth", "none, so this is a search index"), *described, ("Filters", kept)]
    correlated = "any correlation" if study.min_r == "off" else f"correlation over {study.min_r}"
    season, selection = list(result.backtest.selections.items())[-1]
    fitted = f"{len(selection.columns):,} fitted in {season}"
    window = "all the past" if study.window == "all" else f"the last {study.window} {period}s"
    refit = period if study.refit == "step" else study.refit
    return [
        ("Truth", f"{dataset.truth_name}, in {study.truth.name if study.truth else 'its table'}"),
        *described,
        ("Filters", f"{kept}; {correlated}; {fitted}"),
        ("Model", f"{study.model}, refitted each {refit} on {window}"),
        ("Test", f"{study.test_from} to {study.test_to}; seasons start on {study.season_start}"),
    ]


def result_tables(result: Result) -> dict[str, Rows]:
    return {
        "estimates": tested_table(result),
        "unscored": unscored_table(result),
        "metrics": metrics_table(result),
        "baselines": baselines_table(result),
        "queries": queries_table(result),
        "weights": weights_table(result),
        "filtered": filtered_table(result),
        "guard": guard_table(result),
    }


def tested_table(result: Result) -> Rows:
    return estimates_table(result, tested_rows(result))


def unscored_table(result: Result) -> Rows:
    """The estimated periods that have no official figure, though others have."""
    lacking = np.isnan(result.dataset.truth) & result.is_checked
    return estimates_table(result, np.isfinite(result.backtest.estimate) & lacking)


def estimates_table(result: Result, rows: np.ndarray) -> Rows:
    backtest, dataset = result.backtest, result.dataset
    columns = {"date": dataset.ends.astype(str), "truth": dataset.truth}
    columns |= {"estimate": backtest.estimate, "lower": backtest.lower, "upper": backtest.upper}
    columns |= {name: baseline.estimate for name, baseline in result.baselines.items()}
    columns["news_effect"] = backtest.news_effect
    if result.index:
        columns["unusual"] = result.index.unusual
    return with_week_starts(_by_column(columns, rows), dataset.ends)


def metrics_table(result: Result) -> Rows:
    if not result.is_checked:
        return ["season", *_METRICS], []
    rows = [(season.name, *astuple(season.metrics)) for season in result.seasons]
    return ["season", *_METRICS], [*rows, ("overall", *astuple(result.metrics))]


def regions_table(results: Mapping[str, Result], scores: Sequence[str]) -> Rows:
    """Each region's accuracy beside its baselines' errors, and that of all together."""
    results = {name: each for name, each in results.items() if each.is_checked}
    labels = {
        name: each.label
        for result in results.values()
        for name, each in result.baselines.items()
        if not name.startswith("without_") or all(name in e.baselines for e in results.values())
    }
    parts = {
        name: [result.metrics, *(result.baselines[key].metrics for key in labels)]
        for name, result in results.items()
    }
    # A total would count every region twice.
    pool = [parts[name] for name, each in results.items() if not each.dataset.place.is_total]
    if parts:
        parts["all regions"] = list(map(pooled, zip(*pool or parts.values(), strict=True)))
    return ["region", *scores, *labels.values()], [
        (name, *(getattr(own, each) for each in scores), *(each.mae for each in others))
        for name, (own, *others) in parts.items()
    ]


def unchecked_table(results: Mapping[str, Result]) -> Rows:
    """The newest estimate of each region with no official figures, and how its queries agree."""
    rows = []
    for name, result in results.items():
        if result.index and not result.is_checked:
            row, kind = tested_rows(result)[-1], "borrowed" if result.borrowed else "index"
            newest = str(result.dataset.ends[row]), float(result.backtest.estimate[row])
            rows.append(
                (name, *newest, kind, bool(result.index.unusual[row]), result.index.agreement)
            )
    return ["region", "date", "estimate", "kind", "unusual", "agreement"], rows


def unusual_table(result: Result, most: int | None = None) -> Rows:
    """Each period that is unusually high for its time of year, the newest first."""
    rows = tested_rows(result)[::-1]
    rows = rows[result.index.unusual[rows]] if result.index and not result.is_checked else rows[:0]
    lines = []
    for row in rows[:most].tolist():
        drivers = result.backtest.drivers[row]
        behind = drivers.columns[np.argsort(-drivers.weights)[:_QUERIES_BEHIND]].tolist()
        queries = ", ".join(result.dataset.names[column] for column in behind)
        lines.append((str(result.dataset.ends[row]), float(result.backtest.estimate[row]), queries))
    return ["date", "estimate", "queries behind it"], lines


def baselines_table(result: Result) -> Rows:
    rows = []
    for baseline in result.baselines.values():
        metrics, test = baseline.metrics, baseline.difference
        scores = metrics.r, metrics.mae, metrics.mape, metrics.rmse
        ratio = test.ratio, test.ratio_lower, test.ratio_upper
        rows.append((baseline.label, *scores, test.p, test.t_test_p, test.verdict, *ratio))
    return ["baseline", "r", "mae", "mape", "rmse", "p", "t_test_p", "this run", *_RATIO], rows


def standings_table(result: Result) -> Rows:
    """The baselines, narrow enough for a terminal."""
    rows = []
    for baseline in result.baselines.values():
        metrics, test = baseline.metrics, baseline.difference
        ratio = figure(test.ratio) + ratio_bounds(test)
        rows.append((baseline.label, metrics.r, metrics.mae, test.p, test.verdict, ratio))
    return ["baseline", "r", "mae", "p-value", "this run", "error ratio"], rows


def queries_table(result: Result) -> Rows:
    """Every query, best score first, as it stood in the last season."""
    ranking = result.ranking
    why = np.array(reasons(ranking, np.arange(len(ranking.scores))), dtype=object)
    columns = _query_columns(result) | {"reason": why, "relevance": ranking.relevance}
    return _by_column(columns, ranking.order)


def similar_table(result: Result, count: int) -> Rows:
    return _by_column(_query_columns(result), result.ranking.order[:count])


def rescued_table(result: Result, count: int | None = None) -> Rows:
    """The queries that are on topic only for how they move, the closest followers first."""
    columns, rescued = _query_columns(result), np.flatnonzero(result.ranking.rescued)
    del columns["on_topic"]
    return _by_column(columns, rescued[best_first(columns["movement"][rescued])[:count]])


def _query_columns(result: Result) -> dict[str, np.ndarray]:
    ranking, season = result.ranking, result.seasons[-1]
    return {
        "query": np.array(result.dataset.names, dtype=object),
        "score": ranking.scores,
        "z": ranking.z,
        "on_topic": ranking.on_topic,
        "r": season.correlations.astype(float).round(6),
        "weight": np.nan_to_num(weights_of(result, season)),
        "movement": ranking.movement_r.astype(float).round(6),
    }


def season_weights(result: Result, season: TestedSeason) -> dict[str, float]:
    """The nonzero weights, heaviest first."""
    columns, weights = season.selection.columns, season.selection.weights
    heaviest = np.argsort(-np.abs(weights), kind="stable")[: np.count_nonzero(weights)]
    names = (result.dataset.names[column] for column in columns[heaviest].tolist())
    return dict(zip(names, weights[heaviest].tolist(), strict=True))


def weights_table(result: Result) -> Rows:
    return ["season", "query", "weight"], [
        (season.name, *pair)
        for season in result.seasons
        for pair in season_weights(result, season).items()
    ]


def filtered_table(result: Result, per_season: int | None = None) -> Rows:
    return ["season", "query", "weight", "percent"], [
        (season.name, each.query, each.weight, each.percent)
        for season in result.seasons
        for each in season.filtered[:per_season]
    ]


def guard_table(result: Result) -> Rows:
    dataset = result.dataset
    rows = [
        (str(dataset.ends[act.row]), act.query(dataset.names), act.value, act.limited_to)
        for act in result.backtest.guard_actions
    ]
    return with_week_starts((["date", "query", "value", "limited_to"], rows), dataset.ends)


def sweep_table(sweep: "Sweep") -> Rows:
    table, rows = sweep.table, sweep.rows
    shown = [name for name, value in rows[0].settings.items() if value is not None] if rows else []
    extra = {"similarity": ["r_train"], "concepts": ["overlap"]}.get(table, [])
    counts, scores = ["candidates", "selected"], ["r", "mae", "mape", "rmse"]
    return [*shown, *counts, *extra, *scores], [
        [
            *(row.settings[name] for name in shown),
            *(round(getattr(row, name)) for name in counts),
            *(getattr(row, name) for name in extra),
            *(getattr(row.metrics, name, None) for name in scores),
        ]
        for row in rows
    ]


def comparison_tables(comparison: "Comparison") -> dict[str, Rows]:
    scores, peaks = ["n", "r", "mae", "mape", "rmse"], ["peak_height", "peak_timing"]
    overall, seasons = [], []
    for entry in comparison.entries:
        test, figures = entry.difference, asdict(entry.metrics)
        tested = (test.p, test.verdict, test.ratio) if test else (None, "", None)
        overall.append((entry.name, *map(figures.get, scores), *entry.peak_errors, *tested))
        for each in entry.seasons:
            row = map(asdict(each.metrics).get, scores)
            seasons.append((each.season, entry.name, *row, each.peak_height, each.peak_timing))
    series = {"date": comparison.ends.astype(str), "truth": comparison.truth}
    series |= {entry.name: entry.estimate for entry in comparison.entries}
    against = f"against {comparison.entries[0].name}"
    return {
        "models": (["model", *scores, *peaks, "p", against, "ratio"], overall),
        "seasons": (["season", "model", *scores, *peaks], sorted(seasons, key=itemgetter(0))),
        "estimates": with_week_starts(_by_column(series, comparison.scored), comparison.ends),
    }


def pooled_models_table(comparisons: "Iterable[Comparison]") -> Rows:
    parts: dict[str, list[Metrics]] = defaultdict(list)
    for comparison in comparisons:
        for entry in comparison.entries:
            parts[entry.name].append(entry.metrics)
    return _pooled_table("model", parts)


def pooled_sweep_table(sweeps: "Iterable[Sweep]") -> Rows:
    parts: dict[str, list[Metrics]] = defaultdict(list)
    for sweep in sweeps:
        for row in sweep.rows:
            parts[row.label] += filter(None, [row.metrics])
    return _pooled_table("setting", parts)


def _pooled_table(heading: str, parts: Mapping[str, list[Metrics]]) -> Rows:
    totals = {name: pooled(each) for name, each in parts.items()}
    rows = [(name, each.n, each.r, each.mae, each.mape, each.rmse) for name, each in totals.items()]
    return [heading, "n", "r", "mae", "mape", "rmse"], rows


def _by_column(columns: dict[str, np.ndarray], rows: np.ndarray) -> Rows:
    cells = (each[rows].tolist() for each in columns.values())
    return list(columns), list(zip(*cells, strict=True))
