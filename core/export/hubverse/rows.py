"""A request filled in with estimates, and the check that the hub would accept the rows."""

from collections import Counter
from collections.abc import Iterator, Mapping
from statistics import NormalDist

import numpy as np

from core.data.notes import listing, quoted
from core.export.hubverse.request import Request, period_of
from core.export.hubverse.tasks import Choices
from core.nowcast import Nowcast
from core.support.errors import InputError

Row = dict[str, str | int | float]
_OUTPUT_COLUMNS = "output_type", "output_type_id", "value"
_FURTHEST_LEVEL = 1e-4
_SIGNIFICANT = 6


def header(request: Request) -> tuple[str, ...]:
    return *request.round.columns, *_OUTPUT_COLUMNS


def filled(request: Request, found: Mapping[str, Nowcast]) -> Iterator[Row]:
    required = request.task.columns.get("horizon", Choices()).required
    for region, location in request.locations.items():
        if region not in found:
            continue
        dataset = found[region].result.dataset
        estimates = {each.row: each.quantiles for each in found[region].periods}
        for horizon, end in request.periods.items():
            row = period_of(end, dataset.ends[0], dataset.frequency)
            quantiles = estimates.get(row)
            if not quantiles and str(horizon) in required and 0 <= row < len(dataset.truth):
                quantiles = dict.fromkeys((0.25, 0.75), dataset.truth[row])
            task: Row = {"horizon": horizon, "target_end_date": str(end), "location": location}
            for output in _outputs(request, quantiles) if quantiles else ():
                yield task | request.constants | dict(zip(_OUTPUT_COLUMNS, output, strict=True))


def _outputs(request: Request, quantiles: dict[float, float]) -> Iterator[tuple[str, str, float]]:
    """The quantiles, and the median if the hub insists on it."""
    outputs = request.task.outputs
    ids = outputs["quantile"].ids
    wanted = [
        ("quantile", each, float(each)) for each in sorted(ids.required or ids.all, key=float)
    ]
    if "median" in outputs and outputs["median"].is_required:
        wanted.append(("median", "NA", 0.5))
    values = _at_levels(quantiles, [level for _, _, level in wanted])
    median = _at_levels(quantiles, [0.5])[0]
    for (kind, name, _), value in zip(wanted, values, strict=True):
        least, most = outputs[kind].least, outputs[kind].most
        # A tail may be cut off. A median beyond the limits is in other units, and is refused.
        if least <= median <= most:
            value = min(max(value, least), most)
        is_whole = request.is_whole and np.isfinite(value)
        yield kind, name, round(value) if is_whole else float(f"{value:.{_SIGNIFICANT}g}")


def _at_levels(quantiles: dict[float, float], levels: list[float]) -> list[float]:
    """Between and beyond our own levels, as if on normal probability paper."""
    far = [_FURTHEST_LEVEL, 1 - _FURTHEST_LEVEL]
    ours, wanted, edges = (
        np.array([NormalDist().inv_cdf(level) for level in np.clip(each, far[0], far[1])])
        for each in (list(quantiles), levels, far)
    )
    values = np.array(list(quantiles.values()))
    slopes = (np.diff(values) / np.diff(ours))[[0, -1]]
    low, high = values[[0, -1]] + slopes * (edges - ours[[0, -1]])
    low = max(low, 0) if values[0] >= 0 else low
    found = np.interp(wanted, [edges[0], *ours, edges[1]], [low, *values, high])
    return list(map(float, found))


def check(request: Request, rows: list[Row]) -> None:
    """Raise if the hub's tasks.json would not accept these rows."""
    if problem := next(_problems(request, rows), None):
        raise InputError(f"The hub would refuse the file, so none was written: {problem}.")


def _problems(request: Request, rows: list[Row]) -> Iterator[str]:
    task = request.task
    for name, choices in task.columns.items():
        written = {str(row.get(name)) for row in rows}
        if others := sorted(written - set(choices.all)):
            yield f"its {name} cannot be {listing(others)}"
        varies = name not in task.fixed and name != request.round.column
        if varies and (lacking := [each for each in choices.required if each not in written]):
            yield f"it requires {name} {listing(lacking)}"
    kinds = {row["output_type"] for row in rows}
    for name, output in task.outputs.items():
        if rows and output.is_required and name not in kinds:
            yield f"it requires {quoted(name)} output, and flutui writes quantiles and medians"
    for row in rows:
        output, value = task.outputs[str(row["output_type"])], float(row["value"])
        if not output.least <= value <= output.most:
            yield (
                f"{quoted(task.target)} runs from {output.least:g} to {output.most:g} "
                f"({task.units}), and {row['location']} has {value:g}. Check the truth's units"
            )
    keys = Counter((r["location"], r["horizon"], r["output_type_id"]) for r in rows)
    for (location, _, _), count in keys.items():
        if count > 1:
            yield f"location {location} would have {count} sets of rows"
    for horizon in task.columns.get("horizon", Choices()).required:
        have = {row["location"] for row in rows if str(row["horizon"]) == horizon}
        if lacking := sorted({str(row["location"]) for row in rows} - have):
            yield f"it requires horizon {horizon} for {listing(lacking)} too"
