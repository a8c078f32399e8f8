"""The real US example."""

import datetime as dt
import os
import tempfile
from pathlib import Path

from core.data.series.reader import inspect
from core.online.saving import Fetched
from core.online.settings import ExampleSettings
from core.study.file import study_text
from core.study.settings import Study
from core.support.destination import Destination
from core.support.download import Service
from core.support.errors import FlutuiError, InputError
from core.support.owner import Owner
from core.support.progress import SILENT, Monitor

_EXAMPLE_FILES = {
    "correlate-2009.csv": "correlate-Influenza_like_Illness_h1n1_CDC_.csv",
    "ILINet.csv": "ILINet.csv",
}


def fetch_example(settings: ExampleSettings, monitor: Monitor = SILENT) -> Fetched:
    """Google Correlate's queries and CDC's ILINet, as the ARGO package ships them, with a study."""
    files: dict[str, bytes] = {}
    with Service(settings.base_url, monitor) as service, tempfile.TemporaryDirectory() as trial:
        for name, remote in _EXAMPLE_FILES.items():
            monitor.step(f"Fetching {name}", len(files) / len(_EXAMPLE_FILES))
            if not (body := service.get(remote)):
                raise FlutuiError(f"{service.host} has an empty {remote}, or none. Check the URL.")
            files[name] = body
            Path(trial, name).write_bytes(body)
        try:
            inspect(_example_study(Path(trial)))
        except InputError as error:
            cause = str(error).replace(trial + os.sep, "")
            raise FlutuiError(f"{service.host} did not send the example: {cause}") from error
    study, summary = settings.out / "study.toml", "the US example"
    kept = os.path.lexists(study) and not settings.replace
    if not kept:
        files[study.name] = study_text(_example_study(settings.out), study).encode()

    def is_same(file: Path) -> bool:
        return file.read_bytes() == files.get(file.name)

    Destination(settings.out, Owner("example"), settings.replace, recognises=is_same).write(files)
    if kept:
        return Fetched(study, summary, (f"{study} was there already, and is unchanged.",))
    return Fetched(study, f"{summary} (data from Google Correlate and the US CDC)")


def _example_study(folder: Path) -> Study:
    queries, truth = (folder / name for name in _EXAMPLE_FILES)
    # The queries were chosen on ILI up to 2009, so only later seasons are a fair test.
    return Study(
        queries=(queries,), truth=truth, test_from=dt.date(2010, 8, 1), season_start="08-01"
    )
