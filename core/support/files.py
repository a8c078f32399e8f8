"""Writing files whole or not at all, and reading those that are compressed or exceed memory."""

import io
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import IO, Any, BinaryIO

from core.support.errors import FlutuiError, InputError

ZIP_MAGIC = b"PK\x03\x04"
_COMPRESSORS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_HEAD_BYTES = 2**16


@contextmanager
def atomic_writer(path: Path) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path` only once it is whole."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        if target.exists() and not target.is_file():
            raise OSError(0, "it is not an ordinary file")
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise FlutuiError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_text(path: Path, text: str) -> None:
    with atomic_writer(path) as file:
        file.write(text.encode())


def state_folder() -> Path:
    """Where saved concepts and unsaved studies live. Unlike the cache, it is not safe to delete."""
    import platformdirs

    return Path(os.environ.get("FLUTUI_STATE_DIR") or platformdirs.user_data_path("flutui"))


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
        data: Any = _only_member(file) if file.peek().startswith(ZIP_MAGIC) else decompressing(file)
        if data is not file:
            data = stack.enter_context(io.BufferedReader(data, _HEAD_BYTES))
        yield Stream(data, data.peek(_HEAD_BYTES), data is not file, file, path.stat().st_size)


def decompressing(file: "io.BufferedReader[Any]") -> Any:
    """A reader of the unpacked bytes, which is the file itself if it is not compressed."""
    magic = file.peek()
    if magic.startswith(_ZSTD_MAGIC):
        import pyarrow as pa

        return pa.CompressedInputStream(file, "zstd")
    module = next((name for start, name in _COMPRESSORS.items() if magic.startswith(start)), None)
    return import_module(module).open(file) if module else file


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
