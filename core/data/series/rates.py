"""A frame as official figures: one truth, or a panel with a series for each area."""

import numpy as np

from core.data import headings as hints
from core.data.notes import Notes, listing, quoted, typed
from core.data.series.labels import (
    area_key,
    correlate_target,
    key_labels,
    refuse_several,
    spread,
    with_columns,
)
from core.data.series.revisions import revised_truth
from core.data.table import Table
from core.data.tables.frame import Frame
from core.data.tables.rows import MOST_LISTED, find_name
from core.support.errors import InputError
from core.support.settings import suggestion

_SENTINELS = (-99, -999, -9999)


def truth_table(column: str | None, frame: Frame, notes: Notes) -> Table:
    refuse_several(frame, key_labels(frame), "--where")
    return revised_truth(_one_column(frame, column, "--truth-column", notes), notes)


def panel_table(column: str | None, frame: Frame, notes: Notes) -> Table:
    keys = key_labels(frame)
    if (area := area_key(keys)) is None:
        values = spread(frame, None, False, notes)
        return Table(frame.ends, frame.frequency, tuple(frame.names), values)
    key = keys.pop(area)
    refuse_several(frame, keys, "--where")
    frame = _one_column(frame, column, "--column", notes)
    notes.add("layout", f"long: {quoted(area)} names the areas")
    return Table(frame.ends, frame.frequency, tuple(key.texts), spread(frame, key, False, notes))


def filled_columns(frame: Frame) -> list[str]:
    filled = ~np.isnan(frame.values).all(axis=0)
    return [name for name, has_values in zip(frame.names, filled, strict=True) if has_values]


def chosen_column(frame: Frame, wanted: str | None, option: str, notes: Notes) -> str:
    """The heading of the `wanted` column, or else of the one that is plainly the series."""
    # A column for each of many regions is chosen without a look at all the others.
    is_exact = frame.names.count(wanted or "") == 1
    if wanted and is_exact and not np.isnan(frame.values[:, frame.names.index(wanted)]).all():
        return wanted
    filled = filled_columns(frame)
    if not filled:
        raise InputError("all its values are missing. Choose other rows or another file.")
    position = find_name(wanted or _evident_column(frame, filled, option, notes), frame.names)
    if position is None or frame.names[position] not in filled:
        problem = "it has no column of numbers" if position is None else "there are no values in"
        raise InputError(
            f"{problem} {quoted(wanted or '')}.{suggestion(wanted or '', filled[:500])} "
            f"{option} can choose among {listing(filled, MOST_LISTED)}."
        )
    if frame.names.count(frame.names[position]) > 1:
        raise InputError(f"several columns are named {quoted(frame.names[position])}. Rename one.")
    return frame.names[position]


def _one_column(frame: Frame, wanted: str | None, option: str, notes: Notes) -> Frame:
    chosen = with_columns(frame, [frame.names.index(chosen_column(frame, wanted, option, notes))])
    notes.add("column", chosen.names[0])
    values = chosen.values[:, 0]
    if (values < 0).any() and np.isin(values[values < 0], _SENTINELS).all():
        notes.add("values", f"{np.nanmin(values):g} read as missing")
        values[values < 0] = np.nan
    for name, seen in zip(frame.names[:50], frame.values.T, strict=False):
        if hints.DENOMINATOR(name) and (unseen := (seen == 0) & (values == 0)).any():
            notes.add("values", f"{unseen.sum():,} zeros read as missing, as {name} is 0 too")
            values[unseen] = np.nan
    return chosen


def _evident_column(frame: Frame, filled: list[str], option: str, notes: Notes) -> str:
    """The only column that varies and is no flag, or the one rate among bounds and counts."""
    highest, lowest = np.fmax.reduce(frame.values), np.fmin.reduce(frame.values)
    is_flag = ((frame.values == 0) | (frame.values == 1) | np.isnan(frame.values)).all(axis=0)
    fitting = [frame.names[p] for p in np.flatnonzero((highest > lowest) & ~is_flag)] or filled
    if len(fitting) == 1:
        return fitting[0]
    central = [name for name in fitting if not hints.REFERENCE(name)]
    choices = [list(filter(hint, central)) for hint in hints.HEADLINE_RATES]
    main = [name for name in central if hints.RATE(name) or not hints.SUPPORTING(name)]
    if (target := correlate_target(frame)) is not None:
        choices.insert(0, [frame.names[target]])
    for names in (central, *choices, main if all(map(hints.RATE, main)) else []):
        if len(names) == 1:
            notes.add("assumed", f"{quoted(names[0])} is the series wanted (see {option}).")
            return names[0]
    example = typed(option, max(central or fitting, key=hints.merit))
    raise InputError(
        f"{len(fitting):,} of its columns could be the series. Choose one, as in "
        f"{example}: {listing(fitting, MOST_LISTED)}."
    )
