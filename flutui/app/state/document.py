"""The study being edited: its file, its undo history and its draft."""

import os
from pathlib import Path

from core.study.drafts import Draft
from core.study.file import open_study_and_jobs, sample_path, save_study
from core.study.jobs import JobSettings
from core.study.settings import Study
from core.support.errors import FlutuiError
from core.support.text import printable

_Settings = tuple[Study, JobSettings]
_SAMPLE_FOLDER = sample_path().parent.resolve()


class Document:
    def __init__(self, study: Study, path: Path | None) -> None:
        self._draft = Draft()
        self.draft_problem = ""
        self.version = 0
        """Rises with each step of the undo history, so a typed word has one version."""
        self.open(study, path)

    def open(self, study: Study, path: Path | None) -> None:
        """Start on another study. Unsaved edits to this one stay behind as a draft."""
        jobs = open_study_and_jobs(path)[1] if path and path.is_file() else JobSettings()
        self._draft.release()
        self._draft = Draft()
        self._undo: list[_Settings] = []
        self._redo: list[_Settings] = []
        self.path = None if path and in_sample(path) else path
        self._saved = study, jobs
        self._on_disk = _content(self.path)
        self._become(study, jobs)

    def recover(self, draft: Draft) -> None:
        """Take up a draft of this study, as one edit."""
        self.edit(*draft.read())
        file = self.path if self._on_disk else None
        if file and file.stat().st_mtime > draft.written.timestamp():
            # The draft knows nothing of what was saved after it.
            self._on_disk = b""

    @property
    def simulated(self) -> bool:
        return is_simulated(self.study)

    @property
    def unsaved(self) -> bool:
        return (self.study, self.job_settings) != self._saved

    @property
    def title(self) -> str:
        return title_of(self.study, self.path)

    @property
    def changed_on_disk(self) -> bool:
        """Whether another program has written the study's file since it was opened or saved."""
        return _content(self.path) not in (self._on_disk, None)

    def edit(self, study: Study, jobs: JobSettings, is_typed: bool = False) -> None:
        """Edits that are typed in a row undo as one."""
        if not (is_typed and self._is_typing):
            self._undo.append((self.study, self.job_settings))
        self._redo.clear()
        self._become(study, jobs, is_typed)

    def end_typing(self) -> None:
        self._is_typing = False

    def undo(self, redo: bool = False) -> bool:
        source, target = (self._redo, self._undo) if redo else (self._undo, self._redo)
        if not source:
            return False
        target.append((self.study, self.job_settings))
        self._become(*source.pop())
        return True

    def save(self, path: Path) -> None:
        save_study(self.study, path, self.job_settings)
        self.path, self._on_disk = path, _content(path)
        self._saved = self.study, self.job_settings
        self.back_up()

    def back_up(self) -> None:
        """Keep a draft for as long as there are unsaved edits."""
        self.draft_problem = ""
        try:
            if self.unsaved:
                self._draft.write(self.study, self.job_settings, self.path, self._saved[0])
            else:
                self._draft.discard()
        except FlutuiError as error:
            self.draft_problem = f"Edits are not being backed up, so save them. {error}"

    def close(self) -> None:
        self._draft.release()

    def _become(self, study: Study, jobs: JobSettings, is_typed: bool = False) -> None:
        self.version += not (is_typed and self._is_typing)
        self.study, self.job_settings, self._is_typing = study, jobs, is_typed


def in_sample(path: Path) -> bool:
    return Path(os.path.realpath(path)).parent == _SAMPLE_FOLDER


def is_simulated(study: Study) -> bool:
    return any(map(in_sample, study.queries))


def title_of(study: Study, path: Path | None) -> str:
    if is_simulated(study):
        return f"{printable(path.name)} (simulated)" if path else "simulated sample"
    file = path or next(iter(study.files()), None)
    return printable(file.name) if file else "no data"


def _content(path: Path | None) -> bytes | None:
    try:
        return path.read_bytes() if path else None
    except OSError:
        return None
