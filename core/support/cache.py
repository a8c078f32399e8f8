"""The disk cache: arrays and JSON, keyed by content, checked on reading and bounded in size.

An entry is a folder that is renamed into place once whole, so runs can share the cache. Any
failure to read or write an entry only means that its work is done again.
"""

import os
import shutil
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import xxhash

from core.support.errors import InputError

MAX_BYTES = 8 * 2**30
_ABANDONED_SECONDS = 3600
_SETTLED_SECONDS = 2
_CODE = (".py", ".txt")


@dataclass(frozen=True)
class Entry:
    """Numeric arrays (memory-mapped and read-only when reopened) and anything JSON can hold."""

    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    facts: Any = None


def cache_folder() -> Path:
    if chosen := os.environ.get("FLUTUI_CACHE_DIR"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("flutui")


def file_digest(path: Path) -> str:
    """The XXH3-128 hash of a file's bytes."""
    digest, block = xxhash.xxh3_128(), memoryview(bytearray(2**18))
    try:
        with path.open("rb", buffering=0) as file:
            while size := file.readinto(block):
                digest.update(block[:size])
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    return digest.hexdigest()


def array_digests(*arrays: np.ndarray) -> list[Any]:
    """A key for their content. Values lie a column at a time, so that order needs no copy."""
    return [(each.shape, xxhash.xxh3_128_hexdigest(each.ravel("F").data)) for each in arrays]


def file_stamp(status: os.stat_result) -> tuple[int, ...]:
    """What the file system changes when a file is written or replaced."""
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def remembered_digest(path: Path) -> str:
    """`file_digest`, not repeated for gigabytes that the file system says are untouched."""
    status = path.stat()
    # A second write within one tick of the file system's clock would leave no trace.
    if status.st_size < 2**24 or time.time() - status.st_ctime < _SETTLED_SECONDS:
        return file_digest(path)
    key = [str(path.resolve()), str(file_stamp(status))]
    return cached("digest", key, lambda: Entry(facts=file_digest(path))).facts


def cached(kind: str, key: Any, build: Callable[[], Entry]) -> Entry:
    """Reopen the entry for `key` (anything JSON can hold), or build and store it."""
    entry = load(kind, key)
    if entry is None:
        entry = build()
        store(kind, key, entry)
    return entry


def load(kind: str, key: Any) -> Entry | None:
    folder = _entry_folder(kind, key)
    if not folder.is_dir():
        return None
    try:
        digest = (folder / "digest").read_text()
        arrays = {file.stem: np.asarray(np.load(file, "r")) for file in folder.glob("*.npy")}
        entry = Entry(arrays, orjson.loads((folder / "facts.json").read_bytes()))
        # Checked last, which also catches another run replacing the entry meanwhile.
        if len(arrays) + 1 != len(digest.split()) or _folder_digest(folder) != digest:
            raise ValueError("damaged entry")
    except Exception:  # NumPy fails on a damaged header in many ways.
        shutil.rmtree(folder, ignore_errors=True)
        return None
    with suppress(OSError):
        os.utime(folder)
    return entry


def store(kind: str, key: Any, entry: Entry) -> None:
    folder = _entry_folder(kind, key)
    draft = folder.with_name(f".draft-{os.urandom(8).hex()}")
    try:
        with suppress(OSError):
            # Entries hold users' data, so only their owner may read them.
            folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft.mkdir()
            for name, array in entry.arrays.items():
                np.save(draft / f"{name}.npy", array, allow_pickle=False)
            (draft / "facts.json").write_bytes(orjson.dumps(entry.facts))
            (draft / "digest").write_text(_folder_digest(draft))
            shutil.rmtree(folder, ignore_errors=True)
            draft.rename(folder)
            _trim(folder.parent)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _entry_folder(kind: str, key: Any) -> Path:
    name = xxhash.xxh3_128_hexdigest(orjson.dumps([_code_digest(), key], default=str))
    return cache_folder() / "entries" / f"{kind}-{name}"


@cache
def _code_digest() -> str:
    """Stands for the version: it also tells apart two installs from different commits."""
    digest = xxhash.xxh3_128()
    for folder, inner, names in os.walk(Path(__file__).parents[1]):
        inner[:] = sorted(set(inner) - {"__pycache__"})
        for name in sorted(each for each in names if each.endswith(_CODE)):
            with open(f"{folder}/{name}", "rb", buffering=0) as file:  # noqa: PTH123 (for speed)
                digest.update(file.read())
    return digest.hexdigest()


def _folder_digest(folder: Path) -> str:
    files = sorted(file for file in folder.iterdir() if file.name != "digest")
    return " ".join(f"{file.name}:{file_digest(file)}" for file in files)


def _trim(entries: Path) -> None:
    """Drop abandoned drafts, then the least recently used entries past `MAX_BYTES`."""
    total = 0
    for folder in sorted(os.scandir(entries), key=lambda entry: -entry.stat().st_mtime):
        if folder.name.startswith("."):
            unwanted = time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS
        else:
            total += sum(file.stat().st_size for file in os.scandir(folder))
            unwanted = total > MAX_BYTES
        if unwanted:
            shutil.rmtree(folder, ignore_errors=True)
