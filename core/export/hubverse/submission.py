"""A study's nowcast and outlook as one file for a hub."""

import datetime as dt
import re
from dataclasses import dataclass

from core.backtest.regional import Regional
from core.data.notes import counted
from core.engine import Engine
from core.export.hubverse import no_hub, rows
from core.export.hubverse.request import Request, open_round, period_of, request_of
from core.export.hubverse.settings import LONGEST_NAME, HubSettings
from core.export.hubverse.tasks import read_rounds
from core.nowcast import Nowcast, nowcast_regions
from core.regions import each_region
from core.study.settings import NOWCAST_MODEL, Study
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor
from core.support.text import Rows

_MOST_LAG_DAYS = 70
"""A round whose horizon 0 is further than this past the newest data is not the one meant."""


@dataclass(frozen=True, eq=False)
class Submission:
    regional: Regional[Nowcast]
    name: str
    """The file's, without '.csv': the round, the team and the model."""
    table: Rows
    warnings: tuple[str, ...]
    summary: str
    """What was chosen, in a sentence."""


def submission(
    engine: Engine,
    study: Study,
    settings: HubSettings,
    monitor: Monitor = SILENT,
    today: dt.date | None = None,
) -> Submission:
    """With a hub and no `horizon`, the outlook reaches as far as the hub asks."""
    if study.regions and settings.location:
        raise InputError("--location names a single region. With --regions, leave it out.")
    if not (study.regions or settings.location):
        raise InputError("A hubverse file names its region. Add --location, such as US or 06.")
    request, day = None, study.as_of or today or dt.date.today()
    if settings.hub:
        chosen = open_round(read_rounds(settings.hub), settings.reference_date, day)
        request = request_of(chosen, engine.regions(study, monitor).datasets, settings, day)
        study = study.changed(horizon=study.horizon or _reach(engine, study, request, monitor))
    else:
        no_hub.check_settings(settings)
    regional = nowcast_regions(engine, study, monitor, today)
    request = request or no_hub.plain_request(regional.found, settings)
    filled, header = list(rows.filled(request, regional.found)), rows.header(request)
    if settings.hub and not filled:
        raise InputError(
            f"Round {request.round.name} asks for {min(request.periods.values())} to "
            f"{max(request.periods.values())}, and none of that is estimated. Check --horizon, "
            "or replay a past round with --as-of."
        )
    rows.check(request, filled)
    table = header, [[row.get(name, "NA") for name in header] for row in filled]
    written = sorted({int(row["horizon"]) for row in filled})
    warnings = request.warnings
    if written and (furthest := max(request.periods)) > written[-1]:
        warnings += (f"The hub takes horizons up to {furthest}. Leave out --horizon to fill them.",)
    name = f"{request.round.name}-{_model_id(settings, study)}"
    if not re.fullmatch(r"[\w-]+", name):
        raise InputError(f"The hub's round {request.round.name!r} cannot be part of a file's name.")
    summary = _summary(request, name, written, len({row["location"] for row in filled}))
    return Submission(regional, name, table, warnings, summary)


def _reach(engine: Engine, study: Study, request: Request, monitor: Monitor) -> int:
    """The periods from the newest data to the hub's last."""
    found = each_region(lambda own, watcher: own.archive(study, watcher), engine, study, monitor)
    figures = [archive.dataset.figures for archive in found.found.values()]
    newest, frequency = max(each.ends[-1] for each in figures), figures[0].frequency
    if (request.round.day - newest.item()).days > _MOST_LAG_DAYS:
        raise InputError(
            f"The round is {request.round.name}, and the data end on {newest}. Bring newer data, "
            "or replay a past round with --as-of."
        )
    return max(period_of(max(request.periods.values()), newest, frequency), 0)


def _model_id(settings: HubSettings, study: Study) -> str:
    if settings.team:
        return settings.team if "-" in settings.team else f"{settings.team}-flutui"
    return "flutui-" + (study.model or NOWCAST_MODEL).replace("-", "_")[:LONGEST_NAME]


def _summary(request: Request, name: str, horizons: list[int], locations: int) -> str:
    if not horizons:
        return ""
    first = horizons[0]
    return (
        f"{name}.csv: '{request.task.target}' in {counted(locations, 'location')}, horizons "
        f"{first} to {horizons[-1]}. Horizon {first} is the {request.task.period} ending "
        f"{request.periods[first]}."
    )
