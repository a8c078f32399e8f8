"""Choosing the sheet to read, and finding which way its dates run."""

from dataclasses import dataclass

import numpy as np

from core.data import headings as hints
from core.data.files.formats import Sheets
from core.data.notes import Notes, Unrelated, listing, quoted
from core.data.settings import ReadSettings
from core.data.tables.date_columns import date_candidates
from core.data.tables.folded import unfolded
from core.data.tables.layout import Layout, find_layout
from core.data.tables.rows import find_name
from core.data.tables.transposed import transposed
from core.support.errors import InputError
from core.support.settings import suggestion


@dataclass(frozen=True)
class Request:
    """What to read from a file, and the prefix of the options that would change it."""

    settings: ReadSettings
    prefix: str = "--"
    loose_where: tuple[str, ...] = ()
    """Conditions that hold only in a file that has their column."""


def choose_sheet(sheets: Sheets, request: Request, notes: Notes) -> Layout:
    """The sheet that was asked for, or the only one with dates and numbers."""
    names, wanted = list(sheets), request.settings.sheet
    if len(names) > 1 and wanted:
        position = find_name(wanted, names)
        partial = [name for name in names if hints.squeezed(wanted) in hints.squeezed(name)]
        if position is None and len(partial) != 1:
            raise InputError(
                f"it has no sheet {quoted(wanted)}.{suggestion(wanted, names)} "
                f"--sheet can choose among {listing(partial or names, 100)}."
            )
        names = partial if position is None else [names[position]]
    elif len(names) > 1:
        names = dated_sheets(sheets, request.settings)
        if len(names) > 1:
            raise InputError(
                f"{len(names)} of its sheets hold dated tables. "
                f"Choose one with {request.prefix}sheet NAME: {listing(names, 100)}."
            )
    if not names:
        raise Unrelated("none of its sheets has a column of dates, or of years and weeks.")
    if names[0]:
        notes.add("sheet", names[0])
    return find_layout(sheets[names[0]]())


def dated_sheets(sheets: Sheets, settings: ReadSettings) -> list[str]:
    names = []
    for name, grid in sheets.items():
        try:
            layout = by_date(find_layout(grid()), settings, Notes())
            found = date_candidates(layout)
            if not found or found[0].distinct() < 2 or not layout.columns("number"):
                continue
        except Unrelated:
            continue
        except InputError:
            pass  # It has dates, and choosing it will say what else it needs.
        names.append(name)
    return names


def by_date(layout: Layout, settings: ReadSettings, notes: Notes) -> Layout:
    """The table with its dates running down the rows, reshaped if need be."""
    sample = layout.keeping(np.arange(min(len(layout.rows), 1000)))
    found = date_candidates(sample)
    # One date in a column is its heading, over the empty cells of a period that is yet to come.
    dating = [each for each in found if np.count_nonzero(each.years) > 1]
    if len(dating) > 1 or (dating and not dating[0].are_years()):
        return layout
    if reshaped := unfolded(layout, settings, notes) or (not dating and transposed(layout, notes)):
        return reshaped
    if found:
        return layout
    raise Unrelated(_why_no_dates(layout))


def _why_no_dates(layout: Layout) -> str:
    head = layout.grid.texts(layout.grid.rows[:30], range(min(layout.grid.width, 2)))
    needed = "In Google Trends, download the chart 'Interest over time' (multiTimeline.csv)."
    if any(row[0] in ("TOP", "RISING") for row in head):
        return f"it is a Google Trends list of related queries or topics, with no dates. {needed}"
    if any(": (" in heading for heading in layout.headings) and len(layout.rows):
        return f"it is a Google Trends export by region, with no dates. {needed}"
    if not len(layout.rows) and layout.grid.width > 1:
        return "it has a header but no rows of data. Export it again."
    return (
        "no column holds dates such as 2024-01-31, 31/01/2024, 2024-W05 or 2024-01, or years "
        "and weeks. Give a table with a date in each row."
    )
