"""Reading a hub's tasks.json: its rounds, and what may be submitted in each."""

import datetime as dt
import json
import math
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeVar

from core.data.series.subjects import unit_of
from core.data.table import Unit
from core.support.errors import InputError

Kind = TypeVar("Kind")
TargetKind = Literal["figure", "trend", "peak week", "peak size"]
TRENDS = "large_decrease", "decrease", "stable", "increase", "large_increase"
"""FluSight's categories."""
_KINDS = {dict: "an object", list: "a list", str: "text", int: "a whole number"}
_USUAL_SAMPLES = 100
_ORIGINS = "reference_date", "origin_date", "forecast_date", "nowcast_date"


@dataclass(frozen=True)
class Allowed:
    """The values of one column, as they are written."""

    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()

    @property
    def all(self) -> tuple[str, ...]:
        return self.required + self.optional


@dataclass(frozen=True)
class Output:
    """One output type, such as 'quantile'."""

    ids: Allowed
    is_required: bool = True
    is_whole: bool = False
    least: float = -math.inf
    most: float = math.inf
    samples: int = 0
    """How many paths it takes, if it is 'sample'."""
    separate: tuple[str, ...] | None = None
    """The columns for whose values there are separate samples, if the hub says."""


@dataclass(frozen=True, eq=False)
class Task:
    """One target, with its columns and output types."""

    target: str
    columns: dict[str, Allowed]
    outputs: dict[str, Output]
    kind: TargetKind | None = "figure"
    """None for what flutui does not estimate."""
    unit: Unit = "unknown"
    period: str = "week"
    fixed: dict[str, str] = field(default_factory=dict)
    """The columns whose values name the target."""

    @property
    def peak_dates(self) -> list[dt.date]:
        return sorted(map(dt.date.fromisoformat, self.outputs["pmf"].ids.all))


@dataclass(frozen=True)
class Round:
    name: str
    column: str
    """The one that holds `day`, if any does."""
    day: dt.date
    opens: dt.date
    closes: dt.date
    columns: tuple[str, ...]
    tasks: tuple[Task, ...]


def read_rounds(path: Path) -> list[Round]:
    """Soonest deadline first."""
    try:
        document = json.loads(path.read_bytes())
        rounds = [each for part in _objects(document, "rounds") for each in _rounds(part)]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, OverflowError, RecursionError) as error:
        raise InputError(
            f"{path} is not a hub's tasks.json: {error}. Take it from the hub's hub-config folder."
        ) from error
    if not rounds:
        raise InputError(f"{path} lists no round. Take it from the hub's hub-config folder.")
    return sorted(rounds, key=lambda each: (each.closes, each.day))


def _rounds(part: dict[str, Any]) -> list[Round]:
    groups, name = _objects(part, "model_tasks"), _get(part, "round_id", str)
    ids = [_get(group, "task_ids", dict) for group in groups]
    columns = tuple(dict.fromkeys(column for each in ids for column in each))
    tasks = tuple(task for group in groups for task in _tasks(group))
    is_dated = bool(part.get("round_id_from_variable"))
    column = name if is_dated else next((each for each in _ORIGINS if each in columns), "")
    if is_dated and name not in columns:
        raise ValueError(f"'round_id' is {name!r}, which is none of its 'task_ids'")
    days = [day for each in ids if column in each for day in _choices(each, column).all]
    due, rounds = _get(part, "submissions_due", dict), []
    for day in map(dt.date.fromisoformat, dict.fromkeys(days if column else [name])):
        opens, closes = (
            day + dt.timedelta(_get(due, key, int))
            if "relative_to" in due
            else dt.date.fromisoformat(_get(due, key, str))
            for key in ("start", "end")
        )
        own = [t for t in tasks if not column or str(day) in t.columns.get(column, Allowed()).all]
        title = str(day) if is_dated else name
        rounds.append(Round(title, column, day, opens, closes, columns, tuple(own)))
    return rounds


def _tasks(group: dict[str, Any]) -> list[Task]:
    ids, types = _get(group, "task_ids", dict), _get(group, "output_type", dict)
    columns = {name: choices for name in ids if (choices := _choices(ids, name)).all}
    outputs = {name: _output(name, _get(types, name, dict)) for name in types}
    for horizon in columns.get("horizon", Allowed()).all:
        dt.timedelta(int(horizon))
    for day in columns.get("target_end_date", Allowed()).all:
        dt.date.fromisoformat(day)
    tasks = []
    for about in _objects(group, "target_metadata"):
        keys = _get(about, "target_keys", dict, {})
        fixed = {name: _get(keys, name, str) for name in keys}
        target = fixed.get("target") or _get(about, "target_id", str)
        is_dated = about.get("is_step_ahead") and columns.keys() & {"horizon", "target_end_date"}
        unit = unit_of(_get(about, "target_units", str, ""))
        kind = _kind(target, bool(is_dated), unit, outputs)
        period = _get(about, "time_unit", str, "week")
        tasks.append(Task(target, columns, outputs, kind, unit, period, fixed))
    return tasks


def _kind(target: str, is_dated: bool, unit: Unit, outputs: dict[str, Output]) -> TargetKind | None:
    categories = outputs["pmf"].ids.all if "pmf" in outputs else ()
    if is_dated and outputs.keys() & {"quantile", "median", "sample"}:
        return "figure"
    if is_dated:
        return "trend" if set(categories) == set(TRENDS) else None
    if "peak" not in target.casefold():
        return None
    if categories and all(re.fullmatch(r"\d{4}-\d\d-\d\d", each) for each in categories):
        list(map(dt.date.fromisoformat, categories))  # A date that does not exist is an error.
        return "peak week"
    # Some hubs take the peak's timing as quantiles of weeks, which is in none of our units.
    return "peak size" if "quantile" in outputs and unit != "unknown" else None


def _output(name: str, part: dict[str, Any]) -> Output:
    ids = _choices(part, "output_type_id") if "output_type_id" in part else Allowed()
    if name == "quantile" and not (ids.all and all(0 <= float(level) <= 1 for level in ids.all)):
        raise ValueError("the quantile levels must be numbers from 0 to 1")
    value = _get(part, "value", dict)
    least, most = float(str(value.get("minimum", "-inf"))), float(str(value.get("maximum", "inf")))
    # Before version 4, an output type was required if any of its ids was.
    is_required = bool(part.get("is_required", ids.required))
    output = Output(ids, is_required, value.get("type") == "integer", least, most)
    if name != "sample":
        return output
    rules = _get(part, "output_type_id_params", dict)
    samples = max(_get(rules, "min_samples_per_task", int), 1)
    if _get(rules, "max_samples_per_task", int, samples) >= _USUAL_SAMPLES > samples:
        samples = _USUAL_SAMPLES
    separate = tuple(map(str, _get(rules, "compound_taskid_set", list, []))) or None
    is_required = is_required or bool(rules.get("is_required"))
    return replace(output, is_required=is_required, samples=samples, separate=separate)


def _choices(parent: dict[str, Any], name: str) -> Allowed:
    lists = [_get(_get(parent, name, dict), key, list, []) for key in ("required", "optional")]
    if not all(isinstance(value, str | int | float) for each in lists for value in each):
        raise ValueError(f"{name!r} must list texts or numbers")
    return Allowed(*(tuple(map(str, each)) for each in lists))


def _objects(parent: Any, key: str) -> list[dict[str, Any]]:
    found = _get(parent, key, list)
    if not all(isinstance(each, dict) for each in found):
        raise ValueError(f"{key!r} must list objects")
    return found


def _get(parent: Any, key: str, kind: type[Kind], default: Kind | None = None) -> Kind:
    value = parent.get(key) if isinstance(parent, dict) else None
    value = default if value is None else value
    if not isinstance(value, kind):
        raise ValueError(f"{key!r} must be {_KINDS[kind]}")
    return value
