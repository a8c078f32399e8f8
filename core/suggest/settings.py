"""The settings of `suggest`."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.concepts.settings import ConceptSettings
from core.support.settings import many, path, setting, text, whole


def place_code(value: Any) -> str:
    code = text(value).upper()
    if not re.fullmatch(r"[A-Z]{2}(-[A-Z0-9]{1,3}){0,2}", code):
        raise ValueError("expected a country or a part of one, such as DE or US-TX")
    return re.sub("^UK", "GB", code)


@dataclass(frozen=True, kw_only=True)
class SuggestSettings(ConceptSettings):
    texts: tuple[Path, ...] = setting(
        (), many(path), "files with a text on each line, to rank", "TEXTS", positional=True
    )
    geo: str | None = setting(
        None, place_code, "the place in the links, such as DE or US-TX (the world)", "CODE"
    )
    anchor: str | None = setting(None, text, "the term that every link has", "TERM")
    links: int = setting(6, whole(0), "give at most N links (6)", "N")
