"""Finding the column, or the year and week or month columns, that date a table's rows."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.data import headings as hints
from core.data.dates.periods import calendar_days, week_ends
from core.data.dates.stamps import (
    DAY_FORMS,
    Form,
    Stamp,
    bare_stamp,
    ordinals,
    season,
    stamps,
    whole_number,
)
from core.data.notes import quoted
from core.data.table import DAY
from core.data.tables.layout import Layout

Parser = Callable[[Sequence[str]], list[Stamp | None]]
LEAP_YEAR = 2000
_YEARLESS = re.compile(r"\D{0,20}\d\d?\D{0,20}|(\d\d?/\d\d?)")
_TIME_OF_DAY = r"[T ]\d\d?:\d\d[\d:.]*( ?[AP]M|Z| ?UTC|[-+]\d\d:?\d\d)?\s*$"


@dataclass(frozen=True, eq=False)
class Stamps:
    """Each row's date as written. The year is 0 in a row that has none."""

    columns: tuple[int, ...]
    form: Form
    years: np.ndarray
    firsts: np.ndarray
    seconds: np.ndarray
    swappable: np.ndarray
    """The rows in which day and month may stand either way round."""
    lacks_year: bool = False
    """If so, `years` count from `LEAP_YEAR` in the first row."""

    def numbers(self) -> np.ndarray:
        """Each row's date as one integer, such as 20240131."""
        return (self.years * 100 + self.firsts) * 100 + self.seconds

    def distinct(self) -> int:
        return len(np.unique(self.numbers()))

    def are_years(self) -> bool:
        """Whether the dates are whole years, or seasons such as 2018/19."""
        years, numbers = self.years[self.years > 0], self.firsts[self.years > 0]
        is_season = self.form == "numbered" and ((years + 1) % 100 == numbers).all()
        return self.form == "year" or bool(is_season and years.min() < years.max())

    def written(self, layout: Layout, row: int) -> str:
        return quoted(" ".join(layout.grid.texts(layout.rows[[row]], self.columns)[0]))


def date_candidates(layout: Layout) -> list[Stamps]:
    """The ways to date the rows that tell the most of them apart, with full dates first."""
    # Words may be dates in another language. That is slow to find out, so it needs a reason.
    words = layout.columns("word")
    likely = [column for column in words if hints.TIME(layout.headings[column])]
    found = _candidates(layout, likely)
    if all(each.form == "year" for each in found) and likely != words:
        found = _candidates(layout, words)
    # The day of a report dates a row only if nothing else does.
    periods = [each for each in found if not _dates_a_report(layout, each, found)]
    if any(each.form != "year" for each in periods):
        found = periods
    counts = [each.distinct() for each in found] if len(found) > 1 else [1] * len(found)
    best = [each for each, count in zip(found, counts, strict=True) if count >= 0.9 * max(counts)]
    return sorted(best, key=lambda each: (each.form not in DAY_FORMS, each.form == "month"))


def part_column(layout: Layout, hint: hints.Hint, highest: int) -> int | None:
    """The column that is headed as a week, a month or a day, and holds their numbers."""
    for column in layout.kinds:
        if hint(layout.headings[column]):
            numbers = ordinals(layout.sample(column))
            if sum(1 <= number <= highest for number in numbers) * 2 > len(numbers):
                return column
    return None


def column_ordinals(layout: Layout, column: int) -> np.ndarray:
    labels = layout.labels(column)
    return np.array(ordinals(labels.texts), int)[labels.codes]


def yearless_days(layout: Layout, column: int) -> Stamps | None:
    """A column such as '01-Feb', as days of `LEAP_YEAR`, if they step by days or weeks.

    Otherwise its numbers are years, as in 'Feb-21', 'Mar-21'.
    """
    found = _in_leap_year(layout, column)
    return found if found and _year_shares(found) is not None else None


def _dates_a_report(layout: Layout, dates: Stamps, found: list[Stamps]) -> bool:
    """Whether the heading names a report's date, and the days lie outside the rows' own weeks."""
    if not hints.ISSUED(layout.headings[dates.columns[0]]):
        return False
    weeks = next((each for each in found if each.form == "week"), None)
    if weeks is None or dates.form not in DAY_FORMS:
        return True
    ends = week_ends(weeks.years, weeks.firsts, "iso")
    orders = ((dates.firsts, dates.seconds), (dates.seconds, dates.firsts))
    return all((calendar_days(dates.years, *order) <= ends).mean() < 0.8 for order in orders)


def _candidates(layout: Layout, words: list[int]) -> list[Stamps]:
    samples = {column: stamps(layout.sample(column)) for column in words}
    dated = [column for column, each in samples.items() if each.count(None) * 2 < len(each)]
    yearless = {
        c: days for c in layout.columns("date") + words if (days := yearless_days(layout, c))
    }
    columns = sorted({*layout.columns("date"), *dated} - {*yearless})
    written = [each for column in columns if (each := _one_column(layout, column, stamps))]
    found = written + [
        each
        for column in layout.columns("number")
        if (hints.TIME(layout.headings[column]) or not written)
        and _is_regular(layout, column)
        and (each := _one_column(layout, column, lambda texts: list(map(bare_stamp, texts))))
    ]
    if parts := _from_parts(layout, found):
        return [each for each in found if each.columns[0] not in parts.columns] + [parts]
    if yearless and not written and part_column(layout, hints.WEEK, 53) is None:
        return [_from_first_row(next(iter(yearless.values())))]
    return found


def _one_column(layout: Layout, column: int, parse: Parser) -> Stamps | None:
    # Times of day would make nearly every cell a text of its own to parse.
    is_timed = any(":" in text for text in layout.sample(column)[:5])
    labels = layout.grid.labels(layout.rows, column, _TIME_OF_DAY if is_timed else "")
    found = parse(labels.texts)
    forms = Counter(each.form for each in found if each)
    if not forms:
        return None
    form = forms.most_common(1)[0][0]
    alike = next((group for group in (DAY_FORMS, ("week", "numbered")) if form in group), (form,))
    parts = [
        (each.year or 1, each.first, min(each.second, 99), each.form == "either")
        if each and each.form in alike
        else (0, 0, 0, 0)
        for each in found
    ]
    *numbers, swappable = np.array(parts, np.int32).T
    years, firsts, seconds = (each[labels.codes] for each in numbers)
    return Stamps((column,), form, years, firsts, seconds, (swappable > 0)[labels.codes])


def _is_regular(layout: Layout, column: int) -> bool:
    """Whether bare numbers step as dates do, which counts and rates do not."""
    sample = layout.sample(column)
    found = [each for text in sample if (each := bare_stamp(text))]
    if hints.TIME(layout.headings[column]):
        return len(found) * 2 > len(sample)
    if len(found) < 0.7 * len(sample) or not found:
        return False
    steps = Counter(np.diff(sorted({whole_number(text) or 0 for text in sample})).tolist())
    regular = sum(steps[step] for step in (1, 7, 28, 30, 31, 100, 700, 86_400, 604_800))
    return regular >= max(2, 0.7 * steps.total())


def _from_parts(layout: Layout, found: list[Stamps]) -> Stamps | None:
    """Date the rows by a column of years or seasons, with one of weeks or of months and days."""
    week, month = part_column(layout, hints.WEEK, 53), part_column(layout, hints.MONTH, 12)
    day = None if month is None else part_column(layout, hints.DAY, 31)
    years = next((each for each in found if each.form == "year"), None)
    form: Form = "day" if day is not None else "month" if week is None else "week"
    column = week if form == "week" else month
    if column is None and years and (days := _days_beside(layout, years)):
        return days
    if column is None and years and len(found) == 1:
        column, form = _cycle_column(layout), "numbered"
    if column is None:
        return None
    firsts = column_ordinals(layout, column)
    if years:
        origin, highest = years.columns[0], 12 if column == month else max(firsts.max(), 12)
        numbers = _filled_down(layout, years, np.where(firsts > 0, firsts / highest, np.nan))
    else:
        seasons = [c for c in layout.columns("date", "word") if all(map(season, layout.sample(c)))]
        if not seasons:
            return None
        origin = seasons[0]
        numbers = _season_years(layout, origin, firsts, 27 if form == "week" else 7)
    columns = (origin, column) if day is None else (origin, column, day)
    seconds = np.ones_like(firsts) if day is None else column_ordinals(layout, day)
    dated = numbers * (firsts > 0)
    return Stamps(columns, form, dated, firsts, seconds, np.zeros(len(firsts), bool))


def _days_beside(layout: Layout, years: Stamps) -> Stamps | None:
    """Date the rows by days such as 'February 10', whose year has a column of its own."""
    for column in layout.columns("date", "word"):
        # 'Feb 10' is that month of 2010 if the years say so.
        endings = {text[-2:] for text in layout.sample(column)}
        is_month = endings <= {str(year)[2:] for year in np.unique(years.years)}
        if not is_month and (days := _in_leap_year(layout, column)):
            dated = _filled_down(layout, years, _year_shares(days)) * (days.years > 0)
            return replace(days, columns=(*years.columns, column), years=dated)
    return None


def _in_leap_year(layout: Layout, column: int) -> Stamps | None:
    matches = [_YEARLESS.fullmatch(text) for text in layout.sample(column)]
    if not matches or sum(map(bool, matches)) < 0.9 * len(matches):
        return None
    year = f"{'/' if any(each and each[1] for each in matches) else ' '}{LEAP_YEAR}"
    found = _one_column(layout, column, lambda texts: stamps([text + year for text in texts]))
    are_days = found and found.form in DAY_FORMS and found.years.mean() > LEAP_YEAR / 2
    return found if are_days else None


def _year_shares(found: Stamps) -> np.ndarray | None:
    """How far into its year each row's day is, in the order of day and month that steps evenly."""
    orders = [(found.firsts, found.seconds), (found.seconds, found.firsts)]
    for months, days in orders[: 1 + int(found.swappable.any())]:
        offsets = (calendar_days(found.years, months, days) - np.datetime64(f"{LEAP_YEAR}")) / DAY
        steps = np.abs(np.diff(offsets[~np.isnan(offsets)]))
        if np.isin(steps, (1, 7)).sum() > np.count_nonzero(steps) / 2:
            return offsets / 366
    return None


def _filled_down(layout: Layout, years: Stamps, shares: np.ndarray | None) -> np.ndarray:
    """Carry each year down, since it is often written once in a merged cell."""
    is_written = layout.labels(years.columns[0]).each(bool, bool)
    return _carried(years.years, is_written, shares)


def _from_first_row(found: Stamps) -> Stamps:
    """Count the years on from the first row, starting again where another series begins."""
    shares, dated = _year_shares(found), np.flatnonzero(found.years)
    starts = found.numbers() == found.numbers()[dated[0]]
    if shares is not None:
        starts[1:] &= ~(np.abs((np.diff(shares) + 0.5) % 1 - 0.5) < 0.1)
    years = _carried(found.years, starts, shares) * (found.years > 0)
    return replace(found, years=years, lacks_year=True)


def _carried(years: np.ndarray, is_written: np.ndarray, shares: np.ndarray | None) -> np.ndarray:
    """Each row's last written year, plus the New Years since, as shown by `shares` of a year."""
    last, passed = np.maximum.accumulate(np.arange(len(years)) * is_written), np.zeros_like(years)
    if shares is not None:
        rows = np.flatnonzero(~np.isnan(shares))
        steps = np.diff(shares[rows])
        direction = np.sign(np.sign(steps).sum())
        passed[rows[1:]] = direction * (steps * direction < -0.5)
    passed = np.cumsum(passed)
    return np.where(years[last] > 0, years[last] + passed - passed[last], 0)


def _cycle_column(layout: Layout) -> int | None:
    """Find weeks or months under an unknown heading, by their counting up to 12, 52 or 53."""
    for column in layout.columns("number", "date", "word"):
        if hints.AREA(layout.headings[column]) or not all(ordinals(layout.sample(column))[:9]):
            continue
        numbers = column_ordinals(layout, column)
        steps = np.abs(np.diff(numbers))
        if numbers.max() in (12, 52, 53) and (steps == 1).sum() >= 0.8 * (steps > 0).sum() > 0:
            return column
    return None


def _season_years(layout: Layout, column: int, numbers: np.ndarray, midyear: int) -> np.ndarray:
    """Each row's calendar year. Weeks or months from the season's opening are in its first."""
    starts = layout.labels(column).each(lambda text: (season(text) or (0,))[0], int)
    changes = np.diff(starts)
    openings = np.concatenate([numbers[1:][changes == 1], numbers[:-1][changes == -1]])
    openings = openings[openings > midyear // 2]
    opening = min(midyear, openings.min(initial=midyear))
    return np.where(starts > 0, starts + (numbers < opening), 0)
