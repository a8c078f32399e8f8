"""The settings for reading posts, counting n-grams, training vectors and modelling regions."""

import datetime as dt
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal

from core.concepts.settings import ConceptSettings
from core.data.settings import DataSettings, text_encoding
from core.embeddings.tokens import language
from core.regressors import MODELS
from core.study.settings import Study
from core.study.timing import TimingSettings
from core.support.cluster import ClusterSettings
from core.support.settings import (
    Settings,
    choice,
    date,
    flag,
    many,
    number,
    path,
    phrases,
    setting,
    suggestion,
    text,
    whole,
)


def time_zone(value: Any) -> str:
    from zoneinfo import available_timezones

    if text(value).upper() == "UTC":
        return "UTC"
    zones = {name.lower(): name for name in available_timezones()}
    if text(value).lower() not in zones:
        hint = suggestion(text(value), zones.values()).rstrip("?")
        raise ValueError("expected a name such as Europe/London" + (f".{hint}" if hint else ""))
    return zones[text(value).lower()]


@dataclass(frozen=True, kw_only=True)
class PostSettings(Settings):
    """Which texts to read."""

    posts: tuple[Path, ...] = setting(
        (), many(path), "files or folders: CSV, JSON lines or Parquet", "POSTS", positional=True
    )
    text_column: str | None = setting(None, text, "the column of texts", "NAME")
    encoding: str | None = setting(
        None, text_encoding, "the encoding of text that is not Unicode, such as cp1252", "NAME"
    )


@dataclass(frozen=True, kw_only=True)
class CountSettings(ClusterSettings, PostSettings):
    """With no keywords, pages or seeds, every n-gram above a minimum count is a term."""

    time_column: str | None = setting(None, text, "the column of times", "NAME")
    region_column: str | None = setting(None, text, "the column of regions, or none", "NAME|none")
    date_order: str | None = setting(
        None, choice("dmy", "mdy"), "how to read 01/02/2024, if the file cannot tell", "dmy|mdy"
    )
    period: str = setting(
        "week", choice("day", "week", "month"), "the period to count by (week)", "day|week|month"
    )
    week_system: str = setting(
        "mmwr",
        choice("iso", "mmwr"),
        "weeks end on Sunday (iso) or on Saturday (mmwr, the default)",
        "iso|mmwr",
    )
    timezone: str = setting("UTC", time_zone, "where the periods start at midnight (UTC)", "ZONE")
    written_in: str | None = setting(
        None, time_zone, "the zone of times that state none (default: --timezone)", "ZONE"
    )
    keywords: str | None = setting(
        None, text, "count these terms: a file with one a line, or a typed list", 'FILE|"a, b c"'
    )
    pages: tuple[Path, ...] = setting(
        (), many(path), "count the words of this text or HTML page; repeats", "FILE", repeats=True
    )
    seeds: tuple[str, ...] = setting(
        (), phrases, "count these terms and the n-grams that often come with them", '"a, b c"'
    )
    min_count: int | None = setting(
        None, whole(1), "keep n-grams in at least N posts (default: to suit the posts)", "N"
    )
    max_terms: int | None = setting(
        None, whole(1), "keep at most N of them (50,000; 200 with --seeds)", "N"
    )
    max_words: int = setting(4, whole(1), "the longest n-gram (4)", "N")
    language: str = setting(
        "english", language, "the language of the stop words and stems, or none (english)", "NAME"
    )
    keep_repeats: bool = setting(False, flag, "count retweets and repeated posts too")


@dataclass(frozen=True, kw_only=True)
class RegionSettings(TimingSettings, ConceptSettings, DataSettings):
    """The queries are matched to regions as in any study, or stacked as by `flutui count`."""

    regions: tuple[str, ...] = setting(
        (), phrases, "these regions of the truth, each with its own rates (all)", "all|A,B"
    )
    estimates: bool = setting(
        False, flag, "estimate each region's rate: from one national truth, or with --regions"
    )
    model: str | None = setting(
        None,
        choice(*MODELS),
        "lasso (default) or ols; with --estimates, any that needs no past truth (ridge)",
        "NAME",
    )
    min_r: float | Literal["auto", "off"] = setting(
        "auto",
        number(-1, 1, "off", "auto"),
        "keep terms whose training correlation exceeds R (off; 0.3 with --estimates)",
        "R|off",
    )
    fit_to: dt.date | None = setting(
        None, date, "train only on periods that end on or before DATE", "DATE"
    )

    def study(self) -> Study:
        """The same data, concept and filters. The model is for each job to choose."""
        shared = {each.name for each in fields(Study)} - {"model"}
        return Study(**{name: value for name, value in self.chosen().items() if name in shared})


@dataclass(frozen=True, kw_only=True)
class TrainSettings(PostSettings):
    """The defaults are the paper's."""

    dimensions: int = setting(512, whole(2), "the length of a vector (512)", "N")
    min_count: int | None = setting(
        None, whole(1), "drop words seen fewer than N times (default: to suit the corpus)", "N"
    )
    window: int | None = setting(
        None, whole(1), "the words of context on each side (default: the whole post)", "N"
    )
    epochs: int = setting(5, whole(1), "the passes over the corpus (5)", "N")
