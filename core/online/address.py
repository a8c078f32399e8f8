"""Dated copies, or vintages, of a table that an agency overwrites at one address."""

import datetime as dt
import re
import tempfile
from pathlib import Path, PurePosixPath

import httpx
import xxhash

from core.data.files.formats import open_sheets
from core.data.files.sources import contents
from core.data.notes import Notes, Unrelated, about
from core.data.series.folders import files_in, title_of
from core.data.series.sources import read_sources
from core.data.settings import ReadSettings
from core.data.tables.rows import Request
from core.online.saving import Fetched
from core.online.settings import AddressSettings
from core.support.destination import Destination
from core.support.download import Service
from core.support.errors import FlutuiError, InputError
from core.support.owner import Owner
from core.support.progress import SILENT, Monitor

_LONGEST_NAME = 80


def fetch_address(settings: AddressSettings, monitor: Monitor = SILENT) -> Fetched:
    """Save today's copy, unless it is the same as the newest one in the folder."""
    url, folder = _checked_url(settings.address), settings.out
    if folder is None:
        raise InputError("Name a folder for the dated copies with --out FOLDER.")
    stem, suffix = _file_name(url)
    # A mirror has the same path. Only a digest is kept, since the query may hold a key.
    destination = Destination(
        folder, Owner("url", xxhash.xxh3_64_hexdigest(url.raw_path)), adds=True
    )
    destination.check([])
    newest = _newest_copy(folder, stem, suffix)
    if newest and destination.is_anothers(newest.name):
        raise InputError(
            f"{newest} came from another address, and the two would be read as reports of one "
            "series. Give this address a folder of its own."
        )
    monitor.step(f"Fetching {stem}{suffix}")
    with Service(str(url.copy_with(raw_path=b"/", fragment=None)), monitor) as service:
        body = service.get(url.raw_path.decode()[1:])
    if body is None:
        raise FlutuiError(f"{url.host} has nothing at that address (404). Nothing was written.")
    if newest and newest.read_bytes() == body:
        return Fetched(newest, "the address has not changed since", is_new=False)
    try:
        questions = _questions(body, stem + suffix, settings.part(ReadSettings), monitor)
    except InputError as error:
        raise FlutuiError(
            f"{url.host} sent no table of dates: {error} Nothing was written."
        ) from error
    now = dt.datetime.now()
    name = f"{stem}_{now:%Y-%m-%d}"
    if newest and newest.name.startswith(name):
        name += f"T{now:%H%M%S}"
    (path,) = destination.write({name + suffix: body})
    return Fetched(path, f"{len(body):,} bytes from {url.host}", questions)


def _checked_url(addresses: tuple[str, ...]) -> httpx.URL:
    try:
        url = httpx.URL(addresses[0] if len(addresses) == 1 else "")
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError("Give one address, such as https://example.org/cases.csv.")
    return url


def _file_name(url: httpx.URL) -> tuple[str, str]:
    """The stem and the suffix. A table's format is told by its content, so .csv does for any."""
    name = re.sub(r"[^\w.-]+", "-", PurePosixPath(url.path).name).strip(".-_") or "download"
    stem = title_of(PurePosixPath(name))
    return stem[:_LONGEST_NAME], name.removeprefix(stem) or ".csv"


def _newest_copy(folder: Path, stem: str, suffix: str) -> Path | None:
    dated = re.compile(rf"{re.escape(stem)}_\d{{4}}-\d\d-\d\d(T\d{{6}})?{re.escape(suffix)}")
    return max((file for file in folder.glob("*") if dated.fullmatch(file.name)), default=None)


def _questions(body: bytes, name: str, settings: ReadSettings, monitor: Monitor) -> tuple[str, ...]:
    """What the reader would ask of this table. Raises if it is none, or has no dated numbers.

    A question does not stop the saving, since this week's copy cannot be fetched later.
    """
    with tempfile.TemporaryDirectory() as trial:
        (file := Path(trial, name)).write_bytes(body)
        is_table = False
        try:
            with about(file):
                for _, data in contents(file):
                    open_sheets(data, settings, Notes(), monitor)
            is_table = True
            list(read_sources(files_in([file]), Request(settings), Notes(), monitor))
        except InputError as error:
            cause = str(error).replace(f"{file}: ", "").replace(f"{trial}/", "")
            if not is_table or isinstance(error, Unrelated):
                raise InputError(cause) from error
            return (f"The copy was saved, but cannot be read as it stands: {cause}",)
    return ()
