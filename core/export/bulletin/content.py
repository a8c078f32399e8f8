"""All that a bulletin says, before it is laid out."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import multimode

from core.backtest.regional import Regional
from core.data.notes import counted
from core.data.series.places import readable_names
from core.engine import Engine
from core.export.bulletin import review, summary
from core.export.bulletin.standing import LAGS, LEVEL_NAMES, Standing, newest_date
from core.export.bulletin.words import (
    Scope,
    day_name,
    joined,
    period_name,
    short_name,
    with_article,
)
from core.export.regional import regional_warnings
from core.nowcast import Estimate, Nowcast, nowcast_regions
from core.nowcast.earlier import earlier_estimate
from core.support.errors import InputError
from core.support.progress import SILENT, Monitor

DOUBTS = "Doubts about the data"
_MOST_DOUBTS = 30
# More doubtful figures than this share one sentence.
_MOST_ODD_FIGURES = 3
_DIRECTIONS = (None, "falling", "no clear change", "rising")


@dataclass(frozen=True, eq=False)
class Bulletin:
    """Its text is plain, and holds users' own: whoever shows it must escape it."""

    title: str
    dateline: str
    headline: str
    summary: tuple[str, ...]
    regions: tuple[Standing, ...]
    """The total first, then the highest level, and within a level those that are rising."""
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
    def lead(self) -> Standing | None:
        """What stands for the whole study: its total, or its only region."""
        first = self.regions[0]
        return first if first.is_total or len(self.regions) + len(self.missing) == 1 else None

    @property
    def parts(self) -> tuple[Standing, ...]:
        """The other regions."""
        return self.regions[bool(self.lead) :]

    @cached_property
    def caption(self) -> str:
        """What its figures measure."""
        return _typical(self.regions).unit.caption


@dataclass(frozen=True, eq=False)
class Edition:
    """What goes on one page: the bulletin of one study, or those of several by their titles."""

    bulletins: Mapping[str, Bulletin]
    failures: Mapping[str, str] = field(default_factory=dict)
    """Why each of the other studies has none."""
    given_title: str | None = None

    @property
    def only(self) -> Bulletin | None:
        """The bulletin, if there is just one study."""
        first, *others = self.bulletins.values()
        return None if others or self.failures else first

    @property
    def title(self) -> str:
        if self.given_title or self.only:
            return self.given_title or self._newest.title
        places = {each.lead.label if each.lead else "" for each in self.bulletins.values()}
        place = places.pop() if len(places) == 1 else ""
        where = place and f" for {with_article(place)}"
        return f"Bulletin{where}: {joined([*self.bulletins, *self.failures])}"

    @property
    def dateline(self) -> str:
        return self._newest.dateline

    @property
    def date(self) -> dt.date:
        return self._newest.regions[0].others_date

    @property
    def headlines(self) -> dict[str, str]:
        """By study. One whose data end before the others' says so."""
        said = {}
        for title, each in self.bulletins.items():
            first = each.regions[0]
            when = f"For {period_name(first.others_date, first.frequency)}. "
            said[title] = each.headline if first.others_date == self.date else when + each.headline
        return said | dict.fromkeys(self.failures, "There is no estimate: it could not be run.")

    @property
    def key(self) -> str:
        return " ".join(dict.fromkeys(s for each in self.bulletins.values() for s in each.key))

    @property
    def sections(self) -> dict[str, list[str]]:
        """Those that follow the table and the charts, by heading."""
        period = self._newest.regions[0].period
        return {
            f"What has changed in a {period}": self._gathered(lambda each: each.changes),
            "How accurate it has been": self._gathered(lambda each: each.accuracy),
            DOUBTS: self._gathered(lambda each: each.doubts),
        }

    @property
    def warnings(self) -> list[str]:
        own = [
            warning if self.only else f"{title}: {warning}"
            for title, each in self.bulletins.items()
            for warning in each.warnings
        ]
        return [*(f"{title}: {why}" for title, why in self.failures.items()), *own]

    @property
    def _newest(self) -> Bulletin:
        return max(self.bulletins.values(), key=lambda each: each.regions[0].others_date)

    def _gathered(self, of: Callable[[Bulletin], tuple[str, ...]]) -> list[str]:
        """An item for each study, and then once what holds for them all."""
        if self.only:
            return list(of(self.only))
        said = {title: of(each) for title, each in self.bulletins.items()}
        shared = [s for s in next(iter(said.values())) if all(s in own for own in said.values())]
        rest = {title: [s for s in own if s not in shared] for title, own in said.items()}
        items = [f"{title}: {' '.join(own)}" for title, own in rest.items() if own]
        return [*items, " ".join(shared)] if shared else items


def full_bulletin(
    engine: Engine,
    regional: Regional[Nowcast],
    monitor: Monitor = SILENT,
    today: dt.date | None = None,
) -> Bulletin:
    """With what has changed, which takes one more fit for each region."""
    earlier = {}
    for done, (name, nowcast) in enumerate(regional.found.items()):
        monitor.step("Looking back", done / len(regional.found))
        if nowcast.result.is_checked:
            source = engine.region(name).dataset(nowcast.result.study, monitor)
            earlier[name] = earlier_estimate(nowcast.result, source, monitor)
    return bulletin_of(regional, earlier, today, _last_outlooks(engine, regional, monitor))


def _last_outlooks(
    engine: Engine, regional: Regional[Nowcast], monitor: Monitor
) -> dict[str, Estimate]:
    """Where the newest figures are official, the last estimate of them was an outlook."""
    nowcasts = list(regional.found.values())
    result = max(nowcasts, key=newest_date).result
    study, dataset = result.study, result.dataset
    if not study.horizon or all(each.estimates for each in nowcasts):
        return {}
    period = (dataset.ends[-1] - dataset.ends[-2]).item()
    known = dataset.ends[-1].item() + study.truth_delay * period + dt.timedelta(study.report_days)
    if reports := dataset.figures.reports:
        known = reports.days[-1].item()
    day = min(study.as_of or known, known) - period
    try:
        then = nowcast_regions(engine, study.changed(as_of=day), monitor, with_seasons=False)
    except InputError:
        return {}
    return {
        name: each
        for name in then.found.keys() & regional.found.keys()
        for each in then.found[name].periods
        if each.date == newest_date(regional.found[name])
    }


def bulletin_of(
    regional: Regional[Nowcast],
    earlier: Mapping[str, float | None] | None = None,
    today: dt.date | None = None,
    outlooks: Mapping[str, Estimate] | None = None,
) -> Bulletin:
    """It fits nothing. `earlier` and `outlooks` are by region, and `Standing` explains them."""
    earlier, outlooks = earlier or {}, outlooks or {}
    study = next(iter(regional.found.values())).result.study
    today = study.as_of or today or dt.date.today()
    date = max(multimode(map(newest_date, regional.found.values())))
    labels = _labels(regional, bool(study.regions))
    found = (
        Standing(name, labels[name], nowcast, today, date, earlier.get(name), outlooks.get(name))
        for name, nowcast in regional.found.items()
    )
    ranked = sorted(found, key=_rank)
    total = ranked[0] if ranked[0].is_total and len(ranked) > 1 else None
    regions, missing = ranked[bool(total) :], tuple(labels[name] for name in regional.problems)
    scope = Scope(len(regions) + len(missing), bool(study.regions), bool(total))
    warnings = regional_warnings(regional, labels=labels)
    period = period_name(date, ranked[0].frequency)
    return Bulletin(
        title=study.title or _title(total, regions, scope),
        dateline=f"For {period}. Prepared as of {day_name(today)}.",
        headline=summary.headline(total, regions, scope),
        summary=tuple(summary.summary(total, regions, missing, scope)),
        regions=tuple(ranked),
        missing=missing,
        has_regions=scope.are_named,
        key=tuple(_key(ranked)),
        changes=tuple(review.changes(total, regions, scope)),
        accuracy=tuple(review.accuracy(regions, scope)),
        doubts=tuple(_doubts(total, regions, missing, scope, len(warnings))),
        warnings=warnings,
    )


def _labels(regional: Regional[Nowcast], has_regions: bool) -> dict[str, str]:
    """Each region's name for a reader. Those that share one, as counties do, add their codes."""
    names = {key: key if has_regions else "" for key in (*regional.found, *regional.problems)}
    if regional.problems:
        # A region with no data has only its code, which the others' codes help to name.
        names = readable_names({key: (key,) for key in names}, is_fips=False)
    names |= {key: e.result.dataset.place.name or names[key] for key, e in regional.found.items()}
    counts = Counter(names.values())
    return {key: f"{name} ({key})" if counts[name] > 1 else name for key, name in names.items()}


def _rank(region: Standing) -> tuple[bool, int, int, str]:
    level, direction = LEVEL_NAMES.index(region.level_text), _DIRECTIONS.index(region.direction)
    return not region.is_total, -level, -direction, region.label


def _typical(regions: Sequence[Standing]) -> Standing:
    """One in the truth's units, if any is: a region with no figures may have only an index."""
    return min(regions, key=lambda each: each.is_index)


def _title(total: Standing | None, regions: Sequence[Standing], scope: Scope) -> str:
    first = total or _typical(regions)
    title = f"{first.frequency.capitalize()} bulletin"
    if where := first.label if total or scope.is_alone else counted(scope.count, "region"):
        title += f" for {with_article(where)}"
    return f"{title}: {first.unit.name}" if first.unit.name else title


def _key(regions: Sequence[Standing]) -> Iterator[str]:
    if any(each.is_index for each in regions):
        yield (
            "The search index sums up the web searches on this topic. It is not a rate: 100 is a "
            "usual peak. Its likely range shows only how far the searches disagree."
        )
    if any(each.estimate and each.nowcast.result.is_checked for each in regions):
        sources = {"earlier ones": True, "web searches": False}
        for parts in filter(None, (each.nowcast.parts for each in regions)):
            sources["web searches"] |= bool(parts.queries)
            sources |= dict.fromkeys(parts.signals, True)
        yield (
            "Official figures come late or incomplete, so the newest are estimated from "
            f"{joined([name for name, is_used in sources.items() if is_used])}. The final figure "
            "should be in the likely range 9 times in 10."
        )
    if any(each.level for each in regions):
        yield "The level sets a figure against the peaks of past seasons in the same place."
    if any(each.level and each.frequency == "daily" for each in regions):
        yield "A day's level is no lower than that of the middle one of the last seven days."
    if any(each.level_text == "quiet" for each in regions):
        yield "Quiet is a low level outside the season."
    yield f"The direction compares the newest figure with {LAGS[regions[0].frequency][0].words}."
    if any(each.estimate and each.direction in ("rising", "falling") for each in regions):
        yield "A percentage beside it is the chance that the direction is right."
    if any(each.peak_window for each in regions):
        yield "With no yearly season, the peak is the highest figure expected up to a fixed date."
    if any(each.earlier is not None or each.last_outlook for each in regions):
        yield (
            f"The last estimate is worked out again from the data of a {regions[0].period} "
            "earlier, so it may differ from one that was sent then."
        )


def _odd_figures(regions: Sequence[Standing]) -> str:
    """Such as 'Ohio (229 for 26 Oct) and Utah (0 for 2 Nov)'."""
    said = []
    for region in regions[:_MOST_DOUBTS]:
        archive, name = region.result.archive, with_article(region.label)
        if archive.doubt:
            end, value = archive.figure_at(archive.doubt.rows[-1])
            day = short_name(dt.date.fromisoformat(str(end)), region.frequency)
            name += f" ({region.unit.exact(value)} for {day})"
        said.append(name)
    if rest := len(regions) - len(said):
        said.append(f"{rest:,} more")
    return joined(said)


def _doubts(
    total: Standing | None,
    regions: Sequence[Standing],
    missing: Sequence[str],
    scope: Scope,
    warnings: int,
) -> Iterator[str]:
    """Each is said once, with the regions that it is about."""
    general = list(summary.age_warning(regions))
    if total:
        general += [f"In {with_article(total.label)}: {check.sentence}" for check in total.checks]
    odd = [each for each in regions if each.nowcast.hedge and not each.has_stopped]
    listed = {each.nowcast.hedge for each in odd} if len(odd) > _MOST_ODD_FIGURES else set()
    if listed:
        general.append(f"A recent figure may be wrong or incomplete in {_odd_figures(odd)}.")
    yield from general
    about: dict[str, list[str]] = defaultdict(list)
    if missing:
        about["There are no data that can be used, so there is no estimate."] += missing
    for region in regions:
        for check in region.checks:
            if check.sentence not in listed:
                about[check.sentence].append(region.label)
    for sentence, names in list(about.items())[:_MOST_DOUBTS]:
        yield f"In {scope.names(names)}: {sentence}" if not scope.is_alone else sentence
    if len(about) > _MOST_DOUBTS:
        yield f"There are {len(about) - _MOST_DOUBTS:,} more. The table marks each region with one."
    if not (about or general):
        yield (
            f"None in the figures or searches, but the analyst has {counted(warnings, 'warning')}."
            if warnings
            else "The automatic checks found none."
        )
