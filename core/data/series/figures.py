"""What a file's numbers are, and making plain figures of those that are something else.

They may be running totals, what each report adds, or absent where they are zero; a line list has
none. Each is detected where the file shows it. Where it could be either, the user is asked.
"""

import calendar
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from core.data import headings as hints
from core.data.dates.periods import period_ends, period_numbers, weekdays
from core.data.files.grid import combined
from core.data.limits import check_cells
from core.data.notes import NOTE, Notes, counted, listing
from core.data.reports import Reports
from core.data.series.downloads import named_day
from core.data.series.folders import File
from core.data.series.join import with_notes
from core.data.series.labels import key_labels, with_columns, with_rows
from core.data.series.places import start_weeks_on_monday
from core.data.series.rates import chosen_column
from core.data.series.sources import Source, read_sources
from core.data.settings import DataSettings
from core.data.table import DAY, PERIOD_NAMES, PERIODS_PER_YEAR, Table
from core.data.tables.calendars import assumed_weeks
from core.data.tables.frame import Frame, Issued, day_readings, read_frame
from core.data.tables.layout import Layout
from core.data.tables.line_lists import counted_cases, line_list_evidence, matching_cases
from core.data.tables.rows import Request, find_name
from core.support.errors import InputError
from core.support.progress import Monitor

_ADDED, _REVISED = 0.5, 0.8
"""A period's last report over its largest averages under the first of these for increments, and
over the second for revised totals."""
_OFTEN_HALVED = 0.15
"""Increments of rare counts are mostly 1 and cannot dwindle, but revisions seldom halve a count."""
_FEWEST_REPORTED = 8
_ABSENT_SHARE, _FEWEST_GAPS, _SMALL_COUNT = 0.1, 3, 5
"""Absent periods may be zeros if there are this many, and counts this small lie next to them."""
_SUSPECT_COUNT_MOVES, _SUSPECT_MOVES, _CERTAIN_MOVES = 5, 15, 30
"""How often counts, or rates, must change with hardly a fall to be asked about as running totals.

No outbreak rises the last number of times in a row, so such counts are totals without asking.
"""
_FALLING_SHARE = 0.1
"""A running total may be corrected in this share of its changes, and start again in as many."""
_CORRECTED_SHARE = 0.05
"""Corrections take back at most this share of what a short running total has gained."""
_SUNDAYS_START = assumed_weeks(calendar.SUNDAY, "start", "--week-dates")
_EARLY_SHARE = 0.2
"""Sundays end their weeks if this share of the reports would otherwise precede their week's end."""
_DELAY = re.compile(r"(\D*?)([>≥]?)(\d{1,3})\+? ?(\D*)")


@dataclass(frozen=True)
class FigureKind:
    """What the user has said about a file's numbers, with which it is read as plain figures."""

    figures: str | None = None
    absent: str | None = None
    column: str | None = None
    by_region: bool = False
    may_ask: bool = True
    """False for a file that the options do not apply to. In doubt, its numbers stand."""

    @classmethod
    def of(cls, settings: DataSettings, by_region: bool = False) -> Self:
        return cls(settings.figures, settings.absent, settings.truth_column, by_region)

    def sources(
        self, files: Sequence[File], request: Request, notes: Notes, monitor: Monitor
    ) -> list[Source]:
        """Read the files with increments summed. Running totals wait until the files are merged."""
        request = replace(request, is_sparse=request.is_sparse or self.absent is not None)
        sources = _dated_by_reports(list(read_sources(files, request, notes, monitor, self.frame)))
        for source in sources if self.may_ask else ():
            _check_sundays(source, self.column)
        return sources

    def frame(self, layout: Layout, request: Request, notes: Notes, monitor: Monitor) -> Frame:
        evidence = "none" if self.figures else line_list_evidence(layout)
        if evidence == "likely":  # The rows that were chosen may be one series after all.
            evidence = line_list_evidence(matching_cases(layout, request, Notes()))
        if evidence == "likely" and self.may_ask:
            raise InputError(
                "it looks like a line list, with a row for each case. Count its rows with "
                "--figures cases, or read its numbers with --figures plain."
            )
        if self.figures == "cases" or evidence == "certain":
            frame = counted_cases(layout, request, self.column, self.by_region, notes)
            if self.by_region and self.may_ask and not frame.labels:
                raise InputError("no column is plainly its cases' region. Head that one 'region'.")
            frame = _summed(replace(_by_report_week(frame), names=[self.column or "cases"]), [0])
            return frame if self.absent == "missing" else _with_zeros(frame, [0], Notes())
        frame = _by_report_week(read_frame(layout, request, notes, monitor))
        if self.figures != "plain":
            frame = _by_report(frame, self.column, notes)
        columns = self._columns(frame)
        if self._are_increments(frame, columns):
            notes.add(NOTE, "Each row adds to the earlier reports of its period (see --figures).")
            frame = _summed(frame, columns)
        if self.absent is None and self.may_ask and (share := _doubtful_gaps(frame, columns)):
            raise InputError(
                f"its counts are never 0, and {share:.0%} of its {PERIOD_NAMES[frame.frequency]}s "
                "have no row. Say what those are, with --absent zero or --absent missing."
            )
        return _with_zeros(frame, columns, notes) if self.absent == "zero" else frame

    def new_figures(self, tables: list[Table], names: list[str]) -> list[Table]:
        """Take the differences of one file's series if they are running totals."""
        if self.figures == "cumulative" or (not self.figures and self._are_totals(tables, names)):
            return list(map(_differenced, tables))
        return tables

    def _columns(self, frame: Frame) -> list[int]:
        """The column of the figures or, if none is plain, all that may be a region's figures."""
        try:
            return [frame.names.index(chosen_column(frame, self.column, "", Notes()))]
        except InputError:
            return [c for c, name in enumerate(frame.names) if not hints.REFERENCE(name)]

    def _are_increments(self, frame: Frame, columns: list[int]) -> bool:
        """A revised count stays near its largest report, whereas late additions dwindle."""
        if self.figures == "increments" and np.bincount(frame.periods).max() == 1:
            raise InputError(
                "--figures increments needs several rows for a period, or a column for each delay."
            )
        if self.figures or frame.report_days is None or not _are_counts(frame.values[:, columns]):
            return self.figures == "increments"
        order, starts = _in_report_order(frame)
        values, stops = frame.values[order][:, columns], np.append(starts[1:], len(order))
        largest, last = np.fmax.reduceat(values, starts), values[stops - 1]
        days = frame.report_days[order]
        telling = (days[starts] < days[stops - 1])[:, None] & (largest > 0) & (last == last)
        if telling.sum() < _FEWEST_REPORTED:
            return False
        shares = last[telling] / largest[telling]
        if shares.mean() < _ADDED:
            return True
        if self.may_ask and (shares.mean() < _REVISED or np.mean(shares <= 0.5) >= _OFTEN_HALVED):
            raise InputError(
                "later reports often give a period a lower count. If each adds new cases to the "
                "earlier ones, use --figures increments; if it replaces them, --figures plain."
            )
        return False

    def _are_totals(self, tables: list[Table], names: list[str]) -> bool:
        """Running totals hardly ever fall, though their steps vary as new cases do."""
        is_named = any(map(hints.CUMULATIVE, names))
        if not is_named and (any(map(hints.NEW, names)) or tables[0].frequency == "yearly"):
            return False
        series = [each.values[~np.isnan(each.values)] for each in tables]
        steps = np.concatenate([np.diff(each) for each in series])
        before = np.concatenate([each[:-1] for each in series])
        moves, is_restart = np.count_nonzero(steps), steps < -before / 2
        restarts, corrections = is_restart.sum(), steps[(steps < 0) & ~is_restart]
        if is_named:
            return bool(len(corrections) + restarts <= moves / 4)
        longest = max(np.count_nonzero(np.diff(each)) for each in series)
        if (
            longest < (_SUSPECT_COUNT_MOVES if _are_counts(steps) else _SUSPECT_MOVES)
            or max(len(corrections), restarts) > _FALLING_SHARE * moves
            or (before < 0).any()
            or all(map(_is_straight, series))
        ):
            return False
        # The longer a series is, the more falls it may have and still be no outbreak's rise.
        if len(corrections) <= longest / 1000 * moves:
            if longest >= _CERTAIN_MOVES and _are_counts(steps):
                return True
        elif -corrections.sum() > _CORRECTED_SHARE * steps[steps > 0].sum():
            return False
        if self.may_ask:
            raise InputError(
                f"{tables[0].readings[0].file}: its figures hardly ever fall. If they are running "
                "totals, use --figures cumulative; if each is its period's own, --figures plain."
            )
        return False


def _dated_by_reports(sources: list[Source]) -> list[Source]:
    """Let Sundays end their weeks if the reports came out before those weeks would have ended."""
    lags = [_report_lags(each) for each in sources if _SUNDAYS_START in each.notes.facts]
    days = np.concatenate([np.empty(0, "m8[D]"), *lags]) / DAY
    if ((days > -6) & (days < 0)).sum() <= _EARLY_SHARE * len(days):
        return sources
    fact = ("weeks", "Each Sunday is the end of its week, going by the dates of the reports")

    def shifted(source: Source) -> Source:
        facts = [fact if each == _SUNDAYS_START else each for each in source.notes.facts]
        frame = replace(source.frame, ends=source.frame.ends - 6 * DAY)
        return replace(source, frame=frame, notes=Notes(facts, source.notes.warnings))

    return [shifted(each) if _SUNDAYS_START in each.notes.facts else each for each in sources]


def _check_sundays(source: Source, column: str | None) -> None:
    """Ask whether Sundays start their weeks, if anything in the file suggests that they do not."""
    if _SUNDAYS_START not in source.notes.facts:
        return
    frame = source.frame
    last = frame.ends[frame.periods[~np.isnan(frame.values).all(axis=1)].max(initial=0)]
    areas = [text for name, each in frame.labels.items() if hints.AREA(name) for text in each.texts]
    if frame.report_days is None and 0 < (last - np.datetime64(source.file.saved)) / DAY <= 6:
        reason = "its last week had not ended when it was saved"
    elif start_weeks_on_monday(areas or frame.names[:100], column, source.file.title):
        reason = "it is from a country whose weeks end on Sunday"
    else:
        return
    raise InputError(
        f"{source.name}: its dates are Sundays, which usually start their weeks, but {reason}. "
        "Choose with --week-dates end or --week-dates start."
    )


def _report_lags(source: Source) -> np.ndarray:
    """For each report, the time since its newest period ended."""
    frame = source.frame
    if frame.report_days is None:
        day = named_day(source.file.title, frame.ends[-1], frame.frequency, exact=True)
        return np.array([] if day is None else [day - frame.ends[-1]], "m8[D]")
    days, reports = np.unique(frame.report_days, return_inverse=True)
    if len(np.unique(weekdays(days))) > 5 and np.median(np.diff(days)) < 3 * DAY:
        return np.empty(0, "m8[D]")  # Daily reports do count a week that is under way.
    newest = np.zeros(len(days), int)
    np.maximum.at(newest, reports, frame.periods)
    return days - frame.ends[newest]


def _by_report_week(frame: Frame) -> Frame:
    """A column such as 'report_week' names a week by any of its days, but is known at its end."""
    issued = frame.issued
    if not issued or issued.days is None or frame.frequency != "weekly":
        return frame
    if not hints.REPORT_WEEK(issued.heading):
        return frame
    weeks = period_numbers(issued.days, frame.ends[0], "weekly")
    return replace(frame, issued=replace(issued, days=period_ends(weeks, frame.ends[0], "weekly")))


def _by_report(frame: Frame, column: str | None, notes: Notes) -> Frame:
    """Reshape a reporting triangle into a row for each period and report date."""
    labels = {name: each for name, each in frame.labels.items() if not hints.DELAY(name)}
    if frame.issued:  # Beside report dates, delays say nothing new.
        return replace(frame, labels=labels)
    period = np.timedelta64(round(365.25 / PERIODS_PER_YEAR[frame.frequency]), "D")
    ends = frame.ends[frame.periods]
    if (heading := next(filter(hints.DELAY, frame.labels), None)) is not None:
        delays = frame.labels[heading].each(
            lambda text: int("0" + re.sub(r"\D", "", text)[:4]), int
        )
        days = ends + delays * _delay_unit(heading, period)
        return replace(frame, labels=labels, issued=Issued.on(heading, days))
    columns, name, days = _triangle(frame, period)
    headings = [frame.names[position] for position in columns]
    if not columns or (column and find_name(column, [name, *headings]) is None):
        return frame
    replace(frame, names=headings).check()
    rows, reports = np.nonzero(~np.isnan(frame.values[:, columns]))
    # A triangle may be padded with zeros for reports that are yet to come.
    values, days = frame.values[:, columns][rows, reports], days[rows, reports]
    made = days <= days[values != 0].max(initial=frame.ends[-1])
    notes.add(NOTE, f"The columns {listing(headings, 2)} were read as a reporting triangle.")
    return replace(
        with_rows(with_columns(frame, []), rows[made]),
        names=[column or name],
        values=values[made, None],
        issued=Issued.on("the delays", days[made]),
    )


def _triangle(frame: Frame, period: np.timedelta64) -> tuple[list[int], str, np.ndarray]:
    """The columns of a wide triangle, their common name, and the day of each cell's report.

    They are headed by delays that count up, or by the reports' own dates.
    """
    ends, names = frame.ends[frame.periods][:, None], frame.names[:1000]
    families = defaultdict[tuple[str, str], dict[int, int]](dict)
    for column, found in enumerate(map(_DELAY.fullmatch, names)):
        if found:
            families[found[1], found[4]][column] = int(found[3]) + (found[2] == ">")
    for (stem, unit), family in families.items():
        columns, delays = sorted(family, key=family.__getitem__), np.sort([*family.values()])
        counts_up = len(delays) > 1 and delays[0] <= 1 and (np.diff(delays) == 1).all()
        says_delay = hints.DELAY(stem) or (hints.DELAY_UNIT(unit) and delays[0] == 0)
        if counts_up and (says_delay or _is_staircase(frame, columns, 1)):
            name = stem.strip(" _-") if len(stem) > 2 and not hints.DELAY(stem) else "value"
            return columns, name, ends + delays * _delay_unit(unit, period)
    dated = np.array([day_readings(name, ends.max(), frame.frequency)[0] for name in names])
    if len(names) > 2 and (np.diff(dated) > 0 * DAY).all():
        columns = list(range(len(names)))
        if _is_staircase(frame, columns, -1):
            return columns, "value", np.broadcast_to(dated, (len(ends), len(dated)))
    return [], "", ends


def _delay_unit(text: str, period: np.timedelta64) -> np.timedelta64:
    """A delay counts the table's own periods, unless its heading says days or weeks."""
    word = re.search(r"(?:\b|_)(?:d|days?)$|(w|weeks?)$", text.lower())
    return period if word is None else (7 if word[1] else 1) * DAY


def _is_staircase(frame: Frame, columns: list[int], fall: int) -> bool:
    """Whether each column stops sooner than the one before it, or later if `fall` is -1."""
    known = ~np.isnan(frame.values[:, columns])
    lasts = np.where(known, frame.periods[:, None], -1).max(axis=0)
    return bool(np.mean(-np.diff(lasts) * fall > 0) > 0.5) and len(columns) > 2


def _series_of(frame: Frame) -> np.ndarray:
    """A number for each row's series, counting from 0."""
    keys = list(key_labels(frame).values())
    return np.unique(combined(keys, np.zeros(len(frame.periods), int)), return_inverse=True)[1]


def _in_report_order(frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    """The rows by series, period and report, and where each period's rows start among them."""
    cells = _series_of(frame) * len(frame.ends) + frame.periods
    order = np.lexsort((frame.report_order, cells))
    return order, np.flatnonzero(np.diff(cells[order], prepend=-1))


def _summed(frame: Frame, columns: list[int]) -> Frame:
    """Accumulate each period's increments, leaving one row of totals for each report."""
    order, starts = _in_report_order(frame)
    sizes, added = np.diff(starts, append=len(order)), frame.values[order][:, columns]
    totals, seen = np.nancumsum(added, axis=0), np.cumsum(~np.isnan(added), axis=0)
    for running in (totals, seen):
        running -= np.repeat(np.vstack([0 * running[:1], running])[starts], sizes, axis=0)
    is_last = np.diff(frame.report_order[order], append=-1) != 0
    is_last[starts - 1] = True
    summed = replace(with_rows(frame, order[is_last]), ends=frame.ends)
    summed.values[:, columns] = np.where(seen > 0, totals.round(9), np.nan)[is_last]
    return summed


def _doubtful_gaps(frame: Frame, columns: list[int]) -> float:
    """The share of periods with no row, if zeros would explain them. Otherwise 0."""
    values = frame.values[:, columns]
    if not values.size or not 0 < np.fmin.reduce(values, axis=None) <= _SMALL_COUNT:
        return 0
    if not _are_counts(values):
        return 0
    series = _series_of(frame)
    cells, rows = np.unique(series * len(frame.ends) + frame.periods, return_index=True)
    gaps = (np.diff(cells) - 1) * (np.diff(series[rows]) == 0)
    share = gaps.sum() / (gaps.sum() + len(cells))
    if np.count_nonzero(gaps) < _FEWEST_GAPS or share < _ABSENT_SHARE:
        return 0
    beside = values[np.concatenate([rows[:-1][gaps > 0], rows[1:][gaps > 0]])]
    return float(share) if np.mean(beside <= _SMALL_COUNT) >= 0.25 else 0


def _with_zeros(frame: Frame, columns: list[int], notes: Notes) -> Frame:
    """Add a row of 0 for each series and period that had none when its first report was due."""
    series, count = _series_of(frame), len(frame.periods)
    examples = np.unique(series, return_index=True)[1]
    check_cells(len(frame.ends), len(examples) * len(frame.names), frame.values.size)
    days = np.zeros(count, "M8[D]") if frame.report_days is None else frame.report_days
    reports = np.unique(days)
    due = reports[np.searchsorted(reports, frame.ends).clip(max=len(reports) - 1)]
    is_absent, is_on_time = np.ones((len(examples), len(due)), bool), days <= due[frame.periods]
    is_absent[series[is_on_time], frame.periods[is_on_time]] = False
    lacking, periods = np.nonzero(is_absent)
    filled = with_rows(frame, np.concatenate([np.arange(count), examples[lacking]]))
    filled.values[count:] = np.where(np.isin(np.arange(len(frame.names)), columns), 0, np.nan)
    issued = filled.issued
    if issued and issued.days is not None:
        issued = replace(issued, days=np.concatenate([days, due[periods]]))
    notes.add("values", f"{counted(len(periods), 'absent row')} read as 0")
    periods = np.concatenate([frame.periods, periods])
    return replace(filled, ends=frame.ends, periods=periods, issued=issued)


def _are_counts(values: np.ndarray) -> bool:
    return not (values % 1 > 0).any()


def _is_straight(series: np.ndarray) -> bool:
    """Equal steps are a trend, since new cases are never the same in every period."""
    steps = np.diff(series)
    return not (steps > 0).any() or np.isclose(steps, np.median(steps[steps > 0])).mean() > 0.8


def _differenced(table: Table) -> Table:
    values, reports, notes = _steps(table.values), table.reports, Notes()
    if reports:
        reports = Reports.of((day, _steps(each)) for day, each in reports.replay(values.shape))
    notes.add(NOTE, "The figures are running totals, so their steps were taken (see --figures).")
    if falls := int((np.diff(table.values[~np.isnan(table.values)]) < 0).sum()):
        notes.add("values", f"the total falls in {counted(falls, 'period')}")
    return with_notes(replace(table, values=values, reports=reports), notes)


def _steps(totals: np.ndarray) -> np.ndarray:
    """What each period adds. That is unknown for the first, after a gap, and for a correction.

    A total that halves has started again, as at New Year, unless the next one is back up.
    """
    blank = np.full_like(totals[:1], np.nan)
    before, after = np.vstack([blank, totals[:-1]]), np.vstack([totals[1:], blank])
    has_halved = totals < before / 2
    totals = np.where(has_halved & ~(after < before), np.nan, totals)
    steps = np.where(has_halved, totals, totals - np.vstack([blank, totals[:-1]]))
    return np.where(steps < 0, np.nan, steps.round(9))
