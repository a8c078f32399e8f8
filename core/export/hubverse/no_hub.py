"""What stands in for a hub's request when there is no tasks.json: FluSight's layout, unchecked."""

import calendar
import datetime as dt
from collections.abc import Mapping

from core.data.notes import quoted
from core.export.hubverse.request import Request
from core.export.hubverse.settings import HubSettings
from core.export.hubverse.tasks import Choices, Output, Round, Task
from core.metrics.intervals import LEVELS
from core.nowcast import Nowcast
from core.regressors.filling import are_counts
from core.support.errors import InputError

_COLUMNS = "reference_date", "target", "horizon", "target_end_date", "location"
_NAMELESS = {"value", "values", "observation", "oracle_value", "y"}


def check_settings(settings: HubSettings) -> None:
    if (day := settings.reference_date) and day.weekday() != calendar.SATURDAY:
        raise InputError(f"--reference-date {day}: expected a Saturday, such as {_saturday(day)}.")
    if settings.task or settings.horizon_zero:
        raise InputError("--task and --horizon-zero need --hub TASKS.json.")


def plain_request(found: Mapping[str, Nowcast], settings: HubSettings) -> Request:
    datasets = [each.result.dataset for each in found.values()]
    if (frequency := datasets[0].frequency) != "weekly":
        raise InputError(
            f"With no --hub, a hubverse file holds weeks, and these data are {frequency}. "
            "Use --format csv or json, with no --location."
        )
    target = settings.target or datasets[0].truth_name
    if not settings.target and (target.casefold() in _NAMELESS or _is_wide(found)):
        raise InputError(
            f"No hub has a target called {quoted(target)}. Name it with --target, or give the "
            "hub's rules with --hub TASKS.json."
        )
    day = settings.reference_date or _saturday(max(map(_newest, found.values())))
    ends = sorted({_saturday(period.date) for each in found.values() for period in each.periods})
    names = {region: settings.location or region for region in found}
    locations = {
        region: name.zfill(2) if name.isdigit() else name for region, name in names.items()
    }
    padded = [name for region, name in names.items() if name != locations[region]]
    warnings = [f"Location {name} is written as 0{name}, as hubs spell it." for name in padded[:1]]
    task = Task(target, {}, {"quantile": Output(Choices(tuple(map(str, LEVELS.tolist()))))})
    return Request(
        Round(str(day), _COLUMNS[0], day, day, day, _COLUMNS, (task,)),
        task,
        {(end - day).days // 7: end for end in ends},
        locations,
        {"reference_date": str(day), "target": target},
        all(are_counts(each.truth) for each in datasets),
        tuple(warnings),
    )


def _is_wide(found: Mapping[str, Nowcast]) -> bool:
    """Then the truth's columns are named for the regions, and nothing names the target."""
    return any(
        e.result.study.regions and e.result.dataset.truth_name == n for n, e in found.items()
    )


def _newest(nowcast: Nowcast) -> dt.date:
    present = (each.date for each in nowcast.periods if not each.horizon)
    return max(present, default=nowcast.last_date)


def _saturday(end: dt.date) -> dt.date:
    """The end of the Sunday-to-Saturday week that most overlaps the week that ends on `end`."""
    return end + dt.timedelta((calendar.SATURDAY - end.weekday() + 3) % 7 - 3)
