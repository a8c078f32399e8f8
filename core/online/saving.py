"""What every download shares: where it may be written, its reports, and what is said of it."""

import csv
import datetime as dt
import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from core.support.destination import Destination
from core.support.errors import FlutuiError, InputError
from core.support.owner import Owner

Reports = dict[dt.date, dict[dt.date, float]]
"""One region's figures by week, and then by the day of the report, oldest first."""


@dataclass(frozen=True)
class Fetched:
    path: Path
    summary: str
    warnings: tuple[str, ...] = ()
    is_new: bool = True


def destination_of(out: Path, replace: bool, owner: Owner, start: str | None) -> Destination:
    """Check where a download goes. An earlier one with no record is known by how it starts."""

    def starts_alike(path: Path) -> bool:
        with path.open("rb") as file:
            return start is not None and file.read(len(start.encode())) == start.encode()

    if out.is_dir():
        raise InputError(f"{out} is a folder. Name a file with --out.")
    destination = Destination(out.parent, owner, replace, recognises=starts_alike)
    destination.check([out.name])
    return destination


def report_day(as_of: dt.date | None) -> dt.date:
    if as_of and as_of > dt.date.today():
        raise InputError(f"--as-of {as_of} is in the future. Leave it out for the newest figures.")
    return as_of or dt.date.today()


def changes(regions: Mapping[str, Reports]) -> Iterator[tuple[dt.date, dt.date, str, float]]:
    """The week, report day, region and value of each figure that a report added or changed."""
    for week in sorted(set().union(*regions.values())):
        for name, reports in regions.items():
            before = None
            for day, value in reports.get(week, {}).items():
                if value != before:
                    yield week, day, name, value
                before = value


def staleness(newest: dt.date, wanted: dt.date, allowed_days: int) -> tuple[str, ...]:
    if (age := (wanted - newest).days) <= allowed_days:
        return ()
    return (f"The reply is stale: its newest date is {newest}, {age} days before {wanted}.",)


@contextmanager
def expecting(what: str, host: str) -> Iterator[None]:
    """Turn any failure to parse a reply into one message."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, csv.Error) as error:
        raise FlutuiError(f"{host} did not send {what}") from error


def csv_rows(body: bytes, needed: set[str]) -> Iterator[dict[str, str]]:
    """The rows of a reply. Raises `ValueError` unless it has the `needed` columns."""
    rows = csv.DictReader(io.StringIO(body.decode("utf-8-sig")), restval="")
    if not needed.issubset(rows.fieldnames or ()):
        raise ValueError("columns are missing")
    return rows
