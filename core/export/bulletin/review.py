"""Looking back: what has changed since the last estimates, and how good earlier ones were."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

import numpy as np

from core.data.notes import counted
from core.export.bulletin.standing import LEVEL_NAMES, PROBABLE, Standing
from core.export.bulletin.words import Scope, joined, period_name
from core.metrics.scores import pooled

# A revision is named from this share of the earlier estimate and, in counts, this many cases.
_LARGE_REVISION, _LEAST_CASES = 0.2, 5
# Fewer periods, or calls of a rise, than this say little about the next.
_LEAST_RECORD = 10


def revision(region: Standing) -> str:
    """One region's last estimate, and what has become of it. Empty if there is none."""
    if not region.result.is_checked:
        return f"A {region.period} earlier, it was {region.unit.about(region.before(1))}."
    if (then := region.last_outlook) and not region.estimate:
        unit, period = region.unit, period_name(region.date, region.frequency)
        side = "inside" if _is_inside_last_outlook(region) else "outside"
        return (
            f"A {region.period} earlier, the outlook for {period} was {unit.about(then.estimate)} "
            f"({unit.between(then.lower, then.upper)}). The official figure is "
            f"{region.value_text}, {side} that range."
        )
    if region.earlier is None or math.isnan(now := region.before(1)):
        return ""
    unit, nowcast = region.unit, region.nowcast
    period = period_name(nowcast.result.dataset.ends[-2].item(), region.frequency)
    became = (
        f"It is now put at {unit.about(now)}"
        if len(nowcast.estimates) > 1
        else f"The official figure is {unit.exact(now)}"
    )
    return f"A {region.period} earlier, {period} was put at {unit.about(region.earlier)}. {became}."


def _is_inside_last_outlook(region: Standing) -> bool:
    then = region.last_outlook
    return then is not None and then.lower <= region.value <= then.upper


def changes(total: Standing | None, regions: Sequence[Standing], scope: Scope) -> Iterator[str]:
    """How the last estimates turned out, and which levels have moved since."""
    if total and total.is_current and (said := revision(total)):
        yield f"{total.label}: {said}"
    regions = [each for each in regions if each.is_current]
    outlooks = [each for each in regions if each.last_outlook and not each.estimate]
    earlier = {
        each: each.earlier for each in regions if each.earlier is not None and revision(each)
    }
    if scope.is_alone and regions and (said := revision(regions[0])):
        yield said
    elif not (earlier or outlooks):
        yield "There is no earlier estimate to check."
    else:
        yield from _outlook_record(outlooks, scope) if outlooks else ()
        yield from _revisions(earlier, scope) if earlier else ()
    moves, judged = defaultdict(list), []
    for region in regions:
        was = region.level_name(earlier[region]) if region in earlier else region.level_before(1)
        if "unknown" not in (was, region.level_text):
            judged.append(region.label)
            if was != region.level_text:
                moves[LEVEL_NAMES.index(region.level_text), was].append(region.label)
    parts = [
        f"from {was} to {LEVEL_NAMES[now]}{scope.among(names)}"
        for (now, was), names in sorted(moves.items(), reverse=True)
    ]
    if parts:
        yield f"The level has gone {joined(parts)}."
    elif judged:
        yield f"The level is unchanged{scope.among(judged)}."


def _outlook_record(regions: Sequence[Standing], scope: Scope) -> Iterator[str]:
    held = sum(map(_is_inside_last_outlook, regions))
    yield (
        f"The last outlook's likely range held the newest official figure in {held:,} of "
        f"{counted(len(regions), 'region')}."
    )
    if above := [e.label for e in regions if e.last_outlook and e.value > e.last_outlook.upper]:
        yield f"The figure was above that range{scope.where(above)}."


def _revisions(earlier: dict[Standing, float], scope: Scope) -> Iterator[str]:
    large: dict[str, list[str]] = {"too low": [], "too high": []}
    for region, then in earlier.items():
        unit, now = region.unit, region.before(1)
        least = _LEAST_CASES if unit.is_count else 0
        if abs(now - then) > max(_LARGE_REVISION * abs(then), least):
            shown = unit.about(now) if len(region.nowcast.estimates) > 1 else unit.exact(now)
            numbers = f"{region.label} ({unit.about(then)} then, {shown} now)"
            large["too low" if now > then else "too high"].append(numbers)
    count = len(earlier) - sum(map(len, large.values()))
    if count:
        share = "all" if count == len(earlier) else f"{count:,} of"
        first, *others = earlier
        among = f"{share} {len(earlier):,} regions" if others else first.label
        yield f"With what is known now, the last estimate was close in {among}."
    for kind, names in large.items():
        if names:
            where = scope.where(names)
            yield f"The last estimate now looks {kind}, by over {_LARGE_REVISION:.0%},{where}."


def accuracy(regions: Sequence[Standing], scope: Scope) -> Iterator[str]:
    if checked := [each for each in regions if each.result.is_checked]:
        yield from _estimates_accuracy(checked, scope)
    yield from _unchecked([each for each in regions if not each.result.is_checked], scope)
    if any(each.outlook for each in regions):
        yield "The outlook's likely range is meant to hold the final figure 9 times in 10."


def _unchecked(regions: Sequence[Standing], scope: Scope) -> Iterator[str]:
    """What stands in for errors where there are no official figures."""
    if regions and scope.is_alone:
        yield regions[0].result.unchecked
    elif regions:
        where = scope.where([each.label for each in regions])
        yield f"Nothing has checked the estimates{where}, for want of official figures."
        indices = filter(None, (each.result.index for each in regions))
        if agreements := [each.agreement for each in indices if np.isfinite(each.agreement)]:
            yield f"Typically their queries agree with each other at r = {median(agreements):.2f}."


def _estimates_accuracy(regions: Sequence[Standing], scope: Scope) -> Iterator[str]:
    """From each nowcast's own backtest. Errors are shares of a region's mean figure."""
    regions = [each for each in regions if each.estimate]
    results = {each.label: each.result for each in regions}
    results = {name: each for name, each in results.items() if each.metrics.n >= _LEAST_RECORD}
    if not results:
        yield (
            "There are too few earlier estimates to tell."
            if regions
            else "The newest figures are official ones, so they did not have to be estimated."
        )
        return
    period, several = regions[0].period, len(results) > 1
    span = round(median(each.metrics.n for each in results.values()))
    yield f"The same method was tried on the last {counted(span, period)} that have a final figure."
    errors = defaultdict(list)
    for each in results.values():
        if size := np.abs(each.dataset.truth[each.scored]).mean():
            errors[""].append(each.metrics.mae / size)
            for name, baseline in each.baselines.items():
                errors[name].append(baseline.metrics.mae / size)
    typical = {name: f"{median(own):.0%}" for name, own in errors.items()}
    if typical:
        yield (
            f"{'In a typical region it' if several else 'It'} was off by {typical['']} of the "
            "average figure. Repeating the last complete figure would have been off by "
            f"{typical['naive']}."
        )
    worse = [name for name, e in results.items() if e.baselines["naive"].difference.ratio >= 1]
    if worse and several:
        yield f"It did no better than that{scope.where(worse)}."
    if without := [
        f"{error} {name.replace('_', ' ', 1).replace('without queries', 'without the searches')}"
        for name, error in typical.items()
        if name.startswith("without_")
    ]:
        yield f"Its error would have been {joined(without)}."
    held = pooled(each.metrics for each in results.values()).coverage
    yield f"The likely range held the final figure {held:.0%} of the time. The aim is 90%."
    rose = np.concatenate([_calls(each) for each in regions if each.label in results])
    if len(rose) >= _LEAST_RECORD and regions[0].frequency != "daily":
        yield f"It called a rise probable {len(rose):,} times, and was right {rose.sum():,} times."
    if any(np.mean(each.scored < each.archive.first_replayed) > 0.5 for each in results.values()):
        yield "That trial used figures as later corrected, so real errors may be larger."
    if further := [each.label for each in regions if _is_further_ahead(each)]:
        yield (
            f"The newest estimate{scope.where(further)} is further from an official figure than "
            "in that trial, so it is less sure."
        )


def _is_further_ahead(region: Standing) -> bool:
    unreported = sum(each.reported is None for each in region.nowcast.estimates)
    return unreported > region.result.study.truth_delay


def _calls(region: Standing) -> np.ndarray:
    """Whether the figure rose, in each tested period for which a rise was probable."""
    result = region.result
    rows = result.scored[result.backtest.p_rise[result.scored] >= PROBABLE]
    steps = result.dataset.truth[rows] - result.dataset.truth[rows - 1]
    return np.asarray(steps[np.isfinite(steps)] > 0)
