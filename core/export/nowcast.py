"""A nowcast as plain tables and as a JSON document."""

from dataclasses import asdict
from typing import Any

from core.data.dates.written import with_week_starts
from core.data.notes import counted
from core.data.table import PERIOD_NAMES
from core.export.documents import (
    baselines_document,
    heading_document,
    parts_document,
    queries_document,
    records,
)
from core.export.result_charts import likely_peak
from core.export.verdict import verdict
from core.nowcast import Nowcast
from core.outlook.season import Season
from core.regressors.parts import Parts
from core.support.text import Rows, figure

# An error above this share of the one without queries is no gain worth the name.
_NO_GAIN = 0.97
_MOST_QUERIES = 1000
_AFTER_TRUTH = (
    *("estimate", "lower", "upper", "change", "intensity", "spiking_query", "reported"),
    *("p_rise", "horizon", "p_doubt", "in_season", "news_effect", "unusual"),
)


def track_record(nowcast: Nowcast) -> str:
    """How the same model did on the periods just before, and whether the queries helped."""
    result, metrics = nowcast.result, nowcast.result.metrics
    if not (nowcast.estimates and result.is_checked):
        return result.unchecked
    periods = counted(metrics.n, PERIOD_NAMES[result.dataset.frequency])
    record = (
        f"Over the last {periods} with a figure, the mean error was {figure(metrics.mae)} and the "
        f"interval held {metrics.coverage:.0%} of the time."
    )
    alone, added = result.baselines.get("without_queries"), ""
    if alone and alone.difference.ratio > _NO_GAIN:
        added = f"The queries add nothing: without them the error was {figure(alone.metrics.mae)}."
    return " ".join(filter(None, [record, verdict(result), added]))


def nowcast_tables(nowcast: Nowcast) -> dict[str, Rows]:
    """Each is there even if empty, so that an earlier run's file is never left to seem current."""
    tables = {"nowcast": nowcast_table(nowcast), "drivers": drivers_table(nowcast)}
    tables["parts"] = parts_table(nowcast.parts)
    if nowcast.result.study.horizon:
        tables["season"] = season_table(nowcast)
    return tables


def parts_table(parts: Parts | None) -> Rows:
    """What each source adds to the newest estimate."""
    if not parts:
        return ("part", "adds"), []
    own = {"last figure": parts.last_figure, "trend": parts.trend, "calendar": parts.calendar}
    return ("part", "adds"), [*own.items(), ("searches", parts.queries), *parts.signals.items()]


def nowcast_table(nowcast: Nowcast) -> Rows:
    rows = [
        (each.date, None, *(getattr(each, name) for name in _AFTER_TRUTH))
        for each in nowcast.periods
    ]
    return with_week_starts((("date", "truth", *_AFTER_TRUTH), rows), nowcast.result.dataset.ends)


def drivers_table(nowcast: Nowcast) -> Rows:
    rows = [
        (each.date, share.query, share.contribution, share.percent)
        for each in nowcast.estimates
        for share in each.drivers
    ]
    header = "date", "query", "contribution", "percent"
    return with_week_starts((header, rows), nowcast.result.dataset.ends)


def nowcast_document(nowcast: Nowcast) -> dict[str, Any]:
    drivers: dict[object, list[dict[str, Any]]] = {each.date: [] for each in nowcast.periods}
    for driver in records(drivers_table(nowcast)):
        drivers[driver.pop("date")].append(driver)
    is_scored = bool(nowcast.estimates) and nowcast.result.is_checked
    return heading_document(nowcast.result) | {
        "reporting": nowcast.reporting,
        "hedge": nowcast.hedge or None,
        "p_doubt": nowcast.p_doubt,
        "in_season": nowcast.in_season,
        "last_official": nowcast.last_date
        and {"date": nowcast.last_date, "truth": nowcast.last_truth},
        "estimates": [
            record
            | {"thresholds": each.thresholds and each.thresholds._asdict()}
            | {"onset": each.onset}
            | {"quantiles": _by_level(each.quantiles)}
            | {"drivers": drivers[record["date"]]}
            for record, each in zip(records(nowcast_table(nowcast)), nowcast.periods, strict=True)
        ],
        **parts_document(nowcast.result),
        "season": nowcast.season and _season_document(nowcast.season),
        "queries": queries_document(nowcast.result, _MOST_QUERIES),
        "metrics": asdict(nowcast.result.metrics) if is_scored else None,
        "baselines": baselines_document(nowcast.result) if is_scored else None,
        "verdict": track_record(nowcast),
        "stale": bool(nowcast.stale),
        "warnings": nowcast.warnings,
        "notes": nowcast.result.notes,
    }


def season_table(nowcast: Nowcast) -> Rows:
    """One row: the peak's date and size with their 90% ranges, and the chances."""
    ranges = [f"peak_{name}{end}" for name in ("date", "size") for end in ("_lower", "", "_upper")]
    header = [*ranges, "p_peaked", "p_high", "until"]
    if not (season := nowcast.season):
        return header, []
    dates, sizes = likely_peak(season)
    return header, [(*dates, *sizes, season.p_peaked, season.p_high, season.ends[-1].item())]


def _season_document(season: Season) -> dict[str, Any]:
    return {
        "peak_week": {str(day): chance for day, chance in season.peak_week.items()},
        "peak_size": _by_level(season.peak_size),
        "p_peaked": season.p_peaked,
        "p_high": season.p_high,
        "until": season.ends[-1].item(),
        "is_fixed_window": season.is_fixed_window,
    }


def _by_level(quantiles: dict[float, float]) -> dict[str, float]:
    return {f"{level:g}": value for level, value in quantiles.items()}
