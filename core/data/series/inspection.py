"""How files were read, for a user to check."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from core.data.notes import Notes, listing
from core.data.series.join import joined, with_notes
from core.data.series.reader import dataset_from, read_both
from core.data.settings import DataSettings
from core.data.table import Reading, Table
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor


def inspect(settings: DataSettings, monitor: Monitor = SILENT) -> Table:
    """The queries or the truth as read. Given both, the truth and then the queries, joined."""
    if not (settings.queries or settings.truth):
        raise InputError("Name query files to inspect, or a truth file with --truth FILE.")
    queries, truth = read_both(settings, monitor)
    queries = queries and with_notes(queries, _idle_series(queries))
    readings = dataset_from(queries, truth, settings, monitor).readings if settings.signal else ()
    if queries and truth:
        both = joined(queries, truth, np.float64)
        values = np.column_stack([both.truth, both.values[:, :]])
        table = Table(both.ends, both.frequency, truth.names + both.names, values, both.readings)
    else:
        (table,) = filter(None, (queries, truth))
    return replace(table, readings=readings or table.readings)


def grouped_facts(readings: Sequence[Reading]) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Titled lists of facts. What several files of one role have in common is said once."""
    for role, group in groupby(readings, lambda reading: reading.role):
        first, *others = files = list(group)
        common = [fact for fact in first.facts if all(fact in each.facts for each in others)]
        if common:
            yield f"{f'Each of {len(files)} files' if others else first.file} ({role})", common
        alike = defaultdict(list)
        for each in files:
            own = tuple(fact for fact in each.facts if fact not in common)
            alike[own].append(Path(each.file).name)
        yield from ((listing(names, 3), list(own)) for own, names in alike.items() if own)
        if files[-1].overall:
            yield f"The {len(files)} files together ({role})", list(files[-1].overall)


def summaries(table: Table) -> list[dict[str, object]]:
    """Each series' span, gaps and range."""
    known = ~np.isnan(table.values)
    counts, zeros = known.sum(axis=0), (table.values == 0).sum(axis=0)
    firsts, lasts = table.ends[known.argmax(axis=0)], table.ends[::-1][known[::-1].argmax(axis=0)]
    lowest, highest = np.fmin.reduce(table.values), np.fmax.reduce(table.values)
    return [
        {
            "name": name,
            "first": str(firsts[column]) if counts[column] else None,
            "last": str(lasts[column]) if counts[column] else None,
            "missing": len(known) - int(counts[column]),
            "zeros": int(zeros[column]),
            "min": float(lowest[column]),
            "max": float(highest[column]),
        }
        for column, name in enumerate(table.names)
    ]


def _idle_series(table: Table) -> Notes:
    """These stay in the table: to drop them would let later values decide about earlier fits."""
    notes, groups = Notes(), defaultdict(list)
    lowest, highest = np.fmin.reduce(table.values), np.fmax.reduce(table.values)
    for column in np.flatnonzero(highest > lowest):
        groups[hash(table.values[:, column].tobytes())].append(column)
    for label, columns in (
        ("empty", np.flatnonzero(np.isnan(highest)).tolist()),
        ("constant", np.flatnonzero(highest == lowest).tolist()),
        ("duplicate", [column for group in groups.values() for column in group[1:]]),
    ):
        if columns:
            names = listing((table.names[column] for column in columns), 5)
            notes.add(label, f"{len(columns):,} of the series, kept: {names}")
    return notes
