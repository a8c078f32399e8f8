"""From the paths that a user gives to the bytes of each table: folders, archives, compression."""

import errno
import io
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath

from core.data.limits import check_bytes
from core.data.notes import about
from core.support.errors import Cancelled, FlutuiError, InputError
from core.support.files import ZIP_MAGIC, decompressing

TABLE_SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".json", ".parquet", ".xlsx", ".xlsm", ".xls"),
    *(".ods", ".zip", ".gz", ".bz2", ".xz", ".zst"),
)
_CANNOT_WRITE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS}
_WORKBOOK_PARTS = {"[Content_Types].xml", "META-INF/manifest.xml"}


def table_files(paths: Sequence[Path]) -> list[Path]:
    """Each file once, with a folder standing for the tables in it, in order of name."""
    files: dict[Path, Path] = {}
    for path in paths:
        with about(path):
            found = [path]
            if path.is_dir():
                found = sorted(f for f in path.iterdir() if _is_table(f) and f.is_file())
            if not found:
                raise InputError("the folder holds no table, such as a .csv or .xlsx file.")
        for file in found:
            with about(file):
                if not stat.S_ISREG(file.stat().st_mode):
                    raise InputError("it is not an ordinary file. Save the data to a file first.")
            files.setdefault(file.resolve(), file)
    return list(files.values())


def contents(file: Path) -> list[tuple[str, bytes]]:
    """The name and unpacked bytes of the file, or of each table in a zip archive."""
    with about(file):
        data = checked_size(file).read_bytes()
        packed = len(data)
        data = _decompressed(data, 0, packed)
        if not data.startswith(ZIP_MAGIC):
            return [(str(file), data)]
        import zipfile

        with undamaged("zip archive"), zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_bytes(unpacked_size(data), packed)
            if _WORKBOOK_PARTS & set(archive.namelist()):
                return [(str(file), data)]
            names = sorted({name for name in archive.namelist() if _is_table(PurePath(name))})
            if not names:
                raise InputError("the archive holds no table, such as a .csv or .xlsx file.")
            members, total = [], 0
            for name in names:
                member = _decompressed(archive.read(name), total, packed)
                total += unpacked_size(member)
                check_bytes(total, packed)
                members.append((f"{file}/{name}", member))
            return members


def checked_size(file: Path) -> Path:
    check_bytes(size := file.stat().st_size, size)
    return file


def unpacked_size(data: bytes) -> int:
    """The total size of the members of a zip archive or workbook, or else the data's own."""
    import zipfile

    if not data.startswith(ZIP_MAGIC):
        return len(data)
    return sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())


@contextmanager
def undamaged(kind: str) -> Iterator[None]:
    """Turn a library's failure on a file into one message. Each has its own exception types."""
    try:
        yield
    except (FlutuiError, Cancelled, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _CANNOT_WRITE:
            raise FlutuiError(
                f"Cannot write a temporary file: {error.strerror}. Make room, or set TMPDIR to "
                "another folder."
            ) from error
        cause = str(error).partition("\n")[0][:100].rstrip(".")
        raise InputError(f"it is not a sound {kind} ({cause}). Save or fetch it again.") from error


def _is_table(path: PurePath) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES and not path.name.startswith((".", "~$"))


def _decompressed(data: bytes, earlier: int, size: int) -> bytes:
    """Unpack within the limit for one file of `size` bytes, which has given `earlier` bytes."""
    packed, unpacked = io.BufferedReader(io.BytesIO(data)), io.BytesIO()
    with undamaged("compressed file"), decompressing(packed) as stream:
        if stream is packed:
            return data
        while block := stream.read(2**22):
            unpacked.write(block)
            check_bytes(unpacked.tell(), packed.tell())
            check_bytes(earlier + unpacked.tell(), size)
    return unpacked.getvalue()
