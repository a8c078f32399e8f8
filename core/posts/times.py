"""Times as posts spell them, on the clock of the zone that periods are counted in."""

import re
import warnings
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from core.data.dates.periods import period_ends, period_numbers
from core.data.table import Frequency
from core.posts.settings import CountSettings
from core.support.errors import InputError

FREQUENCIES: dict[str, Frequency] = {"day": "daily", "week": "weekly", "month": "monthly"}
_WEEK_ENDS = {"mmwr": np.datetime64("1970-01-03"), "iso": np.datetime64("1970-01-04")}
_EARLIEST, _LATEST = np.datetime64("1980-01-01"), np.datetime64("2100-01-01")
_EITHER_ORDER = r"^(\d\d?)[-/.](\d\d?)[-/.](?:(\d{4})|(\d\d))\b,?"
_UNIX_TIME = r"[0-9]{9,19}(?:\.[0-9]+)?|[0-9]\.[0-9]+[eE]\+?[0-9]+"
_WITH_YEAR_AND_DAY = r"\d{4}.*\d\D+\d|\d\D.*\d{4}|^\d{8}|^\d\d?-\w{3}-\d\d"
_SPREADSHEET_DAYS = r"[3-6][0-9]{4}(?:\.[0-9]+)?"
_SPREADSHEET_START = np.datetime64("1899-12-30T00:00:00")
_ZONED = r":\d\d(?:\.\d+)? ?(?:[AaPp][Mm] )?(?:Z|UTC|GMT|[+-]\d\d)"
_ZONE_OFFSETS = {
    **{"EST": "-0500", "EDT": "-0400", "CST": "-0600", "CDT": "-0500", "MST": "-0700"},
    **{"MDT": "-0600", "PST": "-0800", "PDT": "-0700", "BST": "+0100", "CET": "+0100"},
    **{"CEST": "+0200", "JST": "+0900"},
}
# What pandas cannot parse, or parses wrongly: it takes GMT+2 to be two hours behind.
_REWRITES: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"(?:GMT|UTC)(?=[-+]\d)| \(.*\)$| [·-](?= )| at(?= )|[日\[\]]", ""),
    (r"[年月]", "-"),
    (r"(?<=/\d{4}):", " "),
    (r"(?<= [-+])(\d)\b", r"0\1"),
    (rf"\b({'|'.join(_ZONE_OFFSETS)})\b", lambda match: _ZONE_OFFSETS[match[0]]),
)
_SPELLINGS = ("ISO8601", "%a %b %d %H:%M:%S %z %Y", "mixed")


def settled_order(times: Iterable[str | None]) -> str | None:
    """'dmy' or 'mdy', from the first date that shows which; None if dates start with the year."""
    doubtful, others = "", 0
    for time in times:
        if match := re.match(_EITHER_ORDER, (time or "").strip()):
            first, second = int(match[1]), int(match[2])
            if (first > 12) != (second > 12):
                return "dmy" if first > 12 else "mdy"
            doubtful = doubtful or (match[0] if first != second else "")
        elif not doubtful and (others := others + 1) > 1000:
            return None
    if doubtful:
        raise InputError(
            f"its dates, such as {doubtful}, could start with the day or with the month. "
            "Say which with --date-order dmy or --date-order mdy."
        )
    return "dmy"


def local_times(texts: Sequence[str | None], settings: CountSettings) -> np.ndarray:
    """datetime64[s], with NaT for whatever is no plausible time."""
    codes, distinct = pd.factorize(pd.Series(texts, dtype=object).fillna(""))
    written = pd.Series(distinct, dtype="string").str.strip()
    if settings.date_order:
        written = _year_first(written, settings.date_order)
    written = written.str.replace(r"^((?:19|20)\d{6})((?:\d\d){1,3})$", r"\1T\2", regex=True)
    is_unix = written.str.fullmatch(_UNIX_TIME).to_numpy(bool)
    times = np.full(len(written), "NaT", "datetime64[s]")
    seconds = written[is_unix].astype(float).to_numpy().clip(0, 1e19)
    for _ in ("milliseconds", "microseconds", "nanoseconds"):
        seconds = np.where(seconds > 1e11, seconds / 1000, seconds)
    times[is_unix] = seconds.astype(np.int64)
    is_serial = written.str.fullmatch(_SPREADSHEET_DAYS).to_numpy(bool)
    days = written[is_serial].astype(float).to_numpy()
    times[is_serial] = _SPREADSHEET_START + np.round(days * 86400).astype("timedelta64[s]")
    # Without a year and a day, a lenient parser would make them up.
    dated = written.str.contains(_WITH_YEAR_AND_DAY).to_numpy(bool)
    for spelling in _SPELLINGS:
        if (left := np.isnat(times) & dated).any():
            for pattern, plainer in _REWRITES if spelling == "mixed" else ():
                written[left] = written[left].str.replace(re.compile(pattern), plainer, regex=True)
            with warnings.catch_warnings(action="ignore"):
                parsed = pd.to_datetime(written[left], format=spelling, utc=True, errors="coerce")
            times[left] = parsed.dt.tz_localize(None).to_numpy("datetime64[s]")
    times[(times < _EARLIEST) | (times >= _LATEST)] = np.datetime64("NaT", "s")

    zoned = is_unix | written.str.contains(_ZONED).to_numpy(bool)
    times[zoned] = _moved(times[zoned], "UTC", settings.timezone)
    if settings.written_in:
        timed = ~zoned & written.str.contains(":").to_numpy(bool)
        times[timed] = _moved(times[timed], settings.written_in, settings.timezone)
    return times[codes]


def periods_of(times: np.ndarray, settings: CountSettings) -> np.ndarray:
    days = times.astype("datetime64[D]")
    return period_numbers(days, _WEEK_ENDS[settings.week_system], FREQUENCIES[settings.period])


def ends_of(periods: np.ndarray, settings: CountSettings) -> np.ndarray:
    return period_ends(periods, _WEEK_ENDS[settings.week_system], FREQUENCIES[settings.period])


def _year_first(written: pd.Series, order: str) -> pd.Series:
    def rewrite(match: re.Match[str]) -> str:
        day, month = match.group(1, 2) if order == "dmy" else match.group(2, 1)
        return f"{match[3] or '20' + match[4]}-{month:0>2}-{day:0>2}"

    return written.str.replace(_EITHER_ORDER, rewrite, regex=True)


def _moved(times: np.ndarray, source: str, target: str) -> np.ndarray:
    summer = np.zeros(len(times), bool)
    index = pd.DatetimeIndex(times).tz_localize(source, summer, "shift_forward")
    return index.tz_convert(target).tz_localize(None).to_numpy("datetime64[s]")
