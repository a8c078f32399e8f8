"""What a hub asks of one study for one target: the round, the periods and the locations."""

import calendar
import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from core.data.dates.periods import middle_days, period_ends, period_numbers
from core.data.notes import listing, quoted
from core.data.series.places import Places
from core.data.series.subjects import unit_of
from core.data.table import Dataset, Frequency
from core.export.bulletin.standing import newest_date
from core.export.bulletin.words import NAMELESS
from core.export.hubverse.settings import ALL, HubSettings
from core.export.hubverse.targets import Datasets, factor, misfit, with_plain_unit
from core.export.hubverse.tasks import Allowed, Output, Round, Task
from core.metrics.intervals import LEVELS
from core.nowcast import Nowcast
from core.support.errors import InputError

_MIDWEEK = 3
"""A round this many days after a week's end counts that week as horizon 1, as RespiCast does."""
_FILLED = {"horizon", "target_end_date", "location"}
_OPEN_ENDED = 5
"""The periods to fill for a hub that lists dates and no horizons."""
_PLAIN_COLUMNS = "reference_date", "target", "horizon", "target_end_date", "location"
"""FluSight's, which stand in when there is no tasks.json."""


@dataclass(frozen=True)
class HubRequest:
    round: Round
    task: Task
    periods: dict[int, dt.date]
    """Each horizon's date. Empty for a peak."""
    locations: dict[str, str]
    """By region."""
    constants: dict[str, str]
    """The columns that are the same in every row."""
    factors: dict[str, float]
    """By region: what turns its figures into the target's unit."""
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


def request_of(round: Round, task: Task, datasets: Datasets, settings: HubSettings) -> HubRequest:
    """For a task that the study fits."""
    first, warnings = next(iter(datasets.values())), list[str]()
    factors = {name: own for name, each in datasets.items() if (own := factor(task, each))}
    if lacking := [name for name in datasets if name not in factors]:
        target = quoted(task.target)
        warnings.append(f"Left out of {target}, for want of a population: {listing(lacking)}.")
    datasets = {name: datasets[name] for name in factors}
    locations = _locations(task, datasets, settings.location, warnings)
    is_dated = task.kind in ("figure", "trend")
    periods = _periods(round, task, first, settings.horizon_zero) if is_dated else {}
    constants = _constants(round, task, settings)
    return HubRequest(round, task, periods, locations, constants, factors, tuple(warnings))


def check_plain_settings(settings: HubSettings, studies: int) -> None:
    """For a file that follows no tasks.json."""
    if (day := settings.reference_date) and day.weekday() != calendar.SATURDAY:
        raise InputError(f"--reference-date {day}: expected a Saturday, such as {_saturday(day)}.")
    if settings.task or settings.horizon_zero or settings.samples or ALL in settings.target:
        raise InputError(
            "--task, --horizon-zero, --samples and --target all need --hub TASKS.json."
        )
    if len(settings.target) not in (0, studies):
        raise InputError("With no --hub TASKS.json, give one --target for each study, in order.")


def plain_round(nowcasts: list[Nowcast], settings: HubSettings) -> Round:
    """FluSight's layout, dated by the newest week with data."""
    day = settings.reference_date or _saturday(max(map(newest_date, nowcasts)))
    return Round(str(day), _PLAIN_COLUMNS[0], day, day, day, _PLAIN_COLUMNS, ())


def plain_request(
    round: Round, target: str | None, found: Mapping[str, Nowcast], settings: HubSettings
) -> HubRequest:
    """With no tasks.json, only the target's own name can say what it is."""
    datasets = with_plain_unit({name: each.result.dataset for name, each in found.items()})
    first = next(iter(datasets.values()))
    if first.frequency != "weekly":
        raise InputError(
            f"With no --hub, a hubverse file holds weeks, and these data are {first.frequency}. "
            "Use --format csv or json, with no --location."
        )
    # In a wide file the columns are named for the regions, so nothing names the target.
    is_wide = any(e.result.study.regions and datasets[n].truth_name == n for n, e in found.items())
    if not target and (first.truth_name.casefold() in NAMELESS or is_wide):
        raise InputError(
            f"No hub has a target called {quoted(first.truth_name)}. Name it with --target, or "
            "give the hub's rules with --hub TASKS.json."
        )
    unit = unit_of(target) if target else "unknown"
    is_whole = (first.unit if unit == "unknown" else unit) == "count"
    quantiles = Output(Allowed(tuple(map(str, LEVELS.tolist()))), is_whole=is_whole)
    task = Task(target or first.truth_name, {}, {"quantile": quantiles}, unit=unit)
    if problem := misfit(round, task, datasets):
        raise InputError(problem)
    factors = {name: own for name, each in datasets.items() if (own := factor(task, each))}
    ends = sorted({_saturday(period.date) for each in found.values() for period in each.periods})
    names = {region: settings.location or region for region in factors}
    locations = {key: name.zfill(2) if name.isdigit() else name for key, name in names.items()}
    padded = [name for region, name in names.items() if name != locations[region]]
    warnings = [f"Location {name} is written as 0{name}, as hubs spell it." for name in padded[:1]]
    periods = {(end - round.day).days // 7: end for end in ends}
    constants = {round.column: round.name, "target": task.target}
    return HubRequest(round, task, periods, locations, constants, factors, tuple(warnings))


def _locations(
    task: Task, regions: Datasets, single: str | None, warnings: list[str]
) -> dict[str, str]:
    codes = task.columns.get("location", Allowed()).all
    if not codes:
        if len(regions) > 1:
            raise InputError("The hub has no locations, so it takes one region.")
        return dict.fromkeys(regions, "NA")
    places = Places(codes)
    found = {}
    for region, dataset in regions.items():
        spellings = [single] if single else [region, *dataset.place.aliases]
        found[region] = next(filter(None, map(places.find, spellings)), None)
    known = {region: code for region, code in found.items() if code}
    lacking = [single or region for region in regions if region not in known]
    if not known:
        raise InputError(f"The hub has no location {listing(lacking)}. It has {listing(codes)}.")
    if lacking:
        warnings.append(f"Left out, as the hub has no such location: {listing(lacking)}.")
    return known


def _periods(round: Round, task: Task, data: Dataset, zero: dt.date | None) -> dict[int, dt.date]:
    """tasks.json lists the horizons and the dates, but not which goes with which."""
    listed = np.array(task.columns.get("target_end_date", Allowed()).all, "M8[D]")
    frequency, day = data.frequency, np.array(zero or round.day, "M8[D]")
    anchor = listed[0] if len(listed) else data.ends[0]
    origin = int(period_numbers(day, anchor, frequency))
    if frequency == "weekly" and (late := (day - anchor).astype(int) % 7):
        origin -= 1 if zero or late < _MIDWEEK else 2
    if horizons := task.columns.get("horizon", Allowed()).all:
        numbers = np.array(list(map(int, horizons))) + origin
    else:
        numbers = np.arange(origin, origin + _OPEN_ENDED)
    dates = dict(zip(period_numbers(listed, anchor, frequency).tolist(), listed, strict=True))
    if not dates:
        dates = dict(zip(numbers.tolist(), period_ends(numbers, anchor, frequency), strict=True))
    found = {at - origin: dates[at].item() for at in sorted(numbers.tolist()) if at in dates}
    if not found:
        raise InputError(f"The hub lists no target date for round {round.name}.")
    return found


def _constants(round: Round, task: Task, settings: HubSettings) -> dict[str, str]:
    chosen = {name: value for name, _, value in (each.partition("=") for each in settings.task)}
    constants = task.fixed | {round.column: str(round.day)}
    free = [name for name in task.columns if name not in _FILLED and name not in constants]
    for name in chosen.keys() - (set(round.columns) - _FILLED - constants.keys()):
        raise InputError(f"--task {name}: the hub has no such column left to fill.")
    for name in free:
        values = task.columns[name].all
        if name not in chosen and len(values) > 1:
            raise InputError(f"The hub also needs --task {name}=VALUE: one of {listing(values)}.")
        constants[name] = chosen.get(name, values[0])
    return constants


def _saturday(end: dt.date) -> dt.date:
    """The end of the Sunday-to-Saturday week that most overlaps the week that ends on `end`."""
    return end + dt.timedelta((calendar.SATURDAY - end.weekday() + 3) % 7 - 3)
