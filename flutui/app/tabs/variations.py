"""The rows of the Compare table: the runs that come of varying one thing."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from core.backtest.results import Result
from core.concepts.concept import PRESETS, Concept, find_concept
from core.data.notes import counted
from core.data.table import PERIOD_NAMES, Dataset
from core.engine import Engine
from core.experiments.compare import Contender, compare
from core.experiments.sweep import SweepRow, sweep
from core.export.chart import Chart, Line
from core.export.result_charts import on_dates
from core.metrics.scores import Metrics
from core.metrics.significance import difference
from core.study.edits import concept_of
from core.study.jobs import CompareSettings, SweepSettings
from core.study.settings import Study
from core.support.errors import InputError
from core.support.progress import Monitor
from core.support.text import figure
from flutui.app.dialogs.form import setting_text
from flutui.app.state.runs import LoggedRun, estimates_on
from flutui.app.widgets.table import title_of

OPTIMISM = (
    "A setting picked by watching the test seasons has an optimistic score. "
    "Confirm it on seasons that you have not looked at."
)
AXES = {"similarity": "min_z", "hybrid": "min_r", "gp": "min_r"}
"""The threshold that each of the paper's tables is plotted against."""
_THRESHOLDS = ("min_r", "min_z", "preselect")
_MOST_SIMILAR = 10


@dataclass(frozen=True, eq=False)
class Variant:
    """A run, as a row."""

    name: str
    settings: dict[str, Any] | None
    """`study.changed(**settings)` is its study. None for estimates made elsewhere."""
    metrics: Metrics | None
    """None if it could not be fitted."""
    estimate: np.ndarray
    """On the dataset's periods."""
    cells: dict[str, Any]
    """The columns that only this kind of run has."""
    facts: list[tuple[str, str]] = field(default_factory=list)
    """Labelled lines about it."""
    concept: Concept | None = None

    def fits(self, dataset: Dataset) -> bool:
        """Whether it has estimates, and they are not left over from other data."""
        return len(self.estimate) == len(dataset.ends)

    def all_cells(self, dataset: Dataset, pinned: Result | None) -> dict[str, Any]:
        scores, gain = vars(self.metrics) if self.metrics else {}, np.nan
        if pinned and self.fits(dataset):
            theirs = estimates_on(pinned, dataset.ends)
            gain = difference(dataset.truth, theirs, self.estimate).mae_change
        first = {"run": self.name, "mae": scores.get("mae"), "gain on pinned": gain}
        return first | self.cells | {name: scores.get(name) for name in ("r", "mape", "rmse")}


@dataclass(frozen=True, eq=False)
class Variants:
    rows: Sequence[Variant] = ()
    verdict: str = ""
    warnings: tuple[str, ...] = ()


def edits(runs: Iterable[LoggedRun], dataset: Dataset) -> Variants:
    """Newest first."""
    rows = [
        Variant(
            f"{run.number}: {run.change}",
            {name: value for name, value in vars(run.study).items() if name != "tuned_until"},
            run.metrics,
            on_dates(dataset.ends, run.ends, run.estimate),
            {
                "newest": run.this_week,
                "agreement": run.agreement,
                "region": run.region,
                "fitted": run.fitted,
            },
            [
                *_phrases(concept_of(run.study)),
                ("settings", f"{run.model}, meaning {run.study.min_z}, corr. {run.study.min_r}"),
                ("scored", counted(run.metrics.n, PERIOD_NAMES[dataset.frequency])),
            ],
        )
        for run in runs
    ]
    return Variants(rows[::-1], OPTIMISM)


def swept(
    engine: Engine,
    study: Study,
    settings: SweepSettings,
    so_far: Callable[[Variants], None],
    monitor: Monitor,
) -> Variants:
    """One of the paper's tables. `so_far` gets it each time that it grows."""

    def variants(rows: Sequence[SweepRow]) -> list[Variant]:
        for row in rows:
            if row not in made:
                is_concept = settings.table == "concepts"
                made[row] = (
                    _concept(engine, study, row, monitor) if is_concept else _thresholds(row)
                )
        return [made[row] for row in rows]

    made: dict[SweepRow, Variant] = {}
    found = sweep(engine, study, settings, monitor, lambda rows: so_far(Variants(variants(rows))))
    return Variants(variants(found.rows), found.verdict, found.warnings)


def models(engine: Engine, study: Study, settings: CompareSettings, monitor: Monitor) -> Variants:
    found = compare(engine, study, settings, monitor)
    rows = [_model(entry, found.entries[0], settings) for entry in found.entries]
    return Variants(rows, warnings=found.warnings)


def error_chart(rows: Sequence[Variant], axis: str) -> Chart | None:
    """Error against a threshold, with a line for each combination of the other settings."""
    grid = [row.settings or {} for row in rows]
    values = sorted(
        {each[axis] for each in grid},
        key=lambda value: {"off": -np.inf, "auto": np.inf}.get(value, value),
    )
    others = (name for name in _THRESHOLDS if name != axis)
    varied = [name for name in others if len({each.get(name) for each in grid}) > 1]
    errors: dict[str, np.ndarray] = defaultdict(lambda: np.full(len(values), np.nan))
    for row, settings in zip(rows, grid, strict=True):
        if row.metrics:
            errors[_named(settings, varied)][values.index(settings[axis])] = row.metrics.mae
    lines = tuple(Line(label, errors[label], pen) for pen, label in enumerate(errors, 1))
    ticks = tuple(enumerate(map(setting_text, values)))
    return Chart(np.arange(len(values)), lines, ticks=ticks, from_zero=False) if lines else None


def _thresholds(row: SweepRow) -> Variant:
    cells = {"fitted": round(row.fitted), "selected": round(row.selected), "r_train": row.r_train}
    facts = [("problem", row.problem)] if row.problem else []
    estimate = np.zeros(0) if row.estimate is None else row.estimate
    name = _named(row.settings, [each for each in _THRESHOLDS if each in row.settings])
    return Variant(name, row.settings, row.metrics, estimate, cells, facts)


def _concept(engine: Engine, study: Study, row: SweepRow, monitor: Monitor) -> Variant:
    concept, settings = find_concept(row.settings["concept"]), row.settings
    if concept.name not in PRESETS:
        # A saved concept is given by its words, so that the study outlives its deletion.
        words = {"concept": None, "positive": concept.positive, "negative": concept.negative}
        settings = settings | words
    variant = _thresholds(row)
    facts = _phrases(concept) + variant.facts
    with suppress(InputError):
        best = engine.text_ranking(study.changed(**settings), monitor).order[:_MOST_SIMILAR]
        names = engine.dataset(study, monitor).names
        facts.append(("most similar", ", ".join(names[column] for column in best)))
    name = concept.name if concept.topic == concept.name else f"{concept.name} {concept.topic}"
    cells = {"min_r": settings["min_r"], "fitted": round(row.fitted), "% overlap": row.overlap}
    return Variant(name, settings, row.metrics, variant.estimate, cells, facts, concept)


def _model(entry: Contender, first: Contender, settings: CompareSettings) -> Variant:
    test, (height, timing) = entry.difference, entry.peak_errors
    cells = {
        f"against {first.name}": test.verdict if test else "",
        "p": test.p if test else None,
        "peak_height": height,
        "peak_timing": timing,
    }
    facts = [
        (
            each.season,
            f"error {figure(each.metrics.mae)}, corr. {figure(each.metrics.r)}, "
            f"peak off by {figure(each.peak_height)} and {each.peak_timing} late",
        )
        for each in entry.seasons
    ]
    model = {"model": entry.name} if entry.name in settings.models else None
    return Variant(entry.name, model, entry.metrics, entry.estimate, cells, facts)


def _named(settings: dict[str, Any], names: Iterable[str]) -> str:
    return ", ".join(f"{title_of(name)} {setting_text(settings[name])}" for name in names)


def _phrases(concept: Concept) -> list[tuple[str, str]]:
    return [("positive", ", ".join(concept.positive)), ("negative", ", ".join(concept.negative))]
