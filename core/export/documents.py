"""Results as JSON documents, in format 1."""

from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any

from core import __version__
from core.backtest.results import Result
from core.concepts.ranking import reasons
from core.export import tables
from core.export.verdict import verdict
from core.metrics.scores import Metrics
from core.metrics.significance import Difference
from core.support.text import Rows

if TYPE_CHECKING:
    from core.experiments.compare import Comparison
    from core.experiments.sweep import Sweep, SweepRow


def result_document(result: Result) -> dict[str, Any]:
    return heading_document(result) | {
        "verdict": verdict(result),
        "metrics": asdict(result.metrics) if result.is_checked else None,
        "baselines": baselines_document(result),
        "queries": queries_document(result),
        "folds": [
            {
                "name": season.name,
                "candidates": season.candidates,
                "metrics": asdict(season.metrics) if result.is_checked else None,
                "weights": tables.season_weights(result, season),
                "filtered": [
                    {"query": each.query, "weight": each.weight, "percent": each.percent}
                    for each in season.filtered
                ],
            }
            for season in result.seasons
        ],
        "estimates": records(tables.tested_table(result)),
        "unscored": records(tables.unscored_table(result)),
        **parts_document(result),
        "guard": records(tables.guard_table(result)),
        "warnings": result.warnings,
        "notes": result.notes,
    }


def heading_document(result: Result) -> dict[str, Any]:
    """What the figures are, and where they are from."""
    dataset = result.dataset
    return {
        "study": study_document(result),
        "name": dataset.place.name or None,
        "is_total": dataset.place.is_total,
        "population": dataset.place.population,
        "subject": str(dataset.subject) or None,
        "unit": result.unit,
        "borrowed": result.borrowed,
        "agreement": result.index and result.index.agreement,
    }


def parts_document(result: Result) -> dict[str, Any]:
    parts = result.backtest.parts
    return {"parts": parts and asdict(parts), "sources": parts and parts.agreement}


def queries_document(result: Result, most: int | None = None) -> list[dict[str, Any]]:
    """Best score first."""
    ranking, order = result.ranking, result.ranking.order[:most]
    columns = {
        "query": [result.dataset.names[column] for column in order.tolist()],
        "score": ranking.scores[order].tolist(),
        "z": ranking.z[order].tolist(),
        "on_topic": ranking.on_topic[order].tolist(),
        "relevance": ranking.relevance[order].tolist(),
        "reason": reasons(ranking, order),
    }
    return records((list(columns), list(zip(*columns.values(), strict=True))))


def baselines_document(result: Result) -> dict[str, Any]:
    return {
        name: _point_scores(baseline.metrics) | _tested(baseline.difference)
        for name, baseline in result.baselines.items()
    }


def study_document(result: Result) -> dict[str, Any]:
    """Every setting as it was resolved, and what identifies the inputs."""
    study, ranking, dataset = result.study, result.ranking, result.dataset
    name, revision = result.embeddings
    return {each.name: getattr(study, each.name) for each in fields(study)} | {
        "truth_column": dataset.truth_name,
        "frequency": dataset.frequency,
        "embeddings": name,
        "embeddings_revision": revision,
        "cutoff": {"score": ranking.cutoff, "z": ranking.cutoff_z, "rule": ranking.rule},
        "inputs": [
            {"file": each.file, "role": each.role, "xxh128": each.digest}
            for each in dataset.readings
        ],
        "version": __version__,
    }


def sweep_document(sweep: "Sweep") -> dict[str, Any]:
    honest = sweep.honest and {
        "picks": {season: _settings(row) for season, row in sweep.honest.picks.items()},
        "metrics": _point_scores(sweep.honest.metrics),
        "best_row_metrics": _point_scores(sweep.honest.best_row_metrics),
    }
    return {
        "table": sweep.table,
        "rows": [_sweep_row(row) for row in sweep.rows],
        "best": _sweep_row(sweep.best),
        "honest": honest,
        "verdict": sweep.verdict,
        "warnings": sweep.warnings,
    }


def comparison_document(comparison: "Comparison") -> dict[str, Any]:
    models = [
        {
            "name": entry.name,
            "metrics": _point_scores(entry.metrics),
            "difference": entry.difference and _tested(entry.difference),
            "seasons": [
                asdict(season) | {"metrics": _point_scores(season.metrics)}
                for season in entry.seasons
            ],
        }
        for entry in comparison.entries
    ]
    estimates = tables.comparison_tables(comparison)["estimates"]
    return {"models": models, "estimates": records(estimates), "warnings": comparison.warnings}


def records(table: Rows) -> list[dict[str, Any]]:
    header, rows = table
    return [dict(zip(header, row, strict=True)) for row in rows]


def _sweep_row(row: "SweepRow") -> dict[str, Any]:
    extras = {"r_train": row.r_train, "overlap": row.overlap}
    return _settings(row) | {
        "candidates": row.candidates,
        "selected": row.selected,
        **{name: value for name, value in extras.items() if value == value},
        "metrics": row.metrics and asdict(row.metrics),
        "problem": row.problem or None,
    }


def _settings(row: "SweepRow") -> dict[str, Any]:
    return {name: value for name, value in row.settings.items() if value is not None}


def _tested(difference: Difference) -> dict[str, Any]:
    return asdict(difference) | {
        "significant": difference.significant,
        "verdict": difference.verdict,
    }


def _point_scores(metrics: Metrics) -> dict[str, Any]:
    """The scores of a series that has no intervals."""
    return {name: each for name, each in asdict(metrics).items() if name not in ("coverage", "wis")}
