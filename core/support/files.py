"""Writing files so that a kill or a full disk never leaves half of one."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from core.support.errors import FlutuiError, InputError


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


def spare_inputs(out: Path, changed: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    """Refuse `out` if one of the files or folders that writing it would change is an input."""
    touched = {path.resolve() for path in changed}
    for source in filter(None, inputs):
        if source.resolve() in touched:
            raise InputError(f"Writing to {out} would change the input {source}. Name another.")


def output_file(path: Path, inputs: Iterable[Path | None]) -> Path:
    """`path`, checked before long work starts: it may not be an input, nor inside one."""
    target = path.resolve()
    if path.is_dir():
        raise InputError(f"--out {path} is a folder. Name the file to write.")
    folder = next(parent for parent in target.parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"Cannot write {path}: {folder} is no folder that you may write to.")
    spare_inputs(path, [target, *target.parents], inputs)
    return path


def state_folder() -> Path:
    """Where saved concepts and unsaved studies live. Unlike the cache, it is not safe to delete."""
    import platformdirs

    return Path(os.environ.get("FLUTUI_STATE_DIR") or platformdirs.user_data_path("flutui"))
