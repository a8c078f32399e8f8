"""The settings that say which files to read and how."""

from dataclasses import dataclass
from pathlib import Path

from core.settings import Settings, many, path, setting, text


@dataclass(frozen=True, kw_only=True)
class ReadSettings(Settings):
    """How to read any table."""

    where: tuple[str, ...] = setting(
        (), many(text), "keep the rows with this value; repeats", "COLUMN=VALUE", repeats=True
    )


@dataclass(frozen=True, kw_only=True)
class DataSettings(ReadSettings):
    """Which queries and truth to join."""

    queries: tuple[Path, ...] = setting(
        (), many(path), "files or folders of query series", "QUERY_FILE", positional=True
    )
    truth: Path | None = setting(None, path, "the file of official rates", "FILE")
    truth_column: str | None = setting(None, text, "the truth file's column to estimate", "NAME")
