"""Unsaved studies, kept on disk so that a kill or a dropped connection loses no edit.

Each running app holds a lock on its own draft. The system drops the lock when the process ends,
however it ends, so a draft that can be locked has been left behind.
"""

import datetime as dt
import fcntl
import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from core.study.file import open_study, save_study
from core.study.settings import Study
from core.support.errors import FlutuiError
from core.support.files import state_folder


class Draft:
    """A study file, beside a lock file that names the study's own file, if it has one."""

    def __init__(self, file: Path | None = None) -> None:
        self.file = file or _folder() / f"{os.urandom(8).hex()}.toml"
        self._lock_file = self.file.with_suffix(".lock")
        self._lock: BinaryIO | None = None

    def write(self, study: Study, origin: Path | None) -> None:
        try:
            if self._lock is None:
                self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._claim().write(os.fsencode(origin.absolute()) if origin else b"")
        except OSError as error:
            raise FlutuiError(f"Cannot write {self.file}: {error.strerror}.") from error
        save_study(study, self.file)

    def read(self) -> tuple[Study, Path | None]:
        origin = self._lock_file.read_bytes()
        return open_study(self.file), Path(os.fsdecode(origin)) if origin else None

    @property
    def written(self) -> dt.datetime:
        return dt.datetime.fromtimestamp(self.file.stat().st_mtime)

    def release(self) -> None:
        """Leave the draft for a later start to offer."""
        if self._lock:
            self._lock.close()
            self._lock = None

    def discard(self) -> None:
        if self._lock:
            with suppress(OSError):
                self.file.unlink(missing_ok=True)
                self._lock_file.unlink()
        self.release()

    def _claim(self) -> BinaryIO:
        lock = self._lock_file.open("ab", buffering=0)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            lock.close()
            raise
        self._lock = lock
        return lock


def abandoned_drafts() -> list[Draft]:
    """The readable drafts that no running app holds, newest first. Release or discard each."""
    found = []
    for draft in map(Draft, _folder().glob("*.toml")):
        try:
            draft._claim()
            draft.read()
            found.append((draft.written, draft))
        except (OSError, FlutuiError):
            draft.release()
    return [draft for _, draft in sorted(found, key=lambda each: each[0], reverse=True)]


def _folder() -> Path:
    return state_folder() / "drafts"
