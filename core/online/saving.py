"""What every download shares: where it may be written, and what is said of it."""

import datetime as dt
from dataclasses import dataclass
from pathlib import Path

from core.support.destination import Destination
from core.support.errors import InputError
from core.support.owner import Owner


@dataclass(frozen=True)
class Fetched:
    path: Path
    summary: str
    warnings: tuple[str, ...] = ()


def destination_of(out: Path, replace: bool, owner: Owner, start: str) -> Destination:
    """Checked before the download. An earlier one with no record is known by how it starts."""

    def starts_alike(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(len(start.encode())) == start.encode()

    if out.is_dir():
        raise InputError(f"{out} is a folder. Name a file with --out.")
    destination = Destination(out.parent, owner, replace, recognises=starts_alike)
    destination.check([out.name])
    return destination


def staleness(newest: dt.date, wanted: dt.date, allowed_days: int) -> tuple[str, ...]:
    if (age := (wanted - newest).days) <= allowed_days:
        return ()
    return (f"The reply is stale: its newest date is {newest}, {age} days before {wanted}.",)
