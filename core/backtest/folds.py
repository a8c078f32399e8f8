"""The folds of a backtest: which periods each fit learns from, and which it estimates."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from core.backtest.plan import Plan
from core.data.dates.seasons import season_name, season_years
from core.data.table import PERIOD_NAMES, Dataset
from core.panel.archive import Archive
from core.regressors import model_named
from core.support.errors import InputError


@dataclass(frozen=True, eq=False)
class Fold:
    """One fit. It is made on the day of the first of `rows`, and estimates them all."""

    season: str
    rows: range
    training: np.ndarray
    delay: int = 1

    @property
    def training_key(self) -> Hashable:
        """Equal for folds that learn from the same periods on the same day."""
        return self.rows[0], self.training.tobytes()


@dataclass(frozen=True, eq=False)
class Schedule:
    folds: tuple[Fold, ...]
    scored: np.ndarray

    def last_folds(self) -> dict[str, int]:
        """The index of each season's last fold."""
        return {fold.season: index for index, fold in enumerate(self.folds)}

    def scored_by_season(self) -> dict[str, np.ndarray]:
        """The scored periods of each season that has any."""
        firsts = [fold.rows.start for fold in self.folds]
        folds = np.searchsorted(firsts, self.scored, side="right") - 1
        names = np.array([fold.season for fold in self.folds])[folds]
        return {name: self.scored[names == name] for name in dict.fromkeys(names.tolist())}


def schedule(plan: Plan, archive: Archive) -> Schedule:
    dataset, model = archive.dataset, model_named(plan.model)
    ends = dataset.ends
    tested = np.flatnonzero(
        (ends >= np.datetime64(plan.test_from)) & (ends <= np.datetime64(plan.test_to))
    )
    years = season_years(ends, plan.season_start)
    scored = tested[np.isfinite(dataset.truth[tested])]
    # A gap in the truth is estimated too, unless a whole season has none.
    wanted = np.zeros(len(ends), dtype=bool)
    wanted[tested[np.isin(years[tested], years[scored], kind="table")]] = True
    wanted[archive.pending] = plan.is_nowcast
    # A nowcast's track record is meant to describe ordinary periods.
    if plan.is_nowcast and not archive.skipped[scored].all():
        scored = scored[~archive.skipped[scored]]

    folds: list[Fold] = []
    for row in np.flatnonzero(wanted).tolist():
        name, known = season_name(years[row], plan.season_start), archive.on(row)
        usable = known.rows[-plan.window :] if isinstance(plan.window, int) else known.rows
        if len(usable) < model.least_training:
            # A nowcast can do without some of the periods that only calibrate its intervals.
            if plan.is_nowcast and not folds and row < scored[-1]:
                scored = scored[scored > row]
                continue
            raise InputError(_too_little_history(plan, dataset, len(usable), row))
        # A later report may stand in where the estimate only calibrates a nowcast's intervals.
        if not plan.is_nowcast and archive.lacks_history(row):
            raise InputError(
                f"Too little history: the report of {ends[row]} lacked most of the figures before "
                "it. Set a later --test-from."
            )
        # A model that reads past figures needs a fit of its own for each distance from the last.
        is_pending = row in archive.pending
        stepwise = plan.refit != "season" or (model.uses_truth and is_pending)
        delay = archive.delay
        if stepwise and model.uses_truth:
            delay = max(row - known.newest(model.fills_in), 1)
        # A fit that only shows a nowcast's errors may serve on into the next season.
        runs_on = plan.is_nowcast and stepwise and not is_pending
        before = folds[-1] if folds and (runs_on or folds[-1].season == name) else None
        if before and stepwise:
            served = ends[before.rows.start : row + 1]
            is_fresh = not is_pending and plan.still_serves(served, len(before.training))
            is_same = before.training[-1] == usable[-1] and is_pending == (
                row - 1 in archive.pending
            )
            before = before if before.delay == delay and (is_fresh or is_same) else None
        if before:
            folds[-1] = replace(before, rows=range(before.rows.start, row + 1))
        else:
            folds.append(Fold(name, range(row, row + 1), usable, delay))
    return Schedule(tuple(folds), scored)


def _too_little_history(plan: Plan, dataset: Dataset, count: int, row: int) -> str:
    periods = PERIOD_NAMES[dataset.frequency] + "s"
    least = model_named(plan.model).least_training
    if isinstance(plan.window, int) and plan.window < least:
        return f"--window {plan.window} is too short: a fit needs {least} {periods}."
    return (
        f"Too little history: {count} {periods} before {dataset.ends[row]} have both queries and "
        f"a known truth, and a fit needs {least}. Bring a longer series, or set a later "
        "--test-from."
    )
