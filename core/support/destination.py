"""Writing into a user's folder, replacing only what flutui wrote there for the same study.

A hidden record in the folder holds each file's owner, with a few of its figures, and checksum.
"""

import fcntl
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.support.cache import file_digest
from core.support.errors import FlutuiError, InputError
from core.support.files import write_text
from core.support.owner import Owner

RECORD = ".flutui.json"
_DRAFTS = ".flutui-draft-"
_ENTRY_KEYS = {"job", "subject", "inputs", "study_file", "xxh128"}


class Occupied(InputError):
    """Writing would lose something. `replace` allows it."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"{reason} Write somewhere else, or add --replace.")
        self.reason = reason


@dataclass(frozen=True)
class Destination:
    folder: Path
    owner: Owner
    replace: bool = False
    inputs: Sequence[Path | None] = ()
    """Files and folders that are never written to, even with `replace`."""
    recognises: Callable[[Path], bool] = lambda _: False
    """Whether a file that the record lacks shows by its content that it is the owner's."""
    adds: bool = False
    """Whether files are only ever added, so that not even the owner's are replaced."""

    def check(self, names: Iterable[str]) -> None:
        """Raise if these files may not be written. Call it before long work."""
        try:
            self._check_folder()
            with _locked(self.folder):
                self._check_files(names)
        except OSError as error:
            raise InputError(f"Cannot write to {self.folder}: {error.strerror}.") from error

    def is_anothers(self, name: str) -> bool:
        """Whether the record says that flutui wrote this file for another owner."""
        entry = self._record().get(name)
        return entry is not None and not self.owner.matches(entry, self.folder.resolve())

    def write(self, files: Mapping[str, str | bytes]) -> list[Path]:
        self.check(files)
        with self.staging() as drafts:
            for name, content in files.items():
                (drafts / name).write_bytes(
                    content.encode() if isinstance(content, str) else content
                )
        return [self.folder / name for name in files]

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """Yield an empty folder. Its files move into place once all are whole and all may."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with ExitStack() as stack:
                with _locked(self.folder):
                    made = tempfile.TemporaryDirectory(prefix=_DRAFTS, dir=self.folder)
                    drafts = Path(stack.enter_context(made))
                    # The lock shows that its run is alive, and ends with the process.
                    stack.enter_context(_locked(drafts))
                yield drafts
                with _locked(self.folder):
                    self._publish(drafts)
                    self._clear_abandoned_drafts()
        except OSError as error:
            cause = error.strerror or error
            raise FlutuiError(f"Cannot write to {self.folder}: {cause}.") from error

    def _publish(self, drafts: Path) -> None:
        files = sorted(drafts.iterdir())
        self._check_files(file.name for file in files)
        record, owner = self._record(), self.owner.record(self.folder.resolve())
        for file in files:
            with file.open("rb") as content:
                os.fsync(content.fileno())
            versions = [file]
            if (target := self._target(file.name)).is_file() and not target.is_symlink():
                shutil.copymode(target, file)
                versions.append(target)
            # The record goes first and vouches for both versions, so a kill blocks no later run.
            record[file.name] = owner | {"xxh128": [file_digest(each) for each in versions]}
        write_text(drafts / RECORD, json.dumps(record) + "\n")
        (drafts / RECORD).replace(self.folder / RECORD)
        for file in files:
            file.replace(self._target(file.name))

    def _clear_abandoned_drafts(self) -> None:
        """Those of killed runs. One of another name counts only if it holds nothing but outputs."""
        outputs = {RECORD, *self._record()}
        for folder in self.folder.glob(".flutui-*"):
            with suppress(OSError), _locked(folder, wait=False) as is_free:
                names = {file.name for file in folder.iterdir()}
                if is_free and (folder.name.startswith(_DRAFTS) or names <= outputs):
                    shutil.rmtree(folder)

    def _check_folder(self) -> None:
        folder = Path(os.path.realpath(self.folder))
        nearest = next(each for each in (folder, *folder.parents) if each.exists())
        if not nearest.is_dir():
            raise InputError(f"Cannot write to {self.folder}: {nearest} is a file, not a folder.")
        if not os.access(nearest, os.W_OK):
            raise InputError(f"Cannot write to {self.folder}: you may not write to {nearest}.")

    def _check_files(self, names: Iterable[str]) -> None:
        record = self._record()
        reasons = [self._obstacle(name, record.get(name)) for name in names]
        if not self.replace and (found := list(filter(None, reasons))):
            more = f" {len(found) - 1} more would be replaced too." if len(found) > 1 else ""
            raise Occupied(found[0] + more)

    def _obstacle(self, name: str, entry: dict[str, Any] | None) -> str | None:
        """Why the file needs `replace`. What not even that allows is raised."""
        path, target = self.folder / name, self._target(name)
        touched = {os.path.realpath(each) for each in (self.folder, path)}
        for source in filter(None, self.inputs):
            if os.path.realpath(source) in touched:
                raise InputError(f"Writing {path} would change the input {source}. Name another.")
        if self.adds and os.path.lexists(path):
            raise InputError(f"{path} is already there, and is never replaced. Try again.")
        if target.is_symlink():
            return f"{path} is a link to somewhere outside its folder."
        if not target.exists():
            return None
        if not target.is_file():
            raise InputError(f"Cannot write {path}: it is not an ordinary file.")
        if entry is None:
            ours = not target.stat().st_size or self.recognises(target)
            return None if ours else f"{path} was not written by flutui for this study."
        if not self.owner.matches(entry, self.folder.resolve()):
            return f"{path} was written for another study."
        if file_digest(target) not in entry["xxh128"]:
            return f"{path} has been changed since flutui wrote it."
        return None

    def _target(self, name: str) -> Path:
        """A link is followed only within the folder. Any other is itself what gets replaced."""
        real = Path(os.path.realpath(self.folder / name))
        return real if real.is_relative_to(self.folder.resolve()) else self.folder / name

    def _record(self) -> dict[str, dict[str, Any]]:
        """The entries of the files that are still there. A damaged record vouches for none."""
        with suppress(OSError, ValueError, AttributeError):
            entries = json.loads((self.folder / RECORD).read_bytes())
            return {
                name: entry
                for name, entry in entries.items()
                if entry.keys() >= _ENTRY_KEYS and (self.folder / name).exists()
            }
        return {}


@contextmanager
def _locked(folder: Path, wait: bool = True) -> Iterator[bool]:
    """Runs that overlap take turns. Yields whether it got the lock: not all file systems can."""
    with ExitStack() as stack:
        is_held = False
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_held = True
        yield is_held
