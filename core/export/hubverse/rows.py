"""Requests filled in with estimates, and the check that the hub would accept the rows."""

import datetime as dt
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy.special import ndtri

from core.data.notes import listing, quoted
from core.export.hubverse.request import HubRequest, period_of
from core.export.hubverse.tasks import TRENDS, Allowed, Output, Task
from core.nowcast import Nowcast
from core.outlook.season import Season
from core.support.errors import InputError

Row = dict[str, str | int | float]
OUTPUT_COLUMNS = "output_type", "output_type_id", "value"
_Value = tuple[int | None, str, str, float]
"""A horizon, or None for a peak, and then the output's type, id and value."""

_FURTHEST_LEVEL = 1e-4
_SIGNIFICANT = 6
# Chances are whole numbers of this many parts, and never none: a log score would be infinite.
_PARTS = 10_000
# FluSight's trend, which tasks.json leaves out. By horizon, the changes per 100,000 people from
# which it is no longer stable, and from which it is large.
_TREND_RATES = {0: (0.3, 1.7), 1: (0.5, 3.0), 2: (0.7, 4.0), 3: (1.0, 5.0)}
_STABLE_COUNT = 10


def filled(
    request: HubRequest, found: Mapping[str, Nowcast], sample_ids: Iterator[int] | None = None
) -> list[Row]:
    """With `sample_ids`, which a file's requests share, it adds samples."""
    task, rows = request.task, list[Row]()
    regions = {name: found[name] for name in request.locations if name in found}
    # Every location's samples must cover the same horizons.
    horizons = sorted({each for own in regions.values() for each in _quantiles(request, own)})
    for region, nowcast in regions.items():
        scale = request.factors[region]
        values: list[_Value] = []
        if task.kind == "figure":
            for horizon, quantiles in _quantiles(request, nowcast).items():
                values += ((horizon, *each) for each in _quantile_outputs(task, quantiles, scale))
            if sample_ids:
                values += _samples(request, nowcast, horizons, scale, sample_ids)
        elif task.kind == "trend":
            values += _trend(request, nowcast, scale)
        elif (season := nowcast.season) and not season.is_fixed_window:
            if task.kind == "peak week":
                values += _peak_week(task, nowcast, season)
            else:
                values += ((None, *e) for e in _quantile_outputs(task, season.peak_size, scale))
        shared: Row = {"location": request.locations[region], **request.constants}
        for ahead, kind, name, value in values:
            row: Row = {**shared, "output_type": kind, "output_type_id": name, "value": value}
            if ahead is not None:
                row |= {"horizon": ahead, "target_end_date": str(request.periods[ahead])}
            rows.append(row)
    return rows


def why_empty(request: HubRequest, found: Mapping[str, Nowcast]) -> str:
    """Why `filled` has given no rows."""
    target, days = quoted(request.task.target), request.periods.values()
    if not days and any(each.season for each in found.values()):
        return f"{target} is a season's peak, and the truth shows no single yearly season."
    span = f" from {min(days)} to {max(days)}" if days else ""
    return (
        f"Round {request.round.name} asks for {target}{span}, and none of that is estimated. "
        "Check --horizon, or replay a past round with --as-of."
    )


def samples_obstacle(request: HubRequest, found: Mapping[str, Nowcast]) -> str:
    """Why the task's samples cannot be written, or nothing."""
    output, target = request.task.outputs["sample"], quoted(request.task.target)
    drawn = min((len(e.season.paths) for e in found.values() if e.season), default=0)
    if not drawn:
        return f"The samples of {target} need an outlook. Add --horizon."
    if drawn < output.samples:
        return f"{target} takes {output.samples:,} samples, and flutui draws {drawn:,}."
    if output.separate and "location" not in output.separate and len(request.locations) > 1:
        return f"{target} takes samples that are joint over locations, and flutui's are not."
    return ""


def _row(nowcast: Nowcast, day: dt.date) -> int:
    dataset = nowcast.result.dataset
    return period_of(day, dataset.ends[0], dataset.frequency)


def _quantiles(request: HubRequest, nowcast: Nowcast) -> dict[int, dict[float, float]]:
    """By horizon. A period with its official figure is left out, unless the hub requires it."""
    required = request.task.columns.get("horizon", Allowed()).required
    estimates, truth = {e.row: e.quantiles for e in nowcast.periods}, nowcast.result.dataset.truth
    found = {}
    for horizon, end in request.periods.items():
        if (row := _row(nowcast, end)) in estimates:
            found[horizon] = estimates[row]
        elif str(horizon) in required and 0 <= row < len(truth):
            found[horizon] = dict.fromkeys((0.25, 0.75), truth[row])
    return found


def _paths_at(nowcast: Nowcast, day: dt.date) -> np.ndarray | None:
    """Each path's figure for a period. They all have the same one where it is final."""
    if not (season := nowcast.season):
        return None
    row, truth = _row(nowcast, day), nowcast.result.dataset.truth
    if 0 <= (column := row - _row(nowcast, season.ends[0].item())) < len(season.ends):
        return season.paths[:, column]
    is_known = 0 <= row < len(truth) and np.isfinite(truth[row])
    return np.full(len(season.paths), truth[row]) if is_known else None


def _quantile_outputs(
    task: Task, quantiles: dict[float, float], scale: float
) -> Iterator[tuple[str, str, float]]:
    """The quantiles, and the median if the hub insists on it or takes nothing else."""
    outputs, wanted = task.outputs, []
    if "quantile" in outputs:
        ids = sorted(outputs["quantile"].ids.required or outputs["quantile"].ids.all, key=float)
        wanted += [("quantile", each, float(each)) for each in ids]
    if "median" in outputs and (outputs["median"].is_required or not wanted):
        wanted.append(("median", "NA", 0.5))
    median, *values = _at_levels(quantiles, [0.5, *(level for _, _, level in wanted)])
    for (kind, name, _), value in zip(wanted, values, strict=True):
        yield kind, name, _written(task, outputs[kind], scale * value, scale * median)


def _samples(
    request: HubRequest, nowcast: Nowcast, horizons: list[int], scale: float, ids: Iterator[int]
) -> Iterator[_Value]:
    task, output = request.task, request.task.outputs["sample"]
    columns = [_paths_at(nowcast, request.periods[horizon]) for horizon in horizons]
    if not columns or any(each is None for each in columns):
        return
    paths = scale * np.array(columns).T[: output.samples]
    medians = np.median(paths, axis=0).tolist()
    for path in paths.tolist():
        name = str(next(ids))
        for horizon, value, median in zip(horizons, path, medians, strict=True):
            yield horizon, "sample", name, _written(task, output, value, median)


def _trend(request: HubRequest, nowcast: Nowcast, scale: float) -> Iterator[_Value]:
    """The chance of each category of change from the week before the round's date."""
    before = _paths_at(nowcast, request.round.day - dt.timedelta(7))
    people = nowcast.result.dataset.place.population or np.nan
    for horizon, end in request.periods.items():
        after = _paths_at(nowcast, end)
        if horizon not in _TREND_RATES or before is None or after is None:
            continue
        change = np.round(scale * after) - np.round(scale * before)
        size = np.digitize(np.abs(change) / people * 100_000, _TREND_RATES[horizon])
        steps = np.where(np.abs(change) < _STABLE_COUNT, 0, np.sign(change) * size).astype(int)
        weights = np.bincount(steps + TRENDS.index("stable"), minlength=len(TRENDS))
        for name, chance in zip(TRENDS, _chances(weights), strict=True):
            yield horizon, "pmf", name, chance


def _peak_week(task: Task, nowcast: Nowcast, season: Season) -> Iterator[_Value]:
    """A peak before or after the hub's weeks counts for the first or the last of them."""
    days, chances = task.peak_dates, season.peak_week
    listed = [_row(nowcast, day) for day in days]
    places = np.searchsorted(listed, [_row(nowcast, day) for day in chances]).clip(0, len(days) - 1)
    weights = np.bincount(places, list(chances.values()), minlength=len(days))
    for day, chance in zip(days, _chances(weights), strict=True):
        yield None, "pmf", str(day), chance


def _chances(weights: np.ndarray) -> list[float]:
    """They sum to 1 as they are written, which the hubs check."""
    parts = np.maximum(np.round(weights / weights.sum() * _PARTS), 1)
    parts[parts.argmax()] += _PARTS - parts.sum()
    return list((parts / _PARTS).tolist())


def _written(task: Task, output: Output, value: float, median: float) -> float:
    """A tail is cut off at the hub's limits. A median beyond them is left for `check` to refuse."""
    if output.least <= median <= (most := _most(task, output)):
        value = min(max(value, output.least), most)
    is_whole = (output.is_whole or task.unit == "count") and np.isfinite(value)
    return round(value) if is_whole else float(f"{value:.{_SIGNIFICANT}g}")


def _most(task: Task, output: Output) -> float:
    """Some hubs state no maximum for a share, though it has one."""
    return min(output.most, {"proportion": 1, "percent": 100}.get(task.unit, np.inf))


def _at_levels(quantiles: dict[float, float], levels: list[float]) -> list[float]:
    """Between and beyond our own levels, as if on normal probability paper."""
    far = _FURTHEST_LEVEL, 1 - _FURTHEST_LEVEL
    ours, wanted, edges = (ndtri(np.clip(each, *far)) for each in (list(quantiles), levels, far))
    values = np.array(list(quantiles.values()))
    slopes = (np.diff(values) / np.diff(ours))[[0, -1]]
    low, high = values[[0, -1]] + slopes * (edges - ours[[0, -1]])
    low = max(low, 0) if values[0] >= 0 else low
    found = np.interp(wanted, [edges[0], *ours, edges[1]], [low, *values, high])
    return list(map(float, found))


def check(requests: Sequence[tuple[HubRequest, list[Row]]]) -> None:
    """Raise if the hub's tasks.json would not accept these requests' rows as one file."""
    by_task: dict[Task, list[Row]] = {}
    for request, rows in requests:
        by_task.setdefault(request.task, []).extend(rows)
    round_column = requests[0][0].round.column
    problems = (each for task in by_task for each in _problems(task, by_task[task], round_column))
    if problem := next(problems, None):
        raise InputError(f"The hub would refuse the file, so none was written: {problem}.")


def _problems(task: Task, rows: list[Row], round_column: str) -> Iterator[str]:
    for name, choices in task.columns.items():
        written = {str(row.get(name)) for row in rows}
        if others := sorted(written - set(choices.all)):
            yield f"its {name} cannot be {listing(others)}"
        varies = name not in task.fixed and name != round_column
        if varies and (lacking := [each for each in choices.required if each not in written]):
            yield f"it requires {name} {listing(lacking)}"
    kinds = {row["output_type"] for row in rows}
    for name, output in task.outputs.items():
        if rows and output.is_required and name not in kinds:
            yield f"{quoted(task.target)} requires {quoted(name)} output, which flutui cannot write"
    for row in rows:
        output, value = task.outputs[str(row["output_type"])], float(row["value"])
        if not output.least <= value <= (most := _most(task, output)):
            yield (
                f"{quoted(task.target)} runs from {output.least:g} to {most:g} "
                f"({task.unit}), and {row['location']} has {value:g}. Check the truth's units"
            )
    keys = Counter(
        (r["location"], r.get("horizon"), r["output_type"], r["output_type_id"]) for r in rows
    )
    for (location, *_), times in keys.items():
        if times > 1:
            yield f"{quoted(task.target)} would have {times} sets of rows for location {location}"
    for horizon in task.columns.get("horizon", Allowed()).required:
        have = {row["location"] for row in rows if str(row.get("horizon")) == horizon}
        if lacking := sorted({str(row["location"]) for row in rows} - have):
            yield f"it requires horizon {horizon} for {listing(lacking)} too"
