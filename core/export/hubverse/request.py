"""What a hub asks of this study today: the round, the target, the periods and the locations."""

import datetime as dt
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from core.data.dates.periods import middle_days, period_ends, period_numbers
from core.data.notes import listing, quoted
from core.data.series.places import Places
from core.data.table import PERIOD_NAMES, Dataset, Frequency
from core.export.hubverse.settings import HubSettings
from core.export.hubverse.tasks import Choices, Round, Task
from core.regressors.filling import are_counts
from core.support.errors import InputError
from core.support.settings import suggestion

_MIDWEEK = 3
"""A round this many days after a week's end counts that week as horizon 1, as RespiCast does."""
_FILLED = {"horizon", "target_end_date", "location"}
_OPEN_ENDED = 5
"""The periods to fill for a hub that lists dates and no horizons."""


@dataclass(frozen=True)
class Request:
    round: Round
    task: Task
    periods: dict[int, dt.date]
    """Each horizon's date."""
    locations: dict[str, str]
    """By region."""
    constants: dict[str, str]
    """The columns that are the same in every row."""
    is_whole: bool
    warnings: tuple[str, ...] = ()


def period_of(date: dt.date, end: np.datetime64, frequency: Frequency) -> int:
    """Our period for a hub's date, from the one that closes on `end`. Its weeks may not be ours."""
    day = np.array(date, "M8[D]")
    day = middle_days(day, frequency) if frequency == "weekly" else day
    return int(period_numbers(day, end, frequency))


def open_round(rounds: list[Round], wanted: dt.date | None, today: dt.date) -> Round:
    found = [each for each in rounds if (each.day == wanted if wanted else each.closes >= today)]
    if found:
        return found[0]
    if not wanted:
        raise InputError(
            f"The hub's last round closed on {rounds[-1].closes}. Download its tasks.json again, "
            "or choose a past round with --as-of or --reference-date."
        )
    nearest = min(rounds, key=lambda each: abs(each.day - wanted)).day
    raise InputError(f"The hub has no round on {wanted}. The nearest is {nearest}.")


def request_of(
    round: Round, datasets: Mapping[str, Dataset], settings: HubSettings, today: dt.date
) -> Request:
    first, warnings = next(iter(datasets.values())), list[str]()
    has_counts = all(are_counts(each.truth) for each in datasets.values())
    task = _task(round, first, has_counts, settings.target)
    if task.period != (period := PERIOD_NAMES[first.frequency]):
        raise InputError(f"{quoted(task.target)} is by {task.period}, and these data by {period}.")
    is_whole = _is_count(task) or task.outputs["quantile"].is_whole
    if is_whole and not has_counts:
        warnings.append(f"{quoted(task.target)} is a count, and {first.truth_name} is not whole.")
    if not round.opens <= today <= round.closes:
        warnings.append(f"Round {round.name} is open from {round.opens} to {round.closes} only.")
    locations = _locations(task, list(datasets), settings.location, warnings)
    periods = _periods(round, task, first, settings.horizon_zero)
    constants = _constants(round, task, settings)
    return Request(round, task, periods, locations, constants, is_whole, tuple(warnings))


def _is_count(task: Task) -> bool:
    return bool(re.fullmatch("counts?|cases|people|admissions|deaths", task.units.casefold()))


def _task(round: Round, dataset: Dataset, has_counts: bool, wanted: str | None) -> Task:
    """The one asked for, or else the only one that the truth's name or kind of figure fits."""
    tasks = {each.target: each for each in round.tasks if "quantile" in each.outputs}
    if not tasks:
        raise InputError(f"Round {round.name} has no target that takes quantiles by horizon.")
    words = {name: _words(name) for name in tasks}
    shared, ours = set.intersection(*words.values()), _words(dataset.truth_name)
    guesses = (
        list(tasks),
        [name for name in tasks if has_counts and _is_count(tasks[name])],
        [name for name in tasks if (words[name] - shared) & ours],
    )
    named = [name for name in tasks if name.casefold() == (wanted or "").casefold()]
    for names in [named] if wanted else guesses:
        if len(names) == 1:
            return tasks[names[0]]
    problem = "Several of the hub's targets could be meant."
    if wanted:
        problem = f"The hub takes no quantiles for {quoted(wanted)}.{suggestion(wanted, tasks)}"
    raise InputError(f"{problem} --target can choose among {listing(tasks)}.")


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))


def _locations(
    task: Task, regions: list[str], single: str | None, warnings: list[str]
) -> dict[str, str]:
    codes = task.columns.get("location", Choices()).all
    if not codes:
        if len(regions) > 1:
            raise InputError("The hub has no locations, so it takes one region.")
        return dict.fromkeys(regions, "NA")
    places = Places(codes)
    found = {region: places.find(single or region) for region in regions}
    known = {region: code for region, code in found.items() if code}
    lacking = [single or region for region in regions if region not in known]
    if not known:
        raise InputError(f"The hub has no location {listing(lacking)}. It has {listing(codes)}.")
    if lacking:
        warnings.append(f"Left out, as the hub has no such location: {listing(lacking)}.")
    return known


def _periods(round: Round, task: Task, data: Dataset, zero: dt.date | None) -> dict[int, dt.date]:
    """tasks.json lists the horizons and the dates, but not which goes with which."""
    listed = np.array(task.columns.get("target_end_date", Choices()).all, "M8[D]")
    frequency, day = data.frequency, np.array(zero or round.day, "M8[D]")
    anchor = listed[0] if len(listed) else data.ends[0]
    origin = int(period_numbers(day, anchor, frequency))
    if frequency == "weekly" and (late := (day - anchor).astype(int) % 7):
        origin -= 1 if zero or late < _MIDWEEK else 2
    if horizons := task.columns.get("horizon", Choices()).all:
        numbers = np.array(list(map(int, horizons))) + origin
    else:
        numbers = np.arange(origin, origin + _OPEN_ENDED)
    dates = dict(zip(period_numbers(listed, anchor, frequency).tolist(), listed, strict=True))
    if not dates:
        dates = dict(zip(numbers.tolist(), period_ends(numbers, anchor, frequency), strict=True))
    found = {
        each - origin: dates[each].item() for each in sorted(numbers.tolist()) if each in dates
    }
    if not found:
        raise InputError(f"The hub lists no target date for round {round.name}.")
    return found


def _constants(round: Round, task: Task, settings: HubSettings) -> dict[str, str]:
    chosen = {name: value for name, _, value in (each.partition("=") for each in settings.task)}
    constants = task.fixed | {round.column: str(round.day)}
    free = [name for name in task.columns if name not in _FILLED and name not in constants]
    for name in chosen.keys() - free:
        raise InputError(f"--task {name}: the hub has no such column left to fill.")
    for name in free:
        values = task.columns[name].all
        if name not in chosen and len(values) > 1:
            raise InputError(f"The hub also needs --task {name}=VALUE: one of {listing(values)}.")
        constants[name] = chosen.get(name, values[0])
    return constants
