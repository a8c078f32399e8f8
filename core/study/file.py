"""Studies as TOML files: a format version, then the settings, with paths relative to the file."""

import os
import tomllib
from dataclasses import fields
from importlib.resources import files
from pathlib import Path
from typing import Any

from core.concepts.concept import PRESETS
from core.study.settings import Study
from core.support.errors import InputError
from core.support.files import write_text
from core.support.settings import suggestion

STUDY_FORMAT = 1
_MAX_BYTES = 2**24


def open_study(path: Path | str) -> Study:
    path = Path(path)
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
        if len(content) > _MAX_BYTES:
            raise InputError(f"it is over the limit of {_MAX_BYTES >> 20} MB for a study.")
        return _settings(tomllib.loads(content.decode("utf-8-sig"))).absolute(path.parent)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from error


def save_study(study: Study, path: Path | str) -> None:
    """Write the settings that differ from their defaults. The file's comments are kept."""
    write_text(Path(path), study_text(study, Path(path)))


def study_text(study: Study, path: Path) -> str:
    """What `path` holds once the study is saved there."""
    import tomli_w

    if path.suffix.lower() != ".toml":
        raise InputError(f"A study's name ends in .toml, and {path.name!r} does not.")
    if study.concept and study.concept.upper() not in PRESETS:
        # A saved concept exists on this machine only, so the file gets its words.
        concept = study.resolved_concept()
        study = study.changed(concept=None, positive=concept.positive, negative=concept.negative)
    chosen, folder = study.absolute().chosen(), path.parent.resolve()
    if study.embeddings and Path(chosen["embeddings"]).is_absolute():
        # The leading dot tells a file from a hub model's name, even once the file is gone.
        relative = _stored(Path(chosen["embeddings"]), folder)
        chosen["embeddings"] = relative if relative.startswith(".") else f"./{relative}"
    first = {name: chosen[name] for name in ("queries", "truth") if name in chosen}
    stored = {name: _stored(value, folder) for name, value in (first | chosen).items()}
    try:
        before = open_study(path).absolute() if path.is_file() else None
    except InputError:
        before = None
    if before is None:
        return tomli_w.dumps({"format": STUDY_FORMAT} | stored)
    from core.study.comments import rewritten

    after = study.absolute()
    same = {f.name for f in fields(Study) if getattr(before, f.name) == getattr(after, f.name)}
    return rewritten(path.read_text("utf-8-sig"), stored, {"format", *same}, _setting_of)


def sample_path() -> Path:
    return Path(str(files("sample_data"))) / "study.toml"


def sample_study() -> Study:
    """The simulated study that ships with flutui."""
    return open_study(sample_path())


def _settings(document: dict[str, Any]) -> Study:
    settings = {_setting_of(key): value for key, value in document.items()}
    if len(settings) < len(document):
        raise InputError("a key is given twice, in two spellings. Keep one.")
    version = settings.pop("format", STUDY_FORMAT)
    if str(version) != str(STUDY_FORMAT):
        raise InputError(
            f"it has format {version!r}, and this flutui reads format {STUDY_FORMAT}. "
            "Upgrade flutui."
        )
    known = [each.name for each in fields(Study)]
    for key in settings:
        if key not in known:
            hint = suggestion(key, [*known, "format"]) or " See 'flutui --help' for the settings."
            raise InputError(f"unknown key {key!r}.{hint}")
    return Study(**settings)


def _setting_of(key: str) -> str:
    return key.lower().replace("-", "_")


def _stored(value: Any, folder: Path) -> Any:
    if isinstance(value, tuple):
        return [_stored(each, folder) for each in value]
    if isinstance(value, Path):
        return Path(os.path.relpath(value, folder)).as_posix()
    return value
