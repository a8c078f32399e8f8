"""A study's open settings, decided from its model and its data."""

import datetime as dt
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from core.data.dates.seasons import off_season, season_years
from core.data.notes import counted
from core.data.settings import asks_for_all
from core.data.table import PERIOD_NAMES, PERIODS_PER_YEAR, Dataset
from core.panel.archive import Archive
from core.regressors import Refit, model_named
from core.regressors.base import MIN_TRAINING, Model
from core.study.settings import NOWCAST_MODEL, Study
from core.support.errors import InputError

_TEST_SEASONS = 3
# In years: the least history before a default test season, and the least that counts as a season.
_LEAST_HISTORY = 0.75
_LEAST_SEASON = 1 / 6
# How many past periods a nowcast estimates for their errors. Older ones get held-out errors.
_CHECKED_PERIODS = 52
# A fit for them serves until its history has grown by this share, and at least this many periods.
_GROWTH, _LEAST_SERVED = 0.2, 13
# Once the reports cover this many years, and periods, only what they can replay is tested.
_REPLAYED_YEARS, _REPLAYED_PERIODS = 1 / 3, 12


@dataclass(frozen=True)
class Plan:
    """Unlike a study, it leaves nothing open."""

    model: str
    min_r: float | Literal["off"]
    refit: Refit
    window: int | Literal["all"]
    season_start: str
    test_from: dt.date
    test_to: dt.date
    is_nowcast: bool = False
    """Whether the periods after the last official figure are estimated too."""

    def still_serves(self, ends: np.ndarray, learned: int) -> bool:
        """Whether a fit on `learned` periods, made for the first of these, suits the last too."""
        if self.refit == "month":
            return bool(ends[0].astype("M8[M]") == ends[-1].astype("M8[M]"))
        # A nowcast's earlier periods only show the size of its errors.
        return self.is_nowcast and len(ends) <= max(_GROWTH * learned, _LEAST_SERVED)

    def applied_to(self, study: Study) -> Study:
        """The study with these decisions spelled out."""
        names = "model", "min_r", "refit", "window", "season_start", "test_from", "test_to"
        return study.changed(**{name: getattr(self, name) for name in names})


def backtest_plan(study: Study, archive: Archive) -> Plan:
    name, dataset = study.review_model, archive.dataset
    model = model_named(name)
    years, per_year = model.window_years, PERIODS_PER_YEAR[dataset.frequency]
    return Plan(
        name,
        model.threshold(study.min_r),
        study.refit or _default_refit(study, model),
        study.window or (max(MIN_TRAINING, round(years * per_year)) if years else "all"),
        *_test_range(study, archive),
    )


def _default_refit(study: Study, model: Model) -> Refit:
    """Many regions make many fits. Monthly ones do as well for a model that learns in between."""
    is_many = len(study.regions) > 1 or asks_for_all(study.regions)
    return "month" if is_many and model.learns_between_fits else model.refit


def nowcast_plan(study: Study, archive: Archive) -> Plan:
    """Its test range ends at the last figure, and is no longer than the intervals need."""
    dataset = archive.dataset
    known = np.flatnonzero(np.isfinite(dataset.truth))
    learned = known[~archive.skipped[known]]
    least = model_named(study.model or NOWCAST_MODEL).least_training
    # Of a short history, the later half is checked.
    enough = np.clip((len(learned) - study.truth_delay) // 2, least, MIN_TRAINING)
    testable = known[np.searchsorted(learned, known - study.truth_delay, "right") >= enough]
    if not len(testable):
        outside = " outside --skip" if len(learned) < len(known) else ""
        periods = counted(len(learned), PERIOD_NAMES[dataset.frequency])
        doubt, doubted = archive.doubt, ""
        if doubt and not doubt.is_believed:
            doubted = f" The figure for {archive.figure_at(doubt.row)[0]} looks wrong."
        raise InputError(
            f"Too little history: {periods}{outside} with "
            f"{'both queries and ' * bool(dataset.names)}an official figure, and a nowcast needs "
            f"{least + study.truth_delay}.{doubted} Bring a longer series."
        )
    # The season start, and a season's fit, are those of the default backtest.
    study = study.changed(model=study.model or NOWCAST_MODEL, test_from=None, test_to=None)
    plan, dates = backtest_plan(study, archive), dataset.ends[testable].tolist()
    if plan.refit == "month":
        plan = replace(plan, refit="step")
    scored = dataset.ends[np.intersect1d(testable, learned)].tolist() or dates
    if not len(archive.pending):
        first = scored[-1]
    elif plan.refit == "step":
        first = scored[-_CHECKED_PERIODS:][0]
    else:
        first = min(max(plan.test_from, dates[0]), scored[-1])
    return replace(plan, test_from=first, test_to=dates[-1], is_nowcast=True)


def _test_range(study: Study, archive: Archive) -> tuple[str, dt.date, dt.date]:
    """The season start and the test range. Neither depends on a test period's truth."""
    dataset = archive.dataset
    ends, per_year = dataset.ends, PERIODS_PER_YEAR[dataset.frequency]
    known = np.flatnonzero(np.isfinite(dataset.truth))
    _check_range(study, dataset, known)
    if study.test_to:
        known = known[ends[known] <= np.datetime64(study.test_to)]
    first, last = int(known[0]), int(known[-1])

    def start_before(stop: int) -> str:
        rows = slice(first, max(stop, first + 1))
        return study.season_start or off_season(ends[rows], archive.on(min(stop, last)).truth[rows])

    if study.test_from:
        opening = int(np.searchsorted(ends, np.datetime64(study.test_from)))
        start = start_before(opening)
    else:
        enough = int(known[:MIN_TRAINING][-1]) + study.truth_delay
        earliest = max(first + round(_LEAST_HISTORY * per_year), enough)
        start = start_before(max(earliest, last - round((_TEST_SEASONS + 1) * per_year)))
        years = season_years(ends[: last + 1], start)
        openings = np.flatnonzero(np.diff(years)) + 1
        openings = np.array([row for row in openings if years[row] in years[known]], dtype=int)
        if len(openings) and last - openings[-1] < _LEAST_SEASON * per_year:
            if len(openings) > 1 and openings[-2] >= earliest and last == len(ends) - 1:
                last = int(openings[-1]) - 1
            openings = openings[:-1]
        openings = openings[openings >= earliest][-_TEST_SEASONS:]
        opening = int(openings[0] if len(openings) else known[2 * len(known) // 3])
        if not len(openings):
            start = start_before(opening)
        # Incomplete figures count too, so that regions with the same reports decide alike.
        replayed = np.isfinite(archive.reported[archive.first_replayed :]).sum()
        is_enough = replayed >= max(_REPLAYED_PERIODS, _REPLAYED_YEARS * per_year)
        if is_enough and last - archive.first_replayed >= _LEAST_SEASON * per_year:
            opening = max(opening, archive.first_replayed)
    return start, study.test_from or ends[opening].item(), study.test_to or ends[last].item()


def _check_range(study: Study, dataset: Dataset, known: np.ndarray) -> None:
    if study.test_from and study.test_to and study.test_from > study.test_to:
        raise InputError(f"--test-from {study.test_from} is after --test-to {study.test_to}.")
    dates = dataset.ends[known]
    low, high = (
        np.datetime64(study.test_from or dates[0]),
        np.datetime64(study.test_to or dates[-1]),
    )
    if not ((dates >= low) & (dates <= high)).any():
        raise InputError(
            f"The test range has no official figure: queries and truth overlap from {dates[0]} "
            f"to {dates[-1]}. Change --test-from or --test-to."
        )
