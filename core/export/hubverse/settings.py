"""The settings of a hubverse file."""

import datetime as dt
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.data.settings import condition
from core.support.settings import Settings, date, flag, many, path, setting, text

ALL = "all"
"""As a target: every one that the studies can fill."""
LONGEST_NAME = 14
"""The hubs ask for under 15 characters in a team's name, and in a model's."""


def _team(value: Any) -> str:
    name = rf"[A-Za-z0-9_]{{1,{LONGEST_NAME}}}"
    if not re.fullmatch(rf"{name}(-{name})?", text(value)):
        raise ValueError(
            f"expected TEAM or TEAM-MODEL, each of up to {LONGEST_NAME} letters, digits or _"
        )
    return text(value)


@dataclass(frozen=True, kw_only=True)
class HubSettings(Settings):
    hub: Path | None = setting(None, path, "hubverse: write to this hub's rules", "TASKS.json")
    team: str | None = setting(None, _team, "hubverse: TEAM or TEAM-MODEL, for the file", "NAME")
    location: str | None = setting(
        None, text, "hubverse: the hub's code for a single region, such as US or 06", "CODE"
    )
    target: tuple[str, ...] = setting(
        (), many(text), "hubverse: one of the hub's targets, or all; repeats", "NAME", repeats=True
    )
    samples: bool = setting(False, flag, "hubverse: add sample paths, as --target all does")
    reference_date: dt.date | None = setting(
        None, date, "hubverse: the round (default: the next one open, or the newest week)", "DATE"
    )
    horizon_zero: dt.date | None = setting(
        None, date, "hubverse: the last day of horizon 0, if the round does not tell", "DATE"
    )
    task: tuple[str, ...] = setting(
        (), many(condition), "hubverse: fill another column; repeats", "COLUMN=VALUE", repeats=True
    )
