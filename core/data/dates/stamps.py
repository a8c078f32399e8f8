"""Text as a date, a week, a month or a year, however it is spelled. Tables and posts share this."""

import datetime as dt
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from core.data.dates.months import has_letters, in_english, month_number
from core.data.headings import WEEK
from core.data.limits import FIRST_YEAR, LAST_YEAR

Form = Literal["day", "either", "week", "month", "numbered", "year"]
DAY_FORMS = ("day", "either")
LONGEST_DATE = 100
DAY_SECONDS = 86_400
_SPREADSHEET_1970 = 25_569
_ZONE_HOURS = {
    **{"z": 0, "ut": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "jst": 9},
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
}
_CLOCK = re.compile(
    r"(?:(?<=\d)t|(?:[ ,·]+(?:at |- )?|^|(?<=/\d{4}):|(?<=日))(?=\d\d?[:h]\d\d))"
    r"(\d\d?)(?:[:h]?(\d\d))?(?::?(\d\d)(?:[.,]\d+)?)?"
    r"(?: ?([ap])\.?m\b\.?)?"
    rf"(?: ?({'|'.join(_ZONE_HOURS)})\b)?"
    r"(?: ?([-+])(\d\d?)(?::?(\d\d))?\b)?"
)
_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+(?:[eE]\+?[0-9]+)?)?")
_COMPACT = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)((?:\d\d){0,3})")
_WHOLE_DAY = re.compile(r"\d{4}|\d\D+\d+\D+\d")


class Stamp(NamedTuple):
    """'either' is day/month or month/day, and 'numbered' is a week or a month, as in 2015-07."""

    form: Form
    year: int
    first: int = 1
    second: int = 1
    opens_range: bool = False
    """A range such as '6-12 January 2019' is read as its first day."""

    def day(self, is_day_first: bool) -> tuple[int, int, int]:
        """The year, month and day, where the spelling leaves their order open."""
        if is_day_first and self.form == "either":
            return self.year, self.second, self.first
        return self.year, self.first, self.second


_YEAR, _FIRST, _SECOND = r"(?P<year>\d{4})", r"(?P<first>\d\d?)", r"(?P<second>\d\d?)"
_WEEK = r"(?:[wsuvh第]|wk|week|kw|se|ew|sem|semana|semaine|woche|vecka|uke|uge|неделя)[-_. ]*"
_SPELLINGS: tuple[tuple[Form, re.Pattern[str]], ...] = (
    ("day", re.compile(rf"{_YEAR} ?[-/._年년] ?{_FIRST} ?[-/._月월] ?{_SECOND} ?[.日일]?")),
    ("either", re.compile(rf"{_FIRST}[-/.] ?{_SECOND}[-/.] ?(?P<year>\d{{4}}|\d\d)\.?")),
    ("week", re.compile(rf"{_YEAR}[-/_, 年년]*{_WEEK}{_FIRST}(?:-\d|[週周])?")),
    ("week", re.compile(rf"{_YEAR}[-/_, 年년]+{_FIRST}(?:[週周주]|\.? ?kw)")),
    ("week", re.compile(rf"{_WEEK}{_FIRST}[-/_, ]+{_YEAR}")),
    ("month", re.compile(rf"{_YEAR}[- ]?[m年년] ?{_FIRST} ?[月월]?")),
    ("numbered", re.compile(rf"{_YEAR}[-/_ ]{_FIRST}")),
    ("numbered", re.compile(rf"{_FIRST}[-/_]{_YEAR}")),
    ("year", re.compile(rf"{_YEAR}[年년]")),
)
_WEEKDAY = r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b"
_AROUND = re.compile(
    rf"^\[|^(?:{_WEEKDAY}|[^\W\d]{{2,3}})[., ]+(?=\d+[-/.] ?\d+[-/.] ?\d)| ?\(.*\)$| ?[гr]\.$"
)
_RANGE_END = re.compile(r"(?: [-–] | ?~ ?| to |/(?=\d{4}-\d\d-)|[-–](?=\d+[/.]\d+[/.]\d))\w.*")
_SHORT_RANGE = re.compile(
    r"(\d\d?)(?:[./](\d\d?))?\.? ?[-–] ?(\d\d?)[./](\d\d?)[./](\d{4}|\d\d)"
)  # The first day leaves out what it shares with the last, as in 06.01.-12.01.2019.
_FILLER = re.compile(rf"{_WEEKDAY}|\b(?:of|to)\b|(?<=\d)(?:st|nd|rd|th)")
_ORDINAL_MARKS = re.compile(rf"^{_WEEK}(?=\d)|(?:[週周주月월日일]|\.? ?kw|\.|\*{{1,3}})$")
_SEASON = re.compile(r"(?<!\d)((?:19|20)\d\d) ?(?:[-/–_]|to) ?((?:19|20)?\d\d)(?!\d)")
_MOST_MONTH_TEXTS = 20
"""Twelve names, and a few other cells such as 'Total'."""


def stamp(text: str) -> Stamp | None:
    """Parse a date that cannot be mistaken for a number. Month names must be English."""
    if not 5 <= len(text) <= LONGEST_DATE:
        return None
    day, seconds, _ = split_clock(text)
    found = _day_stamp(day)
    # With a time, 'Jan 14' is a day that lacks its year.
    return found if seconds is None or (found and found.form in DAY_FORMS) else None


def stamps(texts: Sequence[str]) -> list[Stamp | None]:
    """Parse the dates of one column or row, whose month names may be in any language."""
    found = list(map(stamp, texts))
    if all(each or not _has_name_and_number(text) for each, text in zip(found, texts, strict=True)):
        return found
    days = [split_clock(text[:LONGEST_DATE])[0] for text in texts]
    if sum(map(_has_name_and_number, days)) * 2 < sum(map(bool, days)):
        return found
    return [stamp(text) or each for text, each in zip(in_english(days), found, strict=True)]


def bare_stamp(text: str) -> Stamp | None:
    """Parse a number as a date: 2016, 201642, 2016.42, 20160131, a serial or Unix time."""
    dotted = re.fullmatch(r"(\d{4})\.(\d\d)|(\d\d)\.(\d{4})", text)
    number = whole_number("".join(filter(None, dotted.group(1, 2, 4, 3))) if dotted else text)
    if number is None:
        return None
    if FIRST_YEAR <= number <= LAST_YEAR:
        return Stamp("year", number)
    if FIRST_YEAR <= number // 100 <= LAST_YEAR and 1 <= number % 100 <= 53:
        return Stamp("numbered", *divmod(number, 100))
    found = stamp(split_time(str(number))[0])
    return found if found and found.year <= LAST_YEAR else None


def whole_number(text: str) -> int | None:
    """A year or a count as a spreadsheet may format it: 2004, 2004.0 or 2,004."""
    text = unicodedata.normalize("NFKC", text)
    if re.fullmatch(r"[1-9]\d{0,2}([,. ]\d{3})+", text):
        text = re.sub(r"\D", "", text)
    if not re.fullmatch(r"\d{1,15}([.,]\d+)?([eE]\+?\d\d?)?", text):
        return None
    number = float(text.replace(",", "."))
    return int(number) if number.is_integer() else None


def ordinal(text: str) -> int | None:
    """A week, month or day within its year or month: 7, 'Week 7' or 'July'."""
    number = whole_number(_ORDINAL_MARKS.sub("", text.lower()))
    return month_number(text) if number is None else number


def ordinals(texts: Sequence[str]) -> list[int]:
    """Parse the weeks, months or days of one column or row in any language, with 0 for none."""
    found, distinct = list(map(ordinal, texts)), set(filter(None, texts))
    names = [text for text in distinct if has_letters(text) and not whole_number(text[-1])]
    unknown = sum(ordinal(text) is None for text in names)
    if unknown and len(distinct) / 2 < len(names) <= _MOST_MONTH_TEXTS:
        found = [ordinal(text) or each for text, each in zip(in_english(texts), found, strict=True)]
    return [min(number or 0, 99) for number in found]


def year_number(text: str) -> int | None:
    """A year, or the first of a season: 2014, '14年' or 2014/15."""
    if match := re.fullmatch(r"(\d{4}|\d\d)[年년]", text):
        return _full_year(match[1])
    year = (season(text) or (whole_number(text) or 0,))[0]
    return year if FIRST_YEAR <= year <= LAST_YEAR else None


def season(text: str) -> tuple[int, str] | None:
    """The first year of a season such as 2018-19 in the text, and the rest of the text."""
    for match in _SEASON.finditer(text):
        if (int(match[2]) - int(match[1])) % 100 == 1:
            return int(match[1]), text.replace(match[0], "")
    return None


def _has_name_and_number(text: str) -> bool:
    is_mixed = has_letters(text) and re.search(r"\d\d", text) is not None
    return is_mixed and not (ordinal(text) or year_number(text))


@lru_cache(2**14)
def _day_stamp(text: str) -> Stamp | None:
    text = _AROUND.sub("", text)
    if match := _SHORT_RANGE.fullmatch(text):
        return _short_range(match)
    first = _RANGE_END.sub("", text)
    for form, spelling in _SPELLINGS:
        if match := spelling.fullmatch(first):
            parts = (int(match.groupdict().get(name, 1)) for name in ("first", "second"))
            return Stamp(form, _full_year(match["year"]), next(parts), next(parts), first != text)
    if first != text and (found := _with_month_name(first)) and found.form == "day":
        return found._replace(opens_range=True)
    return _with_month_name(text) or _among_words(text)


def _among_words(text: str) -> Stamp | None:
    """A year and a week's number, which one of a few other words marks: 'År 2021 Vecka 02'."""
    numbers, words = sorted(re.findall(r"\d+", text), key=len), re.findall(r"[^\W\d_]+", text)
    if len(numbers) != 2 or len(numbers[0]) > 2 or len(numbers[1]) != 4 or len(words) > 4:
        return None
    is_week = any(map(WEEK, words)) and not any(map(month_number, words))
    return Stamp("week", int(numbers[1]), int(numbers[0])) if is_week else None


def _short_range(match: re.Match[str]) -> Stamp:
    first, second, last_first, last_second = (int(part or 0) for part in match.groups()[:4])
    year = _full_year(match[5])
    if not second:
        return Stamp("day", year, last_second, first, True)
    spans_new_year = (12, 1) in ((first, last_first), (second, last_second))
    return Stamp("either", year - spans_new_year, first, second, True)


def _with_month_name(text: str) -> Stamp | None:
    plain = _FILLER.sub(" ", text)
    months = [month_number(word) or 0 for word in re.findall(r"[^\W\d_]+", plain)]
    numbers = re.findall(r"\d+", plain)
    years = [each for each in numbers if len(each) == 4]
    days = [each for each in numbers if len(each) != 4] if years else numbers[:-1]
    year = (years or numbers[-1:] or [""])[0]
    if len(months) not in (1, 2) or not all(months) or len(year) not in (2, 4):
        return None
    if not days:
        return Stamp("month", _full_year(year), months[0])
    if not len(months) <= len(days) <= 2 or len(days[0]) > 2:
        return None
    # In '30 Dec - 5 Jan 2019' the one year is the last day's.
    earlier = months[0] > months[-1] and len(years) < 2 and numbers[0] not in years
    return Stamp("day", _full_year(year) - earlier, months[0], int(days[0]), len(days) == 2)


def _full_year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) == 4 else year + (2000 if year < 69 else 1900)


def split_clock(text: str) -> tuple[str, int | None, int | None]:
    """Split into the day in lower case, the seconds into it, and its zone's offset from UTC."""
    text = (text if text.isascii() else unicodedata.normalize("NFKC", text)).lower()
    if not (match := _CLOCK.search(text)):
        return text, None, None
    hour, minute, second, half, zone, sign, zone_hours, zone_minutes = match.groups()
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    ahead = 3600 * _ZONE_HOURS[zone] if zone else None
    if sign:
        ahead = 3600 * int(sign + zone_hours) + 60 * int(sign + (zone_minutes or "0"))
    day, rest = text[: match.start()], text[match.end() :]
    if rest and not _WHOLE_DAY.search(day):
        day = f"{day} {rest.strip(' ,·-')}".strip()
    if len(day) == 8:
        day = _spaced_out(day) or day
    return day, hours * 3600 + int(minute or 0) * 60 + int(second or 0), ahead


def split_time(text: str) -> tuple[str, int | None, int | None]:
    """As `split_clock`, and also of a number: 2024013118, a spreadsheet's days, or Unix time."""
    if not _NUMBER.fullmatch(text := text.strip()[:LONGEST_DATE]):
        return split_clock(text)
    if spaced := _spaced_out(text):
        return split_clock(spaced)
    number = float(text)
    if is_unix := 1e8 <= number < 1e19:
        while number > 1e11:  # It may count milliseconds, or smaller parts.
            number /= 1000
    elif 20_000 <= number < 70_000:
        number = round((number - _SPREADSHEET_1970) * DAY_SECONDS)
    else:
        return "", None, None
    days, seconds = divmod(int(number), DAY_SECONDS)
    return str(dt.date(1970, 1, 1) + dt.timedelta(days)), seconds, 0 if is_unix else None


def _spaced_out(text: str) -> str | None:
    """Put separators into a date of digits alone, such as 20240131 or 2024013118."""
    if match := _COMPACT.fullmatch(text):
        return "-".join(match.group(1, 2, 3)) + (f"t{match[4]}" if match[4] else "")
    return None
