"""What is happening and where: the headline, and the sentences under it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import get_args

from core.data.notes import counted
from core.export.bulletin.standing import HIGH, LAGS, PROBABLE, Direction, Standing
from core.export.bulletin.words import Scope, joined, period_name, with_article
from core.nowcast import flags
from core.nowcast.intensity import Intensity

_HEADLINE_NAMES = 3
# By whether the data are out of date.
_TENSES = {False: ("is", "are"), True: ("was", "were")}
_HIGHEST_FIRST: tuple[Intensity, ...] = get_args(Intensity)[::-1]
_COMPARED: dict[Direction, str] = {"rising": "higher", "falling": "lower"}


def headline(total: Standing | None, regions: Sequence[Standing], scope: Scope) -> str:
    """The total leads, if there is one, but it hides no region that is high or in doubt."""
    if not (total and regions):
        return " ".join([*_claims(regions, scope), *_hedges(regions, scope, _HEADLINE_NAMES)])
    when = f", for {period_name(total.date, total.frequency)}" if total.periods_short else ""
    said = [f"{total.label}{when}: {_amount(total)}.", own_headline(total)]
    if high := [each for each in regions if each.level in HIGH]:
        said.append(f"The level is {_levels_of(high)}{_where(high, scope)}.")
    return " ".join([*said, *_hedges(regions, scope, 1)])


def own_headline(region: Standing) -> str:
    """As if it were the only region."""
    return headline(None, [region], Scope(1, are_named=False))


def _claims(regions: Sequence[Standing], scope: Scope) -> Iterator[str]:
    """The highest level, the season's onset and the direction."""
    if not (current := [each for each in regions if each.is_current]):
        if all(each.has_stopped for each in regions):
            yield "The level and the direction cannot be told."
        else:
            yield "The official figures are too old to say what is happening."
        return
    if is_old := _age(current) > 0:
        yield "Out of date."
    verb, plural = _TENSES[is_old]
    yield from _level_claims(current, scope, is_old)
    if scope.is_alone and current[0].is_index:
        unusual = ", unusually high for the time of year" if current[0].is_unusual else ""
        yield f"The search index {verb} {current[0].value_text}{unusual}."
    elif high := [each for each in current if each.is_unusual]:
        yield f"Searches {plural} unusually high for the time of year{_where(high, scope)}."
    moving = {key: [each for each in current if each.direction == key] for key in _COMPARED}
    if moves := [key + _where(group, scope) for key, group in moving.items() if group]:
        probably = _softener([*moving["rising"], *moving["falling"]], "probably")
        what = "Searches" if all(each.is_index for each in current) else "Numbers"
        yield f"{what} {plural} {probably}{', and '.join(moves)}."
    elif steady := [each for each in current if each.direction]:
        yield f"There {verb} no clear change{_where(steady, scope)}."
    else:
        yield "The direction cannot yet be told."


def _level_claims(regions: Sequence[Standing], scope: Scope, is_old: bool) -> Iterator[str]:
    """The gravest first: a high level, then a surge that is not high yet, then any other level."""
    verb, plural = _TENSES[is_old]
    high = [each for each in regions if each.level in HIGH]
    moderate = [each for each in regions if each.level == "moderate"]
    low = [each for each in regions if each.level == "low"]
    top = high or moderate or low
    where = _where(top, scope) if top else ""
    level = f"{_softener(top, 'estimated')}level {verb} {_levels_of(top)}{where}"
    if high:
        yield f"The {level}."
    if surging := [e for e in regions if e.level not in HIGH and e.result.archive.is_surging]:
        yield f"The figures {plural} far above their recent level{_where(surging, scope)}."
    if high or not top:
        return
    if top is low and (begun := [each for each in low if each.in_season]):
        season = f"The season {verb} under way{_where(begun, scope)}"
        yield f"{season}, but against past peaks the {level}."
    elif surging:
        yield f"Against past peaks the {level}."
    elif all(each.level_text == "quiet" for each in top):
        yield f"It {verb} out of season, and the {level}."
    else:
        yield f"The {level}."


def _where(regions: Sequence[Standing], scope: Scope) -> str:
    """As short as a headline needs it."""
    return scope.among(_names(regions), _HEADLINE_NAMES)


def _levels_of(regions: Sequence[Standing]) -> str:
    """Such as 'high or very high'."""
    seen = {each.level for each in regions}
    return " or ".join(level for level in get_args(Intensity) if level in seen)


def _hedges(regions: Sequence[Standing], scope: Scope, most: int) -> Iterator[str]:
    """Each doubt that could change the headline, or where they are if there are over `most`."""
    doubted = [each for each in regions if each.nowcast.hedge]
    if len(doubted) > most:
        yield f"The newest figures are in doubt{_where(doubted, scope)}."
        return
    for each in doubted:
        yield each.nowcast.hedge if scope.is_alone else f"{each.label}: {each.nowcast.hedge}"


def summary(
    total: Standing | None, regions: Sequence[Standing], missing: Sequence[str], scope: Scope
) -> Iterator[str]:
    """`missing` are the regions with no estimate."""
    current = [each for each in regions if each.is_current]
    yield from age_warning(regions)
    if total:
        yield from _value(total)
        yield from filter(None, [total.outlook_text, total.season_text])
    if scope.is_alone:
        yield from _value(regions[0])
    if current:
        yield from _levels(current, scope)
        yield from _directions(current, scope)
        yield from _peaks(current, scope)
    if stopped := _names(each for each in regions if each.has_stopped):
        yield f"Reporting seems to have stopped{scope.where(stopped)}."
    if too_old := _names(each for each in regions if not (each.is_current or each.has_stopped)):
        yield f"The data{scope.where(too_old, link='for')} are too old to judge by."
    if missing:
        yield f"There is no estimate for {scope.names(missing)}."
    if doubted := _names(each for each in current if each.checks):
        yield f"There are doubts about the numbers{scope.where(doubted, link='for')}: see below."


def age_warning(regions: Sequence[Standing]) -> Iterator[str]:
    if age := _age([each for each in regions if each.is_current] or regions):
        days = counted(age, "day")
        yield f"These data are {days} old, so they do not show what is happening now."


def _amount(region: Standing) -> str:
    """The newest figure or estimate, with its measure and its rate."""
    unit, text = region.unit, f"about {region.value_text}" if region.estimate else region.value_text
    if region.is_index:
        return f"a search index of {region.value_text}"
    if unit.is_count:
        rate = unit.rate(region.value)
        return f"{text} {unit.name}".strip() + (rate and f" ({rate} per 100,000 people)")
    what = unit.name if unit.unit == "percent" else unit.caption
    return f"{text} ({what})" if what else text


def _value(region: Standing) -> Iterator[str]:
    what = f"for {period_name(region.date, region.frequency)} is {_amount(region)}"
    where = f" in {with_article(region.label)}" if region.label else ""
    if not (estimate := region.estimate):
        yield f"The official figure{where} {what}."
        return
    yield f"The estimate{where} {what}, with a likely range of {region.range_text}."
    if region.is_unusual:
        queries = joined([f"'{each.query}'" for each in estimate.drivers[:_HEADLINE_NAMES]])
        yield f"The searches that add most are {queries}."
    if estimate.reported is not None:
        yield f"The figure reported so far, {region.unit.exact(estimate.reported)}, is not final."
    if region.nowcast.agreement:
        yield region.nowcast.agreement


def _peaks(regions: Sequence[Standing], scope: Scope) -> Iterator[str]:
    if scope.is_alone:
        yield from filter(None, [regions[0].season_text])
        return
    groups: dict[str, list[str]] = {"has probably passed": [], "is probably still to come": []}
    passed, to_come = groups.values()
    for region in regions:
        if (season := region.nowcast.season) and not season.is_fixed_window:
            if season.p_peaked >= PROBABLE:
                passed.append(region.label)
            elif season.p_peaked <= 1 - PROBABLE:
                to_come.append(region.label)
    if parts := [words + scope.where(names) for words, names in groups.items() if names]:
        yield f"The peak {joined(parts)}."


def _levels(regions: Sequence[Standing], scope: Scope) -> Iterator[str]:
    first = regions[0]
    if scope.is_alone:
        if first.level:
            doubt = first.level_doubt and f", though it {first.level_doubt}"
            yield f"Against past seasons, the level is {first.level}{doubt}."
        if first.level == "low" and (onset := first.nowcast.onset) is not None:
            side = "above" if first.in_season else "below"
            yield f"The level is {side} {first.unit.about(onset)}, where the season begins."
    else:
        groups = {level: [e for e in regions if e.level == level] for level in _HIGHEST_FIRST}
        if parts := [level + scope.where(_names(own)) for level, own in groups.items() if own]:
            level = f"{_softener(regions, 'estimated')}level"
            yield f"For {_period(regions)}, the {level} is {joined(parts)}."
        if begun := _names(each for each in regions if each.in_season):
            yield f"The season is under way{scope.where(begun)}."
        if unusual := _names(each for each in regions if each.is_unusual):
            yield f"Searches are unusually high for the time of year{scope.where(unusual)}."
        if unsure := _names(each for each in regions if each.may_not_be_high):
            yield f"The likely range{scope.where(unsure)} also reaches below the high level."
    if unknown := _names(e for e in regions if e.result.is_checked and not e.level):
        where = scope.where(unknown)
        yield f"There are too few past seasons to say whether the level{where} is high or low."


def _directions(regions: Sequence[Standing], scope: Scope) -> Iterator[str]:
    first = regions[0]
    near, far = LAGS[first.frequency]
    subject = "it is" if scope.is_alone else "the numbers are"

    def compared(of: Callable[[Standing], Direction | None], hedge: str) -> str:
        groups = {key: _names(each for each in regions if of(each) == key) for key in _COMPARED}
        parts = [hedge + _COMPARED[key] + scope.among(own) for key, own in groups.items() if own]
        return joined(parts) if parts else ""

    steady = _names(each for each in regions if each.direction == "no clear change")
    if moves := compared(lambda each: each.direction, _softener(regions, "probably")):
        if scope.is_alone and first.estimate:
            moves += f" (a chance of {first.direction_chance})"
        rest = f" There is no clear change in {counted(len(steady), 'region')}." if steady else ""
        yield f"Compared with {near.words}, {subject} {moves}.{rest}"
    elif steady:
        yield f"Compared with {near.words}, there is no clear change{scope.among(steady)}."
    if moves := compared(lambda each: each.longer_direction, "clearly "):
        yield f"Compared with {far.words}, {subject} {moves}."
    if ahead := max((ahead.horizon for each in regions for ahead in each.outlook), default=0):
        moves = compared(lambda each: each.direction_ahead, "probably ") or "unclear"
        yield f"The outlook for {counted(ahead, first.period)} later is {moves}."


def _period(regions: Sequence[Standing]) -> str:
    first = regions[0]
    if any(each.date != first.date for each in regions):
        return f"each region's newest {first.period}"
    return period_name(first.date, first.frequency)


def _age(regions: Sequence[Standing]) -> int:
    """In days, if even the newest region is out of date."""
    return min(flags.days_old(each.result, each.today) for each in regions)


def _softener(regions: Sequence[Standing], word: str) -> str:
    """Official figures need none."""
    return f"{word} " if any(each.estimate for each in regions) else ""


def _names(regions: Iterable[Standing]) -> list[str]:
    return [each.label for each in regions]
