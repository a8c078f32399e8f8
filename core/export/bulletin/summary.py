"""What is happening and where: the headline, and the sentences under it."""

from collections.abc import Callable, Iterator, Sequence
from typing import get_args

from core.data.notes import counted
from core.export.bulletin.standing import LAGS, Direction, Standing
from core.export.bulletin.words import Places, chance_text, joined, period_name
from core.nowcast import flags
from core.nowcast.intensity import Intensity

_HEADLINE_NAMES = 3
_HIGHEST_FIRST: tuple[Intensity, ...] = get_args(Intensity)[::-1]
_COMPARED: dict[Direction, str] = {"rising": "higher", "falling": "lower"}


def headline(regions: Sequence[Standing], places: Places) -> str:
    current = [each for each in regions if each.is_current]
    if not current:
        return "The official figures are too old to say what is happening."

    def where(group: Sequence[Standing]) -> str:
        return places.where(_names(group), _HEADLINE_NAMES) if places.total > 1 else ""

    is_old, sentences = _age(current), []
    verb = "was" if is_old else "is"
    seen = [level for level in _HIGHEST_FIRST if any(each.level == level for each in current)]
    if top := [level for level in seen if level.endswith("high")] or seen[:1]:
        group = [each for each in current if each.level in top]
        level = f"{_hedge(group, 'estimated')}level"
        sentences.append(f"The {level} {verb} {' or '.join(top[::-1])}{where(group)}.")
    moving = {key: [each for each in current if each.direction == key] for key in _COMPARED}
    if moves := [key + where(group) for key, group in moving.items() if group]:
        hedge = _hedge(current, "probably")
        sentences.append(f"Numbers {'were' if is_old else 'are'} {hedge}{', and '.join(moves)}.")
    elif steady := [each for each in current if each.direction]:
        sentences.append(f"There {verb} no clear change{where(steady)}.")
    return "Out of date. " * bool(is_old) + (" ".join(sentences) or "The direction is unknown.")


def summary(regions: Sequence[Standing], missing: Sequence[str], places: Places) -> Iterator[str]:
    """`missing` are the regions with no estimate."""
    current = [each for each in regions if each.is_current]
    yield from age_warning(regions)
    if places.total == 1:
        yield from _value(regions[0], places)
    if current:
        yield from _levels(current, places)
        yield from _directions(current, places)
    if adrift := _names([each for each in regions if not each.is_current]):
        yield f"The data{places.where(adrift, link='for')} are too old to judge by."
    if missing:
        yield f"There is no estimate for {places.names(missing)}."
    if doubted := _names([each for each in current if each.checks]):
        yield f"There are doubts about the numbers{places.where(doubted, link='for')}: see below."


def age_warning(regions: Sequence[Standing]) -> Iterator[str]:
    if age := _age([each for each in regions if each.is_current] or regions):
        days = counted(age, "day")
        yield f"These data are {days} old, so they do not show what is happening now."


def _value(region: Standing, places: Places) -> Iterator[str]:
    where, period = places.where([region.name]), period_name(region.date, region.frequency)
    if not (estimate := region.estimate):
        yield f"The official figure{where} for {period} is {region.value_text}."
        return
    yield (
        f"The estimate{where} for {period} is {region.value_text}, with a likely range of "
        f"{region.range_text}."
    )
    if estimate.reported is not None:
        yield f"The figure reported so far, {region.unit.exact(estimate.reported)}, is not final."


def _levels(regions: Sequence[Standing], places: Places) -> Iterator[str]:
    first = regions[0]
    if places.total == 1:
        if first.level:
            doubt = first.level_doubt and f", though it {first.level_doubt}"
            yield f"Against past seasons, that is a {first.level} level{doubt}."
    else:
        groups = {level: [e for e in regions if e.level == level] for level in _HIGHEST_FIRST}
        if parts := [level + places.where(_names(own)) for level, own in groups.items() if own]:
            level = f"{_hedge(regions, 'estimated')}level"
            yield f"For {_period(regions)}, the {level} is {joined(parts)}."
        if unsure := _names([each for each in regions if each.may_not_be_high]):
            yield f"The likely range{places.where(unsure)} also reaches below the high level."
    if unknown := _names([each for each in regions if not each.level]):
        where = places.where(unknown)
        yield f"There are too few past seasons to say whether the level{where} is high or low."


def _directions(regions: Sequence[Standing], places: Places) -> Iterator[str]:
    first = regions[0]
    near, far = LAGS[first.frequency]
    subject = "it is" if places.total == 1 else "the numbers are"

    def compared(of: Callable[[Standing], Direction | None], hedge: str) -> str:
        groups = {word: [e for e in regions if of(e) == key] for key, word in _COMPARED.items()}
        parts = [
            hedge + word + (places.where(_names(own)) if places.total > 1 else "")
            for word, own in groups.items()
            if own
        ]
        return joined(parts) if parts else ""

    steady = _names([each for each in regions if each.direction == "no clear change"])
    if moves := compared(lambda each: each.direction, _hedge(regions, "probably")):
        if places.total == 1 and first.estimate:
            chance = max(first.chance_of_rise, 1 - first.chance_of_rise)
            moves += f" (a chance of {chance_text(chance)})"
        rest = f" There is no clear change in {counted(len(steady), 'region')}." if steady else ""
        yield f"Compared with {near.words}, {subject} {moves}.{rest}"
    elif steady:
        where = places.where(steady) if places.total > 1 else ""
        yield f"Compared with {near.words}, there is no clear change{where}."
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
    return min(flags.days_old(each.nowcast.result, each.today) for each in regions)


def _hedge(regions: Sequence[Standing], word: str) -> str:
    """Official figures need none."""
    return f"{word} " if any(each.estimate for each in regions) else ""


def _names(regions: Sequence[Standing]) -> list[str]:
    return [each.name for each in regions]
