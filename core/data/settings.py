"""The settings that say which files to read and how."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.support.settings import Settings, choice, many, path, setting, text, whole


def condition(value: Any) -> str:
    column, equals, _ = text(value).partition("=")
    if not (column and equals):
        raise ValueError("expected COLUMN=VALUE, such as region=Texas")
    return text(value)


def column_of(condition: str) -> str:
    return condition.partition("=")[0].removesuffix("!").strip()


def text_encoding(value: Any) -> str:
    try:
        "".encode(text(value))
    except LookupError:
        raise ValueError("expected an encoding such as cp1250, cp1251 or shift_jis") from None
    return codecs.lookup(text(value)).name


_WEEK_DATES = choice("start", "middle", "end")


@dataclass(frozen=True, kw_only=True)
class ReadSettings(Settings):
    """How to read any table. Most are needed only when a message asks for them."""

    where: tuple[str, ...] = setting(
        (),
        many(condition),
        "keep rows with this value (!= drops); repeats",
        "COLUMN=VALUE",
        repeats=True,
    )
    sheet: str | None = setting(None, text, "the sheet of a workbook", "NAME")
    date_order: str | None = setting(
        None, choice("dmy", "mdy"), "how to read 01/02/2024, if the file cannot tell", "dmy|mdy"
    )
    numbered: str | None = setting(
        None,
        choice("weeks", "months"),
        "what 2015-07 counts, if the file cannot tell",
        "weeks|months",
    )
    week_system: str | None = setting(
        None, choice("iso", "mmwr"), "how weeks are numbered", "iso|mmwr"
    )
    week_dates: str | None = setting(
        None,
        _WEEK_DATES,
        "the day of its week that a date in a truth or panel file names",
        "start|middle|end",
    )
    first_year: int | None = setting(
        None, whole(1800), "the year of the first row, in a table with no years", "YEAR"
    )
    decimal: str | None = setting(
        None, choice("point", "comma"), "how to read 1,234, if the file cannot tell", "point|comma"
    )
    encoding: str | None = setting(
        None, text_encoding, "the encoding of text that is not Unicode (cp1252)", "NAME"
    )


@dataclass(frozen=True, kw_only=True)
class DataSettings(ReadSettings):
    """Which queries and truth to join."""

    queries: tuple[Path, ...] = setting(
        (), many(path), "files or folders of query series", "QUERY_FILE", positional=True
    )
    truth: Path | None = setting(None, path, "the file or folder of official rates", "FILE")
    truth_column: str | None = setting(None, text, "the truth file's column to estimate", "NAME")
    unit: str | None = setting(
        None,
        choice("count", "percent", "proportion", "per-100000"),
        "the truth's unit, where its file does not say",
        "count|percent|proportion|per-100000",
    )
    figures: str | None = setting(
        None,
        choice("plain", "cumulative", "increments", "cases"),
        "what the truth's numbers are, if a message asks",
        "plain|cumulative|increments|cases",
    )
    absent: str | None = setting(
        None, choice("zero", "missing"), "what a period with no row in the truth is", "zero|missing"
    )
    population: Path | None = setting(None, path, "a population for each region", "FILE")
    signal: tuple[Path, ...] = setting(
        (), many(path), "measured series, such as emergency visits; repeats", "FILE", repeats=True
    )
    signal_column: tuple[str, ...] = setting(
        (), many(text), "a column of the signal files to use; repeats", "NAME", repeats=True
    )
    signal_where: tuple[str, ...] = setting(
        (), many(condition), "--where, for the signal files alone", "COLUMN=VALUE", repeats=True
    )
    query_where: tuple[str, ...] = setting(
        (), many(condition), "--where, for the query files alone", "COLUMN=VALUE", repeats=True
    )
    query_sheet: str | None = setting(None, text, "--sheet, for the query files alone", "NAME")
    query_week_dates: str | None = setting(
        None, _WEEK_DATES, "--week-dates, for the query files", "start|middle|end"
    )


def asks_for_all(regions: Sequence[str]) -> bool:
    return [name.casefold() for name in regions] == ["all"]
