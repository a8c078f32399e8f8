"""The nowcasts and outlooks of one or more studies as one file for a hub."""

import datetime as dt
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from core import __version__
from core.data.notes import counted, listing
from core.engine import Engine
from core.export.hubverse import request as requests
from core.export.hubverse import rows
from core.export.hubverse.request import HubRequest
from core.export.hubverse.rows import Row
from core.export.hubverse.settings import ALL, LONGEST_NAME, HubSettings
from core.export.hubverse.targets import chosen_tasks, left_out, with_plain_unit
from core.export.hubverse.tasks import Round, read_rounds
from core.export.studies import Studies
from core.regions import each_region
from core.study.settings import NOWCAST_MODEL, Study
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor
from core.support.text import Rows

_MOST_LAG_DAYS = 70
"""A round whose horizon 0 is further than this past the newest data is not the one meant."""
_METADATA = """\
# Fill in the empty values, and put this file in the hub's model-metadata folder.
# The hub's hub-config/model-metadata-schema.json says what else it takes.
team_name: ""
team_abbr: "{team}"
model_name: "flutui"
model_abbr: "{model}"
model_version: "{version}"
model_contributors:
  - name: ""
    affiliation: ""
    email: ""
website_url: ""
license: "" # One of the hub's, such as CC-BY-4.0.
designated_model: false
data_inputs: "" # Where the official figures, the signals and the searches come from.
methods: "A model pooled over locations, on incomplete reports, with calibrated quantiles."
methods_long: ""
ensemble_of_models: false
ensemble_of_hub_models: false
"""


@dataclass(frozen=True, eq=False)
class Submission:
    round: str
    model_id: str
    """The team and the model, as TEAM-MODEL."""
    table: Rows
    warnings: tuple[str, ...]
    summary: str
    """What was chosen, in a sentence for each target."""

    @property
    def name(self) -> str:
        """The file's, without '.csv'."""
        return f"{self.round}-{self.model_id}"

    @property
    def metadata(self) -> str:
        """The model's metadata file as YAML, to be filled in."""
        team, model = self.model_id.split("-")
        return _METADATA.format(team=team, model=model, version=__version__)


def submission(
    studies: Studies, settings: HubSettings, monitor: Monitor = SILENT, today: dt.date | None = None
) -> Submission:
    """It runs the studies' nowcasts. With a hub, an outlook reaches as far as the hub asks."""
    studies.each(lambda _, study: _check_location(study, settings))
    plan = _hub_requests if settings.hub else _plain_requests
    round, asked, warnings = plan(studies, settings, monitor, today)
    if not re.fullmatch(r"[\w-]+", round.name):
        raise InputError(f"The hub's round {round.name!r} cannot be part of a file's name.")
    parts, sample_ids = [], count(1)
    for title, request in ((title, each) for title, each in asked if title in studies.found):
        found = {n: e for n, e in studies.found[title].found.items() if e.result.is_checked}
        if unchecked := [name for name in studies.found[title].found if name not in found]:
            warnings.append(f"Left out, for want of official figures: {listing(unchecked)}.")
        has_samples = _wants_samples(request, settings)
        if has_samples and (obstacle := rows.samples_obstacle(request, found)):
            if not _wants_all(settings):
                raise InputError(obstacle)
            warnings.append(f"No samples: {obstacle}")
            has_samples = False
        filled = rows.filled(request, found, sample_ids if has_samples else None)
        if filled or not settings.hub:
            parts.append((request, filled))
            warnings += [*request.warnings, *_unreached(request, filled)]
        elif studies.are_several or _wants_all(settings):
            warnings += studies.named({title: rows.why_empty(request, found)})
        else:
            raise InputError(rows.why_empty(request, found))
    if not parts:
        reasons = *warnings, *studies.named(studies.failures)
        raise InputError("\n".join(["There is nothing to write for the hub.", *reasons]))
    rows.check(parts)
    header = *round.columns, *rows.OUTPUT_COLUMNS
    table = header, [[row.get(name, "NA") for name in header] for _, own in parts for row in own]
    model_id = _model_id(settings, next(iter(studies.running.values()))[1])
    summary = " ".join(_summary(*each) for each in parts if each[1])
    return Submission(round.name, model_id, table, tuple(dict.fromkeys(warnings)), summary)


_Plan = tuple[Round, list[tuple[str, HubRequest]], list[str]]
"""The round, each request with its study's title, and warnings."""


def _hub_requests(
    studies: Studies, settings: HubSettings, monitor: Monitor, today: dt.date | None
) -> _Plan:
    assert settings.hub
    days = (study.as_of for _, study in studies.running.values())
    day = max(filter(None, days), default=today or dt.date.today())
    round = requests.open_round(read_rounds(settings.hub), settings.reference_date, day)
    read = studies.each(lambda engine, study: engine.regions(study, monitor))
    datasets = {title: with_plain_unit(each.datasets) for title, each in read.items()}
    chosen, warnings = chosen_tasks(round, datasets, settings.target)
    if not round.opens <= day <= round.closes:
        warnings.append(f"Round {round.name} is open from {round.opens} to {round.closes} only.")
    asked = []
    for title, tasks in chosen.items():
        engine, study = studies.running[title]
        try:
            own = [requests.request_of(round, task, datasets[title], settings) for task in tasks]
            horizon = study.horizon or _reach(engine, study, own, monitor)
        except InputError as error:
            if not studies.are_several:
                raise
            warnings.append(left_out(title, error))
        else:
            studies.running[title] = engine, study.changed(horizon=horizon)
            asked += [(title, each) for each in own]
    studies.nowcast(monitor, today)
    return round, asked, warnings


def _plain_requests(
    studies: Studies, settings: HubSettings, monitor: Monitor, today: dt.date | None
) -> _Plan:
    requests.check_plain_settings(settings, len(studies.running))
    targets = dict(zip(studies.running, settings.target, strict=False))
    found = {title: each.found for title, each in studies.nowcast(monitor, today).found.items()}
    round = requests.plain_round([e for own in found.values() for e in own.values()], settings)
    asked = [
        (title, requests.plain_request(round, targets.get(title), own, settings))
        for title, own in found.items()
    ]
    return round, asked, []


def _check_location(study: Study, settings: HubSettings) -> None:
    if study.regions and settings.location:
        raise InputError("--location names a single region. With --regions, leave it out.")
    if not (study.regions or settings.location):
        raise InputError("A hubverse file names its region. Add --location, such as US or 06.")


def _wants_all(settings: HubSettings) -> bool:
    return ALL in map(str.casefold, settings.target)


def _wants_samples(request: HubRequest, settings: HubSettings) -> bool:
    outputs = request.task.outputs
    if request.task.kind != "figure" or "sample" not in outputs:
        return False
    is_needed = outputs["sample"].is_required or not outputs.keys() & {"quantile", "median"}
    return is_needed or settings.samples or _wants_all(settings)


def _reach(engine: Engine, study: Study, asked: list[HubRequest], monitor: Monitor) -> int:
    """The periods from the newest data to the hub's last. A peak needs an outlook too."""
    found = each_region(lambda own, watcher: own.archive(study, watcher), engine, study, monitor)
    figures = [archive.dataset.figures for archive in found.found.values()]
    newest, frequency = max(each.ends[-1] for each in figures), figures[0].frequency
    round = asked[0].round
    if (round.day - newest.item()).days > _MOST_LAG_DAYS:
        raise InputError(
            f"The round is {round.name}, and the data end on {newest}. Bring newer data, "
            "or replay a past round with --as-of."
        )
    ends = (end for each in asked for end in each.periods.values())
    least = int(any(each.task.kind != "figure" for each in asked))
    return max([least, *(requests.period_of(end, newest, frequency) for end in ends)])


def _model_id(settings: HubSettings, study: Study) -> str:
    if settings.team:
        return settings.team if "-" in settings.team else f"{settings.team}-flutui"
    return "flutui-" + (study.model or NOWCAST_MODEL).replace("-", "_")[:LONGEST_NAME]


def _horizons(filled: list[Row]) -> list[int]:
    return sorted({int(row["horizon"]) for row in filled if "horizon" in row})


def _unreached(request: HubRequest, filled: list[Row]) -> Iterator[str]:
    if (written := _horizons(filled)) and (furthest := max(request.periods)) > written[-1]:
        yield f"The hub takes horizons up to {furthest}. Leave out --horizon to fill them."


def _summary(request: HubRequest, filled: list[Row]) -> str:
    said = f"'{request.task.target}' in {counted(len({r['location'] for r in filled}), 'location')}"
    if any(row["output_type"] == "sample" for row in filled):
        said += ", with samples"
    if horizons := _horizons(filled):
        said += f", horizons {horizons[0]} to {horizons[-1]}"
    if horizons and request.task.kind == "figure":
        near = min(horizons, key=abs)
        said += f". Horizon {near} is the {request.task.period} ending {request.periods[near]}"
    if set(request.factors.values()) != {1}:
        said += f". The figures were turned into the hub's unit ({request.task.unit})"
    return f"{said}."
