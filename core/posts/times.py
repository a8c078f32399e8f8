"""Times as posts spell them, on the clock of the zone that periods are counted in."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from core.data.dates.periods import calendar_days, period_ends, period_numbers
from core.data.dates.stamps import DAY_FORMS, split_time, stamp, stamps
from core.data.table import Frequency
from core.posts.settings import CountSettings
from core.support.errors import InputError

FREQUENCIES: dict[str, Frequency] = {"day": "daily", "week": "weekly", "month": "monthly"}
_WEEK_ENDS = {"mmwr": np.datetime64("1970-01-03"), "iso": np.datetime64("1970-01-04")}
_EARLIEST, _LATEST = np.datetime64("1980-01-01"), np.datetime64("2100-01-01")
_Times = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The times, whether each is in UTC, and whether it has a time of day in an unknown zone."""


def settled_order(times: Iterable[str | None]) -> str | None:
    """'dmy' or 'mdy', from the first date that shows which; None if dates start with the year."""
    doubtful, others = "", 0
    for time in times:
        if (found := stamp((time or "").strip())) and found.form == "either":
            if (found.first > 12) != (found.second > 12):
                return "dmy" if found.first > 12 else "mdy"
            doubtful = doubtful or (time or "") * (found.first != found.second)
        elif not doubtful and (others := others + 1) > 1000:
            return None
    if doubtful:
        raise InputError(
            f"its dates, such as {doubtful}, could start with the day or with the month. "
            "Say which with --date-order dmy or --date-order mdy."
        )
    return "dmy"


def local_times(texts: pa.Array, settings: CountSettings) -> np.ndarray:
    """datetime64[s], with NaT for whatever is no plausible time."""
    plain = None if settings.written_in else _all_iso(texts)
    times, zoned, timed = plain or _read(texts.to_pylist(), settings)
    times[(times < _EARLIEST) | (times >= _LATEST)] = np.datetime64("NaT", "s")
    times[zoned] = _moved(times[zoned], "UTC", settings.timezone)
    if settings.written_in:
        times[timed] = _moved(times[timed], settings.written_in, settings.timezone)
    return times


def periods_of(times: np.ndarray, settings: CountSettings) -> np.ndarray:
    days = times.astype("datetime64[D]")
    return period_numbers(days, _WEEK_ENDS[settings.week_system], FREQUENCIES[settings.period])


def ends_of(periods: np.ndarray, settings: CountSettings) -> np.ndarray:
    return period_ends(periods, _WEEK_ENDS[settings.week_system], FREQUENCIES[settings.period])


def _all_iso(cells: pa.Array) -> _Times | None:
    """Arrow reads a batch that is all ISO 8601 ten times faster than `_read` does."""
    for zone in ("UTC", None):
        with suppress(pa.ArrowInvalid):
            cells[:1].cast(kind := pa.timestamp("us", zone))
            times = cells.cast(kind).to_numpy(zero_copy_only=False).astype("datetime64[s]")
            return times, np.full(len(times), bool(zone)), np.zeros(len(times), bool)
    return None


def _read(texts: Sequence[str | None], settings: CountSettings) -> _Times:
    written, *clocks = zip(*(split_time(text or "") for text in (*texts, "")), strict=True)
    seconds, ahead = np.array(clocks, float)[:, :-1]
    # Many times share a day, so each day is read once.
    places, days = pd.factorize(np.array(written, object))
    order = settings.date_order
    parts = [
        each.day(order == "dmy" if order else each.first > 12)
        if each and each.form in DAY_FORMS
        else (0, 0, 0)
        for each in stamps(days.tolist())
    ]
    midnights = calendar_days(*np.array(parts).T)[places[:-1]]
    times = midnights + (np.nan_to_num(seconds) - np.nan_to_num(ahead)).astype("timedelta64[s]")
    zoned = ~np.isnan(ahead)
    return times, zoned, ~zoned & ~np.isnan(seconds) & (midnights >= _EARLIEST)


def _moved(times: np.ndarray, source: str, target: str) -> np.ndarray:
    summer = np.zeros(len(times), bool)
    index = pd.DatetimeIndex(times).tz_localize(source, summer, "shift_forward")
    return index.tz_convert(target).tz_localize(None).to_numpy("datetime64[s]")
