"""Which rows under a header are data: `--where`, and totals, footnotes and broken rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from core.data import headings as hints
from core.data.notes import Misfit, Notes, Unrelated, counted, listing, quoted, typed
from core.data.settings import ReadSettings, column_of
from core.data.tables.calendars import Dates
from core.data.tables.layout import Layout, kind_of
from core.support.errors import InputError
from core.support.settings import suggestion

MOST_LISTED = 60
_MOST_UNDATED = 5000


@dataclass(frozen=True)
class Request:
    """What to read from a file, and the prefix of the options that would change it."""

    settings: ReadSettings
    prefix: str = "--"
    loose_where: tuple[str, ...] = ()
    """Conditions that hold only in a file that has their column."""
    is_sparse: bool = False
    """Whether dates that are a few days apart are days with gaps, and no error."""

    def conditions(self, headings: list[str]) -> list[str]:
        loose = (c for c in self.loose_where if find_name(column_of(c), headings) is not None)
        return [*self.settings.where, *loose]

    def option(self, name: str) -> str:
        """Signals have their own `--where`, and share the truth's other options."""
        return f"--{name}" if self.prefix == "--signal-" and name != "where" else self.prefix + name


def find_name(name: str, names: Sequence[str]) -> int | None:
    """The position of a name as it was typed, or else ignoring case, and then punctuation."""
    for key in (str, hints.folded, hints.squeezed):
        wanted = key(name)
        found = [position for position, each in enumerate(names) if wanted and key(each) == wanted]
        if found and (len(found) == 1 or key is not hints.squeezed):
            return found[0]
    return None


def matching_rows(layout: Layout, conditions: Sequence[str], option: str, notes: Notes) -> Layout:
    """Conditions on one column are alternatives, and those on different columns must all hold.

    COLUMN!=VALUE leaves rows out.
    """
    wanted: dict[tuple[int, bool], list[str]] = {}
    for condition in conditions:
        name, (left, _, value) = column_of(condition), map(str.strip, condition.partition("="))
        column = find_name(name, layout.headings)
        if column is None:
            known = list(filter(None, layout.headings))
            raise InputError(
                f"it has no column {quoted(name)} for {option}.{suggestion(name, known[:500])} "
                f"Its columns are {listing(known, 25)}."
            )
        wanted.setdefault((column, left.endswith("!")), []).append(value)
        notes.add("where", condition)
    for (column, is_negated), values in wanted.items():
        labels, heading = layout.labels(column), layout.headings[column]
        present = set(map(hints.folded, labels.texts))
        for value in values:
            if hints.folded(value) not in present:
                known = sorted(set(labels.texts) - {""})
                raise Unrelated(
                    f"no row has {heading} = {quoted(value)}.{suggestion(value, known[:500])} "
                    f"{option} can choose among {listing(known, MOST_LISTED)}."
                )
        chosen = set(map(hints.folded, values))
        is_chosen = np.array([hints.folded(text) in chosen for text in labels.texts], bool)
        layout = layout.keeping(is_chosen[labels.codes] != is_negated)
    return layout.judged_anew() if wanted else layout


def where_advice(layout: Layout, option: str, unwanted: np.ndarray | None = None) -> str:
    """Suggest a `--where` that drops just the `unwanted` rows, or else splits mixed tables."""
    choices = []
    for column in layout.columns("word")[::-1]:
        labels, heading = layout.labels(column), layout.headings[column]
        sizes, count = np.bincount(labels.codes), len(labels.texts)
        common = np.argsort(-sizes, kind="stable")[: MOST_LISTED if unwanted is None else 1]
        usual = max(common, key=lambda code: hints.merit(labels.texts[code]))
        fits = unwanted is None or np.array_equal(labels.codes != usual, unwanted)
        if heading and fits and 1 < count <= min(MOST_LISTED, len(layout.rows) / 2):
            choices.append((hints.AREA(heading), count, f"{heading}={labels.texts[usual]}"))
    return typed(option, min(choices, key=lambda choice: choice[:2])[2]) if choices else ""


def data_rows(layout: Layout, dates: Dates, option: str, notes: Notes) -> np.ndarray:
    """Whether each row is data. A row of figures with no readable date is an error."""
    keep = ~np.isnat(dates.days)
    lost = dates.spanning if dates.lost is None else dates.spanning | dates.lost
    undated = np.flatnonzero(~keep & ~lost)
    if len(longer := layout.rows[dates.spanning]):
        advice = where_advice(layout, option, dates.spanning)
        notes.warn(
            "dropped",
            f"Left out {counted(len(longer), 'row')} for another length of time than the rest, "
            f"first row {longer[0] + 1}{f' (see {advice})' if advice else ''}.",
        )
    last = len(keep) - 1 - int(keep[::-1].argmax()) if keep.any() else -1
    edges, skipped = list(layout.kinds), []
    has_ended = False
    header = [hints.folded(layout.headings[column]) for column in edges]
    if len(undated) > _MOST_UNDATED:
        raise Misfit(f"{len(undated):,} of its rows have no readable date.", "Remove them.")
    for row, texts in zip(undated, layout.grid.texts(layout.rows[undated], edges), strict=True):
        cells = dict(zip(edges, texts, strict=True))
        written = " ".join(cells[column] for column in dates.columns).strip()
        values = [kind_of(cells[c]) for c in layout.columns("number") if c not in dates.columns]
        if not any(texts) or list(map(hints.folded, texts)) == header:
            continue
        is_heading = hints.TIME(written) and "word" in values and len(written) < 25
        if is_heading and keep[:row].any() and row < last:
            notes.warn("dropped", f"Only the table above row {layout.rows[row] + 1} was read.")
            keep[row:] = False
            break
        is_year = re.fullmatch(r"\D{2,10} \d{4}", written) and dates.frequency == "weekly"
        # A data cube, such as THL's, names the total of a dimension after the dimension itself.
        is_whole = bool(written) and written == layout.headings[dates.columns[0]]
        is_summary = is_year or is_whole or any(hints.SUMMARY(text) for text in texts if text)
        # Below a note or a title at the table's foot, other tables may follow.
        is_below = bool(row > last >= 0)
        has_ended = has_ended or (is_below and "number" not in values)
        is_footer = has_ended or (is_below and not any(map(str.isdigit, written)))
        if "number" in values and not is_summary and not is_footer:
            raise Misfit(
                f"row {layout.rows[row] + 1} has values, but "
                f"{quoted(written) + ' is not a date' if written else 'no date'}.",
                "Correct it.",
            )
        skipped.append(f"{layout.rows[row] + 1} ({next(filter(None, texts))[:30]})")
    if skipped:
        notes.add("dropped", f"{counted(len(skipped), 'row')} with no date: {listing(skipped, 3)}")
    return keep & ~_unfinished(layout, notes)


def check_widths(layout: Layout, notes: Notes) -> None:
    """In text, a row with more cells than the header has a stray separator."""
    grid = layout.grid
    if not grid.separator:
        return
    widths = grid.widths[layout.rows]
    expected = int(np.median(widths) if layout.header_row is None else len(layout.headings))
    if layout.header_row is not None and not layout.headings[-1]:
        expected = min(expected, int(grid.widths[layout.header_row]))
    spilled = np.flatnonzero(widths > expected)
    extra = grid.cells(layout.rows[spilled], np.arange(expected, grid.width))
    for cell in pc.indices_nonzero(pc.match_substring_regex(extra, r"^\s*-?\d"))[:1].to_pylist():
        row = spilled[cell // (grid.width - expected)]
        raise InputError(
            f"row {layout.rows[row] + 1} has {widths[row]} cells, where {expected} are expected. "
            f"Put quotes around any value that holds {grid.separator!r}."
        )
    # Rows may leave out a remark, and all of them a title that stands beside the headings.
    reached = enumerate(layout.headings[: widths.max()])
    named = max(
        (c + 1 for c, text in reached if text and layout.kinds.get(c, "number") == "number"),
        default=0,
    )
    if len(short := layout.rows[widths < named]):
        notes.warn(
            "values",
            f"{counted(len(short), 'row')} stopped short, first row {short[0] + 1}: "
            "the last columns were read as missing.",
        )


def _unfinished(layout: Layout, notes: Notes) -> np.ndarray:
    marked = np.zeros(len(layout.rows), bool)
    for column in layout.kinds:
        if hints.UNFINISHED(layout.headings[column]):
            marked |= layout.labels(column).each(lambda text: text.lower() in ("true", "1"), bool)
    if marked.any():
        notes.add("dropped", f"{counted(int(marked.sum()), 'row')} marked as unfinished")
    return marked
