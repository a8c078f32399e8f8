"""The settings that say what was known when, and what may be learned from."""

import datetime as dt
import re
from dataclasses import dataclass
from typing import Any

from core.support.settings import Settings, date, many, setting, whole


def span(value: Any) -> str:
    """FROM:TO, with both dates in full."""
    parts = re.split(r"\s*(?::|\.\.| to )\s*", str(value).strip())
    try:
        first, last = map(date, parts)
    except ValueError:
        raise ValueError("expected two dates, as in 2020-03-01:2021-06-30") from None
    if first > last:
        raise ValueError("expected the earlier date first")
    return f"{first}:{last}"


@dataclass(frozen=True, kw_only=True)
class TimingSettings(Settings):
    as_of: dt.date | None = setting(
        None, date, "use only what had been reported by DATE, as if it were today", "DATE"
    )
    skip: tuple[str, ...] = setting(
        (), many(span), "learn nothing from these periods; repeats", "FROM:TO", repeats=True
    )
    trust: tuple[dt.date, ...] = setting(
        (), many(date), "that period's figure is right, however odd; repeats", "DATE", repeats=True
    )
    truth_delay: int = setting(1, whole(1), "the newest known truth is N periods old (1)", "N")
    report_days: int = setting(
        2, whole(0), "a backtest sees the reports up to N days after each period's end (2)", "N"
    )
