"""Unsaved studies, kept on disk so that a kill or a dropped connection loses no edit.

Each running app holds a lock on its own draft. The system drops the lock when the process ends,
however it ends, so a draft that can be locked has been left behind.
"""

import datetime as dt
import fcntl
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from core.data.settings import DataSettings
from core.study.file import open_study_and_jobs, study_text
from core.study.jobs import JobSettings
from core.study.settings import Study
from core.support.errors import FlutuiError
from core.support.files import state_folder, write_text


class Draft:
    """A study file, beside a lock file that says which study it is a draft of.

    The lock file holds the study's own path, if it has one, then a NUL and the data that it had
    when it was opened.
    """

    def __init__(self, file: Path | None = None) -> None:
        self.file = file or _folder() / f"{os.urandom(8).hex()}.toml"
        self._lock_file = self.file.with_suffix(".lock")
        self._lock: BinaryIO | None = None

    def write(self, study: Study, jobs: JobSettings, origin: Path | None, opened: Study) -> None:
        """`opened` is the study before its edits."""
        try:
            if self._lock is None:
                self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                path = os.fsencode(origin.absolute()) if origin else b""
                self._claim().write(path + b"\0" + _data_of(opened))
        except OSError as error:
            raise FlutuiError(f"Cannot write {self.file}: {error.strerror}.") from error
        write_text(self.file, study_text(study, self.file, jobs, afresh=True))

    def read(self) -> tuple[Study, JobSettings]:
        return open_study_and_jobs(self.file)

    def is_of(self, study: Study, path: Path | None) -> bool:
        """A saved study is known by its file, and any other by its data."""
        origin, _, opened = self._lock_file.read_bytes().partition(b"\0")
        drafted, _jobs = self.read()
        if origin and path:
            return os.path.realpath(os.fsdecode(origin)) == os.path.realpath(path)
        if origin or path:
            return False
        if not opened:
            # Release 1.0.0 did not record it.
            return drafted.files() == study.absolute().files()
        return _data_of(study) in (opened, _data_of(drafted))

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


def abandoned_drafts(study: Study, path: Path | None) -> list[Draft]:
    """This study's drafts that no running app holds, newest first. Release or discard each."""
    found = []
    for draft in map(Draft, _folder().glob("*.toml")):
        try:
            if draft.is_of(study, path):
                draft._claim()
                found.append((draft.written, draft))
        except (OSError, FlutuiError):
            draft.release()
    return [draft for _, draft in sorted(found, key=lambda each: each[0], reverse=True)]


def _data_of(study: Study) -> bytes:
    chosen = study.part(DataSettings).absolute().chosen()
    return json.dumps(chosen, sort_keys=True, default=str).encode()


def _folder() -> Path:
    return state_folder() / "drafts"
