"""All that a bulletin says, before it is laid out."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import multimode
from typing import get_args

from core.backtest.regional import Regional
from core.data.notes import counted
from core.engine import Engine
from core.export.bulletin import review, summary
from core.export.bulletin.standing import LAGS, Standing, newest_date
from core.export.bulletin.words import Places, day_name, period_name
from core.export.regional import regional_warnings
from core.nowcast import Nowcast
from core.nowcast.earlier import earlier_estimate
from core.nowcast.intensity import Intensity
from core.support.progress import SILENT, Monitor

DOUBTS = "Doubts about the data"
_LEVELS = (None, *get_args(Intensity))
_DIRECTIONS = (None, "falling", "no clear change", "rising")


@dataclass(frozen=True, eq=False)
class Bulletin:
    """Its text is plain, and holds users' own: whoever shows it must escape it."""

    title: str
    dateline: str
    headline: str
    summary: tuple[str, ...]
    regions: tuple[Standing, ...]
    """The highest level first, and within a level those that are rising."""
    missing: tuple[str, ...]
    """The regions with no estimate."""
    has_regions: bool
    key: tuple[str, ...]
    """What the table's words mean."""
    changes: tuple[str, ...]
    accuracy: tuple[str, ...]
    doubts: tuple[str, ...]
    warnings: tuple[str, ...]
    """For the analyst, as the command gives them."""

    @property
    def sections(self) -> dict[str, tuple[str, ...]]:
        """Those that follow the table and the charts, by heading."""
        return {
            f"What has changed in a {self.regions[0].period}": self.changes,
            "How accurate it has been": self.accuracy,
            DOUBTS: self.doubts,
        }


def full_bulletin(
    engine: Engine,
    regional: Regional[Nowcast],
    monitor: Monitor = SILENT,
    today: dt.date | None = None,
    title: str | None = None,
) -> Bulletin:
    """With what has changed, which takes one more fit for each region."""
    earlier = {}
    for done, (name, nowcast) in enumerate(regional.found.items()):
        monitor.step("Looking back", done / len(regional.found))
        source = engine.region(name).dataset(nowcast.result.study, monitor)
        earlier[name] = earlier_estimate(nowcast.result, source, monitor)
    return bulletin_of(regional, earlier, today, title)


def bulletin_of(
    regional: Regional[Nowcast],
    earlier: Mapping[str, float | None] | None = None,
    today: dt.date | None = None,
    title: str | None = None,
) -> Bulletin:
    """It fits nothing. `earlier` is each region's estimate of a period ago."""
    study = next(iter(regional.found.values())).result.study
    today = study.as_of or today or dt.date.today()
    date = max(multimode(map(newest_date, regional.found.values())))
    found = (
        Standing(name, nowcast, today, date, (earlier or {}).get(name))
        for name, nowcast in regional.found.items()
    )
    regions = sorted(
        found, key=lambda e: (-_LEVELS.index(e.level), -_DIRECTIONS.index(e.direction), e.name)
    )
    missing, first = tuple(regional.problems), regions[0]
    places = Places(len(regions) + len(missing), bool(study.regions))
    warnings = regional_warnings(regional, lambda each: each.warnings)
    period = period_name(date, first.frequency)
    return Bulletin(
        title=title or _title(regions, places),
        dateline=f"For {period}. Prepared as of {day_name(today)}.",
        headline=summary.headline(regions, places),
        summary=tuple(summary.summary(regions, missing, places)),
        regions=tuple(regions),
        missing=missing,
        has_regions=places.are_named,
        key=tuple(_key(regions)),
        changes=tuple(review.changes([each for each in regions if each.is_current], places)),
        accuracy=tuple(review.accuracy(regions, places)),
        doubts=tuple(_doubts(regions, missing, places, len(warnings))),
        warnings=warnings,
    )


def _title(regions: Sequence[Standing], places: Places) -> str:
    """It names no disease, since neither a concept's words nor a file's name need be one."""
    first = regions[0]
    measures = {each.nowcast.result.dataset.truth_name for each in regions}
    is_measure = len(measures) == 1 and not (places.are_named and first.name in measures)
    measure = f": {measures.pop()}" if is_measure else ""
    where = counted(places.total, "region") if places.total > 1 else first.name
    return f"{first.frequency.capitalize()} bulletin{f' for {where}' * places.are_named}{measure}"


def _key(regions: Sequence[Standing]) -> Iterator[str]:
    if is_estimated := any(each.estimate for each in regions):
        uses_queries = any(each.estimate and each.estimate.drivers for each in regions)
        yield (
            "Official figures come late or incomplete, so the newest are estimated from earlier "
            f"ones{' and from web searches' if uses_queries else ''}. The final figure should be "
            "in the likely range 9 times in 10."
        )
    if any(each.level for each in regions):
        yield "The level sets a figure against the peaks of past seasons in the same place."
    chance = ", with the chance that it is right" if is_estimated else ""
    yield f"The direction is from {LAGS[regions[0].frequency][0].words}{chance}."


def _doubts(
    regions: Sequence[Standing], missing: Sequence[str], places: Places, warnings: int
) -> Iterator[str]:
    """Each is said once, with the regions that it is about."""
    yield from (old := list(summary.age_warning(regions)))
    about: dict[str, list[str]] = defaultdict(list)
    if missing:
        about["There are no data that can be used, so there is no estimate."] += missing
    for region in regions:
        for check in region.checks:
            about[check.sentence].append(region.name)
    for sentence, names in about.items():
        yield f"In {places.names(names)}: {sentence}" if places.total > 1 else sentence
    if not (about or old):
        yield (
            f"None in the figures or searches, but the analyst has {counted(warnings, 'warning')}."
            if warnings
            else "The automatic checks found none."
        )
