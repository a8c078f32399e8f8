"""Reading a file that may be compressed, or larger than memory, from start to end."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from core.errors import InputError

COMPRESSORS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_ZIP_MAGIC = b"PK\x03\x04"
_HEAD_BYTES = 2**16


@dataclass(frozen=True)
class Stream:
    data: IO[bytes]
    """The unpacked bytes."""
    head: bytes
    """The first of them, which `data` still holds."""
    is_packed: bool
    _file: IO[bytes]
    _size: int

    def fraction(self) -> float:
        """How much of the file has been read."""
        return min(self._file.tell() / (self._size or 1), 1)


@contextmanager
def open_stream(path: Path) -> Iterator[Stream]:
    """The compression is told by the first bytes. A zip archive must hold one file."""
    with ExitStack() as stack:
        file = stack.enter_context(io.BufferedReader(io.FileIO(path), _HEAD_BYTES))
        magic = file.peek(8)
        data: Any = file
        if module := next((m for start, m in COMPRESSORS.items() if magic.startswith(start)), None):
            data = import_module(module).open(file)
        elif magic.startswith(_ZSTD_MAGIC):
            import pyarrow as pa

            data = pa.CompressedInputStream(file, "zstd")
        elif magic.startswith(_ZIP_MAGIC):
            data = _only_member(file)
        if data is not file:
            data = stack.enter_context(io.BufferedReader(data, _HEAD_BYTES))
        yield Stream(data, data.peek(_HEAD_BYTES), data is not file, file, path.stat().st_size)


def _only_member(file: IO[bytes]) -> IO[bytes]:
    import zipfile

    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if name.rpartition("/")[2][:1] not in ("", ".")]
    if len(names) != 1:
        raise InputError(
            f"it is an archive of {len(names)} files, or a workbook. Unpack it, or save it as "
            "CSV, and name the file to read."
        )
    return archive.open(names[0])


def output_file(path: Path, inputs: Iterable[Path | None]) -> Path:
    """`path`, checked before long work starts: it may not be an input, nor inside one."""
    target = path.resolve()
    if path.is_dir():
        raise InputError(f"--out {path} is a folder. Name the file to write.")
    folder = next(parent for parent in target.parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"Cannot write {path}: {folder} is no folder that you may write to.")
    for source in filter(None, inputs):
        if source.resolve() in (target, *target.parents):
            raise InputError(f"Writing {path} would change the input {source}. Name another file.")
    return path
