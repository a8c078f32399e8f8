"""Whose files are whose: a study as the owner of its results, and of its own file."""

import tomllib
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from core.data.series.dataset import load_dataset
from core.data.series.regions import load_regions
from core.data.settings import DataSettings
from core.study.file import open_study, open_study_and_jobs, study_text
from core.study.settings import Study
from core.support.cache import remembered_digest
from core.support.destination import Destination
from core.support.errors import InputError
from core.support.files import write_text
from core.support.owner import FigureSample, Inputs, Owner

# The settings that choose which series is estimated. With others, it is still the same study.
_SUBJECT = "truth_column", "where", "sheet", "regions"


def study_owner(job: str, study: DataSettings, origin: Path | None = None) -> Owner:
    """`origin` is the study's file. It does not count if flags point it at another series."""
    chosen = study.chosen()
    subject = "; ".join(f"{name}={chosen[name]}" for name in _SUBJECT if name in chosen)
    inputs = study.queries, tuple(filter(None, [study.truth]))
    owner = Owner(job, subject.casefold(), inputs, read=partial(_figures, study))
    return replace(owner, study_file=origin) if origin and _describes(origin, owner) else owner


def check_saving(study: Study, path: Path, replace: bool, origin: Path | None) -> None:
    """Raise what `save_safely` would, before long work."""
    text = _text(study, path, origin)
    if destination := _destination(study, text, path, replace, origin):
        destination.check([path.name])


def save_safely(study: Study, path: Path, replace: bool, origin: Path | None) -> None:
    """Save to a new file, to the study's own, or over what flutui saved for the same data."""
    text = _text(study, path, origin)
    if destination := _destination(study, text, path, replace, origin):
        destination.write({path.name: text})
    else:
        write_text(path, text)


def _figures(study: DataSettings, inputs: Inputs) -> FigureSample:
    """The official figures, or with none the queries. The run itself reports a bad file."""
    from core.data.series.reader import read_queries

    queries, truths = inputs
    settings = study.part(DataSettings).changed(queries=queries, truth=next(iter(truths), None))
    try:
        if settings.truth is None:
            table = read_queries(queries, settings)
            columns = zip(table.names, table.values.T, strict=True)
            return FigureSample(
                {name: (table.ends, each) for name, each in columns}, is_relative=True
            )
        if regions := study.chosen().get("regions"):
            # With the queries, as the run reads them, so that the cache serves both.
            datasets = load_regions(settings, regions).datasets
        else:
            datasets = {"": load_dataset(settings.changed(queries=(), signal=()))}
    except InputError:
        return FigureSample()
    tables = {name: dataset.figures for name, dataset in datasets.items()}
    digest = remembered_digest(settings.truth) if settings.truth.is_file() else ""
    return FigureSample(
        {name: (each.ends, each.values[:, 0]) for name, each in tables.items()}, digest
    )


def _text(study: Study, path: Path, origin: Path | None) -> str:
    return study_text(study, path, open_study_and_jobs(origin)[1] if origin else None)


def _destination(
    study: Study, text: str, path: Path, replace: bool, origin: Path | None
) -> Destination | None:
    """None when nothing can be lost: the file is the one being run, or would stay as it is."""
    with suppress(OSError):
        if path.is_file() and not path.is_symlink() and path.read_bytes() == text.encode():
            return None
        if origin and path.samefile(origin):
            return None
    owner = study_owner("save", study)

    def recognises(file: Path) -> bool:
        return _describes(file, owner) and _is_untouched(file)

    return Destination(path.parent, owner, replace, recognises=recognises)


def _describes(file: Path, owner: Owner) -> bool:
    with suppress(InputError):
        folder = file.parent.resolve()
        return owner.matches(study_owner(owner.job, open_study(file)).names(folder), folder)
    return False


def _is_untouched(file: Path) -> bool:
    """Whether it is laid out as flutui lays out a study, with no comment."""
    import tomli_w

    text = file.read_text("utf-8-sig")
    return text.startswith("format = ") and text == tomli_w.dumps(tomllib.loads(text))
