"""One cell as a date, a week, a month or a year, however it is spelled."""

import datetime as dt
import re
import unicodedata
from typing import Literal, NamedTuple

from core.data.headings import squeezed
from core.data.limits import FIRST_YEAR, LAST_YEAR

Form = Literal["day", "either", "week", "month", "numbered", "year"]


class Stamp(NamedTuple):
    """'either' is day/month or month/day, and 'numbered' is a week or a month, as in 2015-07."""

    form: Form
    year: int
    first: int = 1
    second: int = 1


_MONTH_NAMES = (
    "january januar janvier enero janeiro gennaio januari janner",
    "february februar fevrier febrero fevereiro febbraio februari",
    "march marz mars marzo marco maart mrz mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet juill julio julho luglio",
    "august aout agosto augustus",
    "september septembre septiembre setiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dezembro dicembre",
)
_MONTHS = {
    spelling: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for spelling in (name, name[:3], name[:4])
    if spelling != "jui"
}
_YEAR, _FIRST, _SECOND = r"(?P<year>\d{4})", r"(?P<first>\d\d?)", r"(?P<second>\d\d?)"
_WEEK = r"(?:[wsuv第]|wk|week|kw|se|ew|semana|semaine)[-_. ]?"
_SPELLINGS: tuple[tuple[Form, re.Pattern[str]], ...] = (
    ("day", re.compile(rf"{_YEAR}[-/._年] ?{_FIRST}[-/._月] ?{_SECOND}[.日]?")),
    ("either", re.compile(rf"{_FIRST}[-/.] ?{_SECOND}[-/.] ?(?P<year>\d{{4}}|\d\d)")),
    ("week", re.compile(rf"{_YEAR}[-/_, 年]*{_WEEK}{_FIRST}(?:-\d|[週周])?")),
    ("week", re.compile(rf"{_WEEK}{_FIRST}[-/_, ]+{_YEAR}")),
    ("month", re.compile(rf"{_YEAR}[- ]?[m年]{_FIRST}月?")),
    ("numbered", re.compile(rf"{_YEAR}[-/_ ]{_FIRST}")),
    ("numbered", re.compile(rf"{_FIRST}[-/_]{_YEAR}")),
)
_WEEKDAY = r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b"
RANGE_END = re.compile(r"(?: [-–~] | to |/(?=\d{4}-\d\d-)|[-–~](?=\d+[/.]\d+[/.]\d))\w.*")
"""The rest of a range such as '2004-01-04 - 2004-01-10', which is read as its first day."""
_AROUND = re.compile(rf"^{_WEEKDAY}[., ]+|(?<=\d)(?:t\d\d|,? \d\d?:\d\d).*|{RANGE_END.pattern}")
_FILLER = re.compile(rf"{_WEEKDAY}|\b(?:de|of)\b|(?<=\d)(?:st|nd|rd|th)")
_SEASON = re.compile(r"(?<!\d)((?:19|20)\d\d) ?(?:[-/–_]|to) ?((?:19|20)?\d\d)(?!\d)")


def stamp(text: str) -> Stamp | None:
    """A spelling that cannot be mistaken for a number."""
    if not 5 <= len(text) <= 60:
        return None
    text = _AROUND.sub("", unicodedata.normalize("NFKC", text).lower())
    for form, spelling in _SPELLINGS:
        if match := spelling.fullmatch(text):
            year, first = _full_year(match["year"]), int(match["first"])
            return Stamp(form, year, first, int(match.groupdict().get("second", 1)))
    return _with_month_name(text)


def bare_stamp(text: str) -> Stamp | None:
    """A number as a date: 2016, 201642, 2016.42, 20160131, a spreadsheet serial or Unix time."""
    dotted = re.fullmatch(r"(\d{4})\.(\d\d)|(\d\d)\.(\d{4})", text)
    number = whole_number("".join(filter(None, dotted.group(1, 2, 4, 3))) if dotted else text)
    if number is None:
        return None
    digits = str(number)
    if FIRST_YEAR <= int(digits[:4]) <= LAST_YEAR:
        if len(digits) == 4:
            return Stamp("year", number)
        if len(digits) == 6 and 1 <= number % 100 <= 53:
            return Stamp("numbered", *divmod(number, 100))
        if len(digits) in (8, 10) and digits[:2] != "18" and "01" <= digits[4:6] <= "12":
            return Stamp("day", int(digits[:4]), int(digits[4:6]), int(digits[6:8]))
    if 20_000 <= number < 70_000:
        day = dt.date(1899, 12, 30) + dt.timedelta(number)
    elif len(digits) in (9, 10, 12, 13):
        day = dt.date(1970, 1, 1) + dt.timedelta(seconds=number // (1000 if digits[10:] else 1))
    else:
        return None
    return Stamp("day", day.year, day.month, day.day)


def whole_number(text: str) -> int | None:
    """A year or a count as a spreadsheet may format it: 2004, 2004.0 or 2,004."""
    text = unicodedata.normalize("NFKC", text)
    if re.fullmatch(r"[1-9]\d{0,2}([,. ]\d{3})+", text):
        text = re.sub(r"\D", "", text)
    if not re.fullmatch(r"\d{1,15}([.,]\d+)?([eE]\+?\d\d?)?", text):
        return None
    number = float(text.replace(",", "."))
    return int(number) if number.is_integer() else None


def month_number(text: str) -> int | None:
    return _MONTHS.get(squeezed(text))


def ordinal(text: str) -> int | None:
    """A week, month or day within its year or month: 7, 'Week 7' or 'July'."""
    number = whole_number(re.sub(rf"^{_WEEK}|\*+$", "", text.lower()))
    return month_number(text) if number is None else number


def season(text: str) -> tuple[int, str] | None:
    """The first year of a season such as 2018-19 in the text, and the rest of the text."""
    for match in _SEASON.finditer(text):
        if (int(match[2]) - int(match[1])) % 100 == 1:
            return int(match[1]), text.replace(match[0], "")
    return None


def _with_month_name(text: str) -> Stamp | None:
    plain = _FILLER.sub(" ", text)
    words, numbers = re.findall(r"[^\W\d_]+", plain), re.findall(r"\d+", plain)
    month = month_number(words[0]) if len(words) == 1 else None
    if numbers and len(numbers[0]) == 4:
        numbers.reverse()
    if not month or len(numbers) not in (1, 2) or len(numbers[-1]) not in (2, 4):
        return None
    if len(numbers) == 1:
        return Stamp("month", _full_year(numbers[0]), month)
    return Stamp("day", _full_year(numbers[1]), month, int(numbers[0]))


def _full_year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) == 4 else year + (2000 if year < 69 else 1900)
