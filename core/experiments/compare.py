"""Models, and estimates made elsewhere, side by side on the same periods."""

import math
from dataclasses import dataclass

import numpy as np

from core.backtest.diagnostics import input_warnings, require_queries
from core.backtest.experiment import Experiment
from core.data.settings import DataSettings
from core.engine import Engine
from core.metrics.scores import Metrics, score
from core.metrics.significance import Difference, difference
from core.study.jobs import CompareSettings
from core.study.settings import Study
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor


@dataclass(frozen=True)
class SeasonScore:
    season: str
    metrics: Metrics
    peak_height: float
    """The highest estimate minus the highest official figure."""
    peak_timing: int
    """Periods from the official peak to the estimated one: negative is early."""


@dataclass(frozen=True, eq=False)
class Contender:
    name: str
    estimate: np.ndarray
    metrics: Metrics
    difference: Difference | None
    """Its error against the first entry's."""
    seasons: tuple[SeasonScore, ...]

    @property
    def peak_errors(self) -> tuple[float, float]:
        """The mean absolute errors in the peaks' height and timing."""
        errors = np.abs([(each.peak_height, each.peak_timing) for each in self.seasons]).mean(
            axis=0
        )
        return float(errors[0]), float(errors[1])


@dataclass(frozen=True, eq=False)
class Comparison:
    """Arrays have a row per dataset period; `scored` are those that every entry estimates."""

    ends: np.ndarray
    truth: np.ndarray
    scored: np.ndarray
    entries: tuple[Contender, ...]
    warnings: tuple[str, ...]
    seasons: dict[str, np.ndarray]
    """Each season's scored periods."""


def compare(
    engine: Engine, study: Study, settings: CompareSettings, monitor: Monitor = SILENT
) -> Comparison:
    ranking, base = engine.ranking(study, monitor), engine.experiment(study, monitor)
    warnings = list(input_warnings(base, ranking))
    outside = _outside(base, settings, warnings, monitor)
    estimates: dict[str, np.ndarray] = {}
    for name in settings.models:
        try:
            experiment = engine.experiment(study.changed(model=name), monitor)
            require_queries(experiment, ranking)
        except InputError as error:
            if not estimates:
                raise
            warnings.append(f"{name} is left out. {error}")
            continue
        backtest = engine.backtest(experiment, monitor, f"Fitting {name}")
        estimates[name] = backtest.estimate
        warnings += [f"{name}: {warning}" for warning in backtest.warnings]
    estimates |= outside

    truth = base.dataset.truth
    shared = np.isfinite(np.sum(list(estimates.values()), axis=0))
    scored = base.schedule.scored[shared[base.schedule.scored]]
    if left_out := len(base.schedule.scored) - len(scored):
        warnings.append(f"{left_out} test periods have no outside estimate and are not scored.")
    warnings += filter(None, [study.tuning_remark(base.dataset.ends[scored].tolist())])
    seasons = {name: rows[shared[rows]] for name, rows in base.schedule.scored_by_season().items()}
    first = estimates[settings.models[0]]
    entries = tuple(
        Contender(
            name,
            estimate,
            score(truth[scored], estimate[scored]),
            difference(truth[scored], estimate[scored], first[scored]) if index else None,
            tuple(_season(at, truth, estimate, rows) for at, rows in seasons.items() if len(rows)),
        )
        for index, (name, estimate) in enumerate(estimates.items())
    )
    return Comparison(base.dataset.ends, truth, scored, entries, tuple(warnings), seasons)


def _season(name: str, truth: np.ndarray, estimate: np.ndarray, rows: np.ndarray) -> SeasonScore:
    actual, estimated = rows[truth[rows].argmax()], rows[estimate[rows].argmax()]
    height = float(estimate[estimated] - truth[actual])
    return SeasonScore(name, score(truth[rows], estimate[rows]), height, int(estimated - actual))


def _outside(
    experiment: Experiment, settings: CompareSettings, warnings: list[str], monitor: Monitor
) -> dict[str, np.ndarray]:
    """The outside estimates, by their file's name, in the truth's units and on its periods."""
    file, dataset = settings.outside, experiment.dataset
    if file is None:
        return {}
    from core.data.dates.periods import on_periods
    from core.data.series.reader import read_truth

    reading = experiment.study.part(DataSettings).changed(
        truth_column=settings.outside_column, where=settings.outside_where
    )
    try:
        table = read_truth(file, reading, monitor)
    except InputError as error:
        message = str(error).replace("--truth-column", "--outside-column")
        raise InputError(message.replace("--where", "--outside-where")) from error
    estimate = on_periods(table, dataset.ends, dataset.frequency)[:, 0].astype(float)
    if not np.isfinite(estimate[experiment.schedule.scored]).any():
        raise InputError(
            f"{file} has no estimate in the test range: it runs from {table.ends[0]} to "
            f"{table.ends[-1]}. Change --test-from and --test-to."
        )
    scale = settings.outside_scale
    if scale is None:
        both = (estimate > 0) & (dataset.truth > 0)
        ratio = np.median(dataset.truth[both] / estimate[both]) if both.any() else 1.0
        # Truncating towards zero leaves alone a series that is merely biased.
        scale = 10.0 ** math.trunc(math.log10(ratio) + math.copysign(0.3, math.log10(ratio)))
        if scale != 1:
            warnings.append(
                f"{file.name} was multiplied by {scale:g} to match the truth's units. "
                "--outside-scale sets another factor."
            )
    return {file.name: estimate * scale}
