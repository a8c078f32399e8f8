"""From a frame's rows to series: telling rows apart by their labels, and merging repeats."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from core.data import headings as hints
from core.data.dates.months import has_letters
from core.data.files.grid import Labels, distinct_rows
from core.data.limits import check_cells
from core.data.notes import Notes, counted, listing, typed
from core.data.tables.frame import Frame
from core.data.tables.rows import MOST_LISTED
from core.support.errors import InputError


def key_labels(frame: Frame) -> dict[str, Labels]:
    """The fewest label columns that tell apart the rows of one period."""
    is_varied = any(len(labels.texts) > 1 for labels in frame.labels.values())
    if not is_varied or np.bincount(frame.periods).max() == 1:
        return {}
    keys = {name: labels.merged(str) for name, labels in frame.labels.items()}
    keys = {name: labels for name, labels in keys.items() if len(labels.texts) > 1}
    # Remarks go first, and codes before the names that say the same.
    order = sorted(
        keys,
        key=lambda name: (
            hints.TERM(name) or hints.AREA(name),
            has_letters(keys[name].texts[0]),
            -len(keys[name].texts),
            name.lower().endswith("name"),
            sum(map(len, keys[name].texts)),
        ),
    )
    needed = distinct_rows(frame.periods, keys.values())
    for name in order:
        rest = {other: labels for other, labels in keys.items() if other != name}
        loose = keys[name].merged(hints.folded)
        if distinct_rows(frame.periods, rest.values()) == needed:
            keys = rest
        elif len(loose.texts) < len(keys[name].texts):
            merged = keys | {name: loose}
            # Two spellings are one label, unless a report gives both for one period.
            reports = np.unique(frame.report_order, return_inverse=True)[1]
            cells = reports * len(frame.ends) + frame.periods
            if distinct_rows(cells, merged.values()) == distinct_rows(cells, keys.values()):
                keys, needed = merged, distinct_rows(frame.periods, merged.values())
    return keys


def area_key(keys: dict[str, Labels]) -> str | None:
    """The label that names areas, going by its heading, or else the one with the most values."""
    return max(keys, key=lambda name: (hints.AREA(name), len(keys[name].texts)), default=None)


def refuse_several(frame: Frame, keys: dict[str, Labels], option: str) -> None:
    """Ask for a choice if any labels remain that tell series apart, with a row as the example."""
    if not keys:
        return
    merits = sum(labels.each(hints.merit, int) for labels in keys.values())
    row = int(np.argmax(2 * merits + np.isfinite(frame.values).any(axis=1)))
    chosen = (f"{name}={labels.texts[labels.codes[row]]}" for name, labels in keys.items())
    example = " ".join(typed(option, condition) for condition in chosen)
    lines = [
        f"\n  {name}: {listing(sorted(each.texts), MOST_LISTED)}" for name, each in keys.items()
    ]
    raise InputError(f"it holds several series. Choose one, as in {example}" + "".join(lines))


def with_columns(frame: Frame, positions: list[int]) -> Frame:
    names = [frame.names[position] for position in positions]
    return replace(frame, names=names, values=frame.values[:, positions])


def with_rows(frame: Frame, rows: np.ndarray) -> Frame:
    """The frame that a file of only these rows would give."""

    def narrowed(labels: Labels) -> Labels:
        used, codes = np.unique(labels.codes[rows], return_inverse=True)
        return Labels([labels.texts[code] for code in used.tolist()], codes)

    periods = frame.periods[rows]
    return replace(
        frame,
        ends=frame.ends[periods.min() : periods.max() + 1],
        periods=periods - periods.min(),
        values=frame.values[rows],
        faults={name: each.among(rows) for name, each in frame.faults.items()},
        labels={name: narrowed(labels) for name, labels in frame.labels.items()},
        issued=frame.issued and frame.issued.among(rows),
    )


def row_groups(keys: np.ndarray) -> list[np.ndarray]:
    """The rows that have each distinct key, lowest key first."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(keys[order[1:]] != keys[order[:-1]]) + 1)


def split_by(frame: Frame, labels: Labels) -> Iterator[tuple[str, Frame]]:
    """A frame for each text of a label column."""
    for rows in row_groups(labels.codes):
        yield labels.texts[labels.codes[rows[0]]], with_rows(frame, rows)


def spread(frame: Frame, key: Labels | None, average: bool, notes: Notes) -> np.ndarray:
    """Pivot to (periods, series), with a series for each label and column, columns fastest.

    Rows that repeat a period are averaged if `average`. If not, the latest report stands.
    """
    frame.check()
    count, width = len(key.texts) if key else 1, len(frame.names)
    slots, values = frame.periods * count + (key.codes if key else 0), frame.values
    check_cells(len(frame.ends), count * width, values.size)
    size = len(frame.ends) * count
    if not np.array_equal(slots, np.arange(size)):
        if np.bincount(slots).max() > 1:
            slots, values = _without_repeats(frame, slots, count, average, notes)
        placed = np.full((size, width), np.nan)
        placed[slots] = values
        values = placed
    return values.reshape(len(frame.ends), count * width)


def _without_repeats(
    frame: Frame, slots: np.ndarray, count: int, average: bool, notes: Notes
) -> tuple[np.ndarray, np.ndarray]:
    issued = np.zeros(len(slots)) if average else frame.report_order
    order = np.lexsort((issued, slots))
    slots, values, issued = slots[order], frame.values[order], issued[order]
    starts = np.flatnonzero(np.diff(slots, prepend=-1))
    sizes = np.diff(starts, append=len(slots))
    repeated = counted(len(np.unique(slots[starts[sizes > 1]] // count)), "date")
    if average:
        known = ~np.isnan(values)
        sums = np.add.reduceat(np.where(known, values, 0), starts)
        note = notes.add if frame.issued else notes.warn
        note("repeats", f"{repeated} came up to {sizes.max()} times: the values were averaged.")
        with np.errstate(invalid="ignore"):
            return slots[starts], sums / np.add.reduceat(known, starts, dtype=np.int64)
    values[issued < np.repeat(issued[starts + sizes - 1], sizes)] = np.nan
    highest, lowest = np.fmax.reduceat(values, starts), np.fmin.reduceat(values, starts)
    for group, column in np.argwhere(highest > lowest)[:1]:
        raise InputError(
            f"the period ending {frame.ends[slots[starts[group]] // count]} has several values "
            f"({lowest[group, column]:g} and {highest[group, column]:g}). "
            "Remove the repeated rows, choose among them with --where COLUMN=VALUE, or add them "
            "up with --figures increments. If each row is one case, use --figures cases."
        )
    kept = "the latest report stands" if frame.issued else "the values agree"
    notes.add("repeats", f"{repeated} came more than once: {kept}")
    return slots[starts], highest


def correlate_target(frame: Frame) -> int | None:
    """The column next to the dates, where Google Correlate puts the series that it was given.

    Without the preamble it shows as the one column of z-scores that stops early.
    """
    target = len(frame.names) - 1 if frame.dates_last else 0
    if "google correlate" in frame.preamble.lower():
        return target
    blank = np.flatnonzero(np.isnan(frame.values[frame.periods.argmax()])).tolist()
    standardised = len(frame.names) > 2 and (frame.values < 0).any(axis=0).all()
    return target if blank == [target] and standardised else None
