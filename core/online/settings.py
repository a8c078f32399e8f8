"""The settings of each online source."""

import datetime as dt
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.concepts.settings import ConceptSettings
from core.data.settings import ReadSettings
from core.support.settings import Settings, choice, date, flag, many, path, setting, text, whole

EXAMPLE_URL = (
    "https://raw.githubusercontent.com/cran/argo/33748f6a2deeaacec1d372c9a3259dbb13bbb3c6"
    "/inst/extdata"
)
DELPHI_URL = "https://delphi.cmu.edu/epidata/v5"
ERVISS_URL = "https://raw.githubusercontent.com/EU-ECDC/Respiratory_viruses_weekly_data/main"
WIKIMEDIA_URL = "https://wikimedia.org/api/rest_v1"
_AGES = ("total", "0-4", "5-14", "15-64", "65+")
_BASE_HELP = "the address of the service, or of a mirror"


def wiki_project(value: Any) -> str:
    """'de', 'de.wikipedia' and 'de.wikipedia.org' are one project."""
    name = text(value).lower().removesuffix(".org")
    if not re.fullmatch(r"[a-z][a-z-]*(\.[a-z]+)?", name):
        raise ValueError("expected a language or a project, such as de or de.wikipedia")
    return name if "." in name else f"{name}.wikipedia"


def contact_line(value: Any) -> str:
    if not re.fullmatch(r"(?=.*(@|://|User:))[ -~]{5,200}", text(value)):
        raise ValueError("expected an email address or a URL, in ASCII")
    return text(value)


def _diseases(*names: str) -> Any:
    return setting("flu", choice(*names), "the disease (flu)", "|".join(names))


def _out(name: str) -> Any:
    return setting(Path(name), path, f"the file to write ({name})", "FILE")


@dataclass(frozen=True, kw_only=True)
class FetchSettings(Settings):
    replace: bool = setting(False, flag, "write over a file that holds anything else")


@dataclass(frozen=True, kw_only=True)
class ExampleSettings(FetchSettings):
    out: Path = setting(Path("flutui-example"), path, "the folder to fill (flutui-example)", "DIR")
    base_url: str = setting(EXAMPLE_URL, text, _BASE_HELP, "URL")


@dataclass(frozen=True, kw_only=True)
class ReportSettings(FetchSettings):
    """For a source that keeps its earlier reports."""

    as_of: dt.date | None = setting(None, date, "the figures as known on DATE (today)", "DATE")
    history: bool = setting(False, flag, "keep every report, with its date, not only the newest")


@dataclass(frozen=True, kw_only=True)
class DelphiSettings(ReportSettings):
    region: str = setting(
        "us", text, "us, one such as tx, nyc, hhs4 or cen2, or all: states, hhs, cen (us)", "CODE"
    )
    out: Path = _out("ilinet.csv")
    base_url: str = setting(DELPHI_URL, text, _BASE_HELP, "URL")


@dataclass(frozen=True, kw_only=True)
class IlinetSettings(DelphiSettings):
    signal: str | None = setting(
        None, choice("wili", "ili"), "weighted or not (wili; states have only ili)", "wili|ili"
    )


@dataclass(frozen=True, kw_only=True)
class NhsnSettings(DelphiSettings):
    disease: str = _diseases("flu", "covid", "rsv")
    out: Path = _out("nhsn.csv")


@dataclass(frozen=True, kw_only=True)
class NsspSettings(DelphiSettings):
    disease: str = _diseases("flu", "covid", "rsv", "combined", "ari")
    out: Path = _out("nssp.csv")


@dataclass(frozen=True, kw_only=True)
class ErvissSettings(ReportSettings):
    region: str = setting("all", text, "a country, by name or code, or all (all)", "NAME")
    indicator: str = setting(
        "ili", choice("ili", "ari"), "influenza-like or any respiratory illness (ili)", "ili|ari"
    )
    age: str = setting("total", choice(*_AGES), f"{', '.join(_AGES)} (total)", "GROUP")
    out: Path = _out("erviss.csv")
    base_url: str = setting(ERVISS_URL, text, _BASE_HELP, "URL")


@dataclass(frozen=True, kw_only=True)
class AddressSettings(ReadSettings):
    address: tuple[str, ...] = setting(
        (), many(text), "where the table is published", "ADDRESS", positional=True
    )
    out: Path | None = setting(None, path, "the folder of dated copies", "FOLDER")


@dataclass(frozen=True, kw_only=True)
class WikipediaSettings(FetchSettings, ConceptSettings):
    titles: tuple[str, ...] = setting((), many(text), "article titles", "TITLE", positional=True)
    titles_file: Path | None = setting(None, path, "a file with a title on each line", "FILE")
    around: str | None = setting(None, text, "an article, and the best of its links", "TITLE")
    top: int = setting(40, whole(1), "how many articles --around takes (40)", "N")
    project: str = setting("en.wikipedia", wiki_project, "a language or project (en)", "NAME")
    start: dt.date = setting(dt.date(2015, 7, 1), date, "the first day (2015-07-01)", "DATE")
    end: dt.date | None = setting(None, date, "the last day (yesterday)", "DATE")
    contact: str | None = setting(
        None, contact_line, "your email or URL, which Wikimedia asks for ($FLUTUI_CONTACT)", "TEXT"
    )
    out: Path = _out("wikipedia.csv")
    base_url: str = setting(WIKIMEDIA_URL, text, _BASE_HELP, "URL")
