"""Studies as TOML files: a format version, then the settings, with paths relative to the file."""

import os
import tomllib
from dataclasses import fields
from importlib.resources import files
from pathlib import Path
from typing import Any

from core.concepts.concept import PRESETS
from core.embeddings.settings import NamedInFile
from core.study.frames import is_in_memory
from core.study.jobs import JobSettings
from core.study.settings import Study
from core.support.errors import InputError
from core.support.files import write_text
from core.support.settings import SettingsT, suggestion

STUDY_FORMAT = 1
_MAX_BYTES = 2**24
_SEE_HELP = " See 'flutui --help' for the settings."


def open_study(path: Path | str) -> Study:
    return open_study_and_jobs(path)[0]


def open_study_and_jobs(path: Path | str) -> tuple[Study, JobSettings]:
    path = Path(path)
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
        if len(content) > _MAX_BYTES:
            raise InputError(f"it is over the limit of {_MAX_BYTES >> 20} MB for a study.")
        return _parsed(tomllib.loads(content.decode("utf-8-sig")), path.parent)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from error


def save_study(study: Study, path: Path | str, jobs: JobSettings | None = None) -> None:
    """Write the settings that differ from their defaults.

    The file's comments are kept, and so are its jobs' settings unless `jobs` gives others.
    """
    write_text(Path(path), study_text(study, Path(path), jobs))


def study_text(
    study: Study, path: Path, jobs: JobSettings | None = None, afresh: bool = False
) -> str:
    """What `path` holds once the study is saved there. `afresh` keeps nothing that is in it."""
    import tomli_w

    if path.suffix.lower() != ".toml":
        raise InputError(f"A study's name ends in .toml, and {path.name!r} does not.")
    if any(map(is_in_memory, study.files())):
        raise InputError("A study file names its data. Save the DataFrames as files first.")
    if study.concept and study.concept.upper() not in PRESETS:
        # A saved concept exists on this machine only, so the file gets its words.
        concept = study.resolved_concept()
        study = study.changed(concept=None, positive=concept.positive, negative=concept.negative)
    folder = path.parent.resolve()
    try:
        before = open_study_and_jobs(path) if path.is_file() and not afresh else None
    except InputError:
        before = None
    if before is None:
        return tomli_w.dumps({"format": STUDY_FORMAT} | _document(study, jobs, folder))
    from core.study.comments import rewritten

    old, new = _document(*before, folder), _document(study, jobs or before[1], folder)
    return rewritten(path.read_text("utf-8-sig"), old, new, _setting_of)


def sample_path(regional: bool = False) -> Path:
    return Path(str(files("sample_data"))) / ("regions.toml" if regional else "study.toml")


def sample_study(regional: bool = False) -> Study:
    """A simulated study that ships with flutui: of one region, or of several."""
    return open_study(sample_path(regional))


def _parsed(document: dict[str, Any], folder: Path) -> tuple[Study, JobSettings]:
    values = _by_setting(document)
    version = values.pop("format", STUDY_FORMAT)
    if str(version) != str(STUDY_FORMAT):
        raise InputError(
            f"it has format {version!r}, and this flutui reads format {STUDY_FORMAT}. "
            "Upgrade flutui."
        )
    if isinstance(values.get("embeddings"), str):
        values["embeddings"] = NamedInFile(values["embeddings"])
    jobs = {}
    for job, default in vars(JobSettings()).items():
        table = values.pop(job, {})
        if not isinstance(table, dict):
            raise InputError(f"{job!r} is not a setting. Put its settings under a line [{job}].")
        jobs[job] = _settings(type(default), _by_setting(table), job).absolute(folder)
    return _settings(Study, values).absolute(folder), JobSettings(**jobs)


def _by_setting(table: dict[str, Any]) -> dict[str, Any]:
    values = {_setting_of(key): value for key, value in table.items()}
    if len(values) < len(table):
        raise InputError("a key is given twice, in two spellings. Keep one.")
    return values


def _settings(kind: type[SettingsT], values: dict[str, Any], job: str = "") -> SettingsT:
    known = [each.name for each in fields(kind)]
    for key in values:
        if key in known:
            continue
        if job:
            hint = suggestion(key, known) or " The study's own settings go above the first table."
            raise InputError(f"unknown key {key!r} under [{job}].{hint}")
        hint = suggestion(key, [*known, "format", *vars(JobSettings())])
        raise InputError(f"unknown key {key!r}.{hint or _SEE_HELP}")
    return kind(**values)


def _document(study: Study, jobs: JobSettings | None, folder: Path) -> dict[str, Any]:
    """The chosen settings as TOML's values, with paths relative to `folder`."""
    chosen = study.absolute().chosen()
    if study.embeddings and Path(chosen["embeddings"]).is_absolute():
        # The leading dot tells a file from a hub model's name, even once the file is gone.
        relative = _stored(Path(chosen["embeddings"]), folder)
        chosen["embeddings"] = relative if relative.startswith(".") else f"./{relative}"
    first = {name: chosen[name] for name in ("queries", "truth") if name in chosen}
    parts = vars(jobs or JobSettings()).items()
    tables = {job: settings.absolute().chosen() for job, settings in parts if settings.chosen()}
    return {name: _stored(value, folder) for name, value in (first | chosen | tables).items()}


def _setting_of(key: str) -> str:
    return key.lower().replace("-", "_")


def _stored(value: Any, folder: Path) -> Any:
    if isinstance(value, dict):
        return {name: _stored(each, folder) for name, each in value.items()}
    if isinstance(value, tuple):
        return [_stored(each, folder) for each in value]
    if isinstance(value, Path):
        return Path(os.path.relpath(value, folder)).as_posix()
    return value
