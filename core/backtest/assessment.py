"""Judging a backtest: metrics by season, the baselines, and the paper's Table 4."""

from dataclasses import replace

import numpy as np

from core.backtest import diagnostics
from core.backtest.experiment import Experiment
from core.backtest.results import Backtest, Baseline, FilteredQuery, Result, Selection, TestedSeason
from core.backtest.rivals import FittedRival
from core.data.notes import listing
from core.forecast_table import ForecastTable
from core.metrics import intervals
from core.metrics.scores import Metrics, score
from core.metrics.significance import difference
from core.panel.as_of import signal_delays

BASELINE_LABELS = {
    "correlation_only": "correlation only",
    "naive": "last known value",
    "seasonal": "seasonal average",
}


def assess(
    experiment: Experiment,
    embeddings: tuple[str, str],
    backtest: Backtest,
    rivals: dict[str, FittedRival],
) -> Result:
    """`rivals` are the baselines that had to be fitted, by name."""
    dataset, scored = experiment.dataset, experiment.schedule.scored
    if experiment.plan.is_nowcast:
        pending = experiment.archive.pending
        actions = tuple(action for action in backtest.guard_actions if action.row in pending)
        backtest = replace(backtest, guard_actions=actions)
    unfiltered = rivals.get("correlation_only")
    truth, rival_selections = dataset.truth, unfiltered.selections if unfiltered else {}
    last_folds = experiment.schedule.last_folds()
    seasons = tuple(
        TestedSeason(
            name,
            rows,
            measure(truth, backtest, rows),
            len(experiment.columns(last_folds[name])),
            backtest.selections[name],
            experiment.correlations[last_folds[name]],
            filtered_queries(
                rival_selections.get(name), experiment.topics[name].on_topic, dataset.names
            ),
        )
        for name, rows in experiment.schedule.scored_by_season().items()
    )
    return Result(
        study=experiment.study,
        plan=experiment.plan,
        archive=experiment.archive,
        rankings=experiment.rankings,
        embeddings=embeddings,
        backtest=backtest,
        scored=scored,
        metrics=measure(truth, backtest, scored),
        seasons=seasons,
        baselines=_baselines(experiment, backtest, rivals),
        warnings=(
            *diagnostics.warnings(experiment, experiment.ranking, backtest),
            *_unused_signals(experiment),
        ),
        notes=diagnostics.notes(experiment, backtest),
    )


def is_idle(experiment: Experiment) -> bool:
    """Whether it is a nowcast from figures alone, all of which have been reported."""
    has_inputs = experiment.dataset.names or experiment.dataset.signals
    return experiment.plan.is_nowcast and not (has_inputs or len(experiment.archive.pending))


def unfitted(experiment: Experiment) -> Result:
    """The result of an experiment that `is_idle`: it has warnings and notes, but no estimates."""
    nothing = np.zeros(0, dtype=int)
    experiment = replace(experiment, schedule=replace(experiment.schedule, scored=nothing))
    table = ForecastTable.joined([])
    backtest = Backtest(table, experiment.dataset.ends, {}, {}, None, None, (), ())
    return Result(
        study=experiment.study,
        plan=experiment.plan,
        archive=experiment.archive,
        rankings=experiment.rankings,
        embeddings=("", ""),
        backtest=backtest,
        scored=nothing,
        metrics=score(nothing, nothing),
        seasons=(),
        baselines={},
        warnings=diagnostics.warnings(experiment, experiment.ranking, backtest),
        notes=diagnostics.notes(experiment, backtest),
    )


def _unused_signals(experiment: Experiment) -> list[str]:
    """Those that the model cannot read, and those that end too early for today's estimate."""
    study, archive = experiment.study, experiment.archive
    given = [
        each.names[0] for each in archive.dataset.signals if each.names[0] not in study.exclude
    ]
    if given and not experiment.model.uses_signals:
        return [f"{study.model} reads no signals, so {listing(given)} played no part. Use fusion."]
    ends, frequency = archive.dataset.ends, archive.dataset.frequency
    recent = signal_delays(archive.signals(None, ends), len(ends) - 1, frequency)
    if experiment.plan.is_nowcast and (old := [name for name in given if name not in recent]):
        return [f"The newest estimate is made without {listing(old)}, for want of a recent value."]
    return []


def _baselines(
    experiment: Experiment, backtest: Backtest, rivals: dict[str, FittedRival]
) -> dict[str, Baseline]:
    truth, scored = experiment.dataset.truth, experiment.schedule.scored
    estimates = {name: rival.estimate for name, rival in rivals.items()}
    estimates |= experiment.archive.baselines(np.flatnonzero(np.isfinite(backtest.estimate)))
    return {
        name: Baseline(
            BASELINE_LABELS.get(name) or name.replace("_", " ", 1),
            np.where(np.isfinite(backtest.estimate), estimate, np.nan),
            score(truth[scored], estimate[scored]),
            difference(truth[scored], backtest.estimate[scored], estimate[scored]),
        )
        for name, estimate in estimates.items()
    }


def measure(truth: np.ndarray, backtest: Backtest, rows: np.ndarray) -> Metrics:
    figures = truth[rows]
    inside = (backtest.lower[rows] <= figures) & (figures <= backtest.upper[rows])
    return replace(
        score(figures, backtest.estimate[rows]),
        coverage=float(inside.mean()),
        wis=float(intervals.weighted_interval_score(figures, backtest.quantiles[rows])),
    )


def filtered_queries(
    unfiltered: Selection | None, on_topic: np.ndarray, names: tuple[str, ...]
) -> tuple[FilteredQuery, ...]:
    """Queries that have a weight without the concept filter, and that the filter removes."""
    if unfiltered is None or not unfiltered.weights.any():
        return ()
    columns, weights = unfiltered.columns, unfiltered.weights
    removed = (weights != 0) & ~on_topic[columns]
    percents = 100 * weights[removed] / np.where(weights > 0, weights.max(), weights.min())[removed]
    rows = zip(columns[removed].tolist(), weights[removed].tolist(), percents.tolist(), strict=True)
    filtered = (FilteredQuery(at, names[at], weight, percent) for at, weight, percent in rows)
    return tuple(sorted(filtered, key=lambda query: -query.percent))
