"""Nowcasts as hubverse model output: a row per week and quantile level."""

import datetime as dt
from dataclasses import dataclass
from typing import TYPE_CHECKING

from core.support.errors import InputError
from core.support.settings import Settings, date, setting, text

if TYPE_CHECKING:
    from core.nowcast import Nowcast
    from core.support.text import Rows

COLUMNS = (
    "reference_date",
    "target",
    "horizon",
    "target_end_date",
    "location",
    "output_type",
    "output_type_id",
    "value",
)
_SATURDAY = 5


def _saturday(value: object) -> dt.date:
    day = date(value)
    if day.weekday() != _SATURDAY:
        raise ValueError(f"expected a Saturday, such as {_nearest_saturday(day)}")
    return day


@dataclass(frozen=True, kw_only=True)
class HubSettings(Settings):
    location: str | None = setting(
        None, text, "hubverse: the hub's code for the region, such as US or 06", "CODE"
    )
    target: str | None = setting(
        None, text, "hubverse: the hub's name for the target (default: the truth's name)", "NAME"
    )
    reference_date: dt.date | None = setting(
        None, _saturday, "hubverse: the Saturday of horizon 0 (default: the newest week)", "DATE"
    )

    def require_location(self) -> None:
        if not self.location:
            raise InputError("A hubverse file names its region. Add --location, such as US or 06.")


def hub_table(nowcast: "Nowcast", settings: HubSettings) -> "Rows":
    settings.require_location()
    dataset = nowcast.result.dataset
    if dataset.frequency != "weekly":
        raise InputError(
            f"A hubverse file holds weeks, and these data are {dataset.frequency}. "
            "Use --format csv or json, with no --location."
        )
    reference, target = _reference_date(nowcast, settings), settings.target or dataset.truth_name
    rows = []
    for estimate in nowcast.estimates:
        end = _nearest_saturday(estimate.date)
        task = reference, target, (end - reference).days // 7, end, settings.location
        rows += [(*task, "quantile", *quantile) for quantile in estimate.quantiles.items()]
    return COLUMNS, rows


def hub_name(nowcast: "Nowcast", settings: HubSettings) -> str:
    """The file name that hubs expect, without '.csv': the round, the team and the model."""
    model = str(nowcast.result.study.model).replace("-", "_")
    return f"{_reference_date(nowcast, settings)}-flutui-{model}"


def _reference_date(nowcast: "Nowcast", settings: HubSettings) -> dt.date:
    return settings.reference_date or _nearest_saturday(nowcast.result.dataset.ends[-1].item())


def _nearest_saturday(end: dt.date) -> dt.date:
    """The end of the Sunday-to-Saturday week that most overlaps the week that ends on `end`."""
    return end + dt.timedelta((_SATURDAY - end.weekday() + 3) % 7 - 3)
