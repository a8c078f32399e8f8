"""Looking back: what has changed since the last estimates, and how good earlier ones were."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import median
from typing import get_args

import numpy as np

from core.data.notes import counted
from core.export.bulletin.standing import PROBABLE, Standing
from core.export.bulletin.words import Places, joined, period_name
from core.metrics.scores import pooled
from core.nowcast.intensity import Intensity

# A revision is named from this share of the earlier estimate and, in counts, this many cases.
_LARGE_REVISION, _LEAST_CASES = 0.2, 5
# Fewer periods, or calls of a rise, than this say little about the next.
_LEAST_RECORD = 10


def revision(region: Standing) -> str:
    """One region's last estimate, and what has become of it. Empty if there is none."""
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


def changes(regions: Sequence[Standing], places: Places) -> Iterator[str]:
    earlier = {
        each: each.earlier for each in regions if each.earlier is not None and revision(each)
    }
    if not earlier:
        yield "There is no earlier estimate to compare with."
        return
    first = next(iter(earlier))
    if places.total == 1:
        yield revision(first)
    else:
        yield from _revisions(earlier, places)
    order, moves, judged = get_args(Intensity), defaultdict(list), []
    for region, estimate in earlier.items():
        if (then := region.level_of(estimate)) and (now := region.level):
            judged.append(region.name)
            if then != now:
                moves[order.index(now), order.index(then)].append(region.name)
    parts = [
        f"from {order[then]} to {order[now]}{places.where(names)}"
        for (now, then), names in sorted(moves.items(), reverse=True)
    ]
    if parts:
        yield f"Since the last estimate, the level has gone {joined(parts)}."
    elif judged:
        yield f"The level is the same as in the last estimate{places.where(judged)}."
    yield (
        f"The last estimate is worked out again from the data of a {first.period} earlier, so it "
        "may differ from one that was sent then."
    )


def _revisions(earlier: dict[Standing, float], places: Places) -> Iterator[str]:
    large: dict[str, list[str]] = {"too low": [], "too high": []}
    for region, then in earlier.items():
        unit, now = region.unit, region.before(1)
        if abs(now - then) > max(_LARGE_REVISION * abs(then), _LEAST_CASES * unit.is_count):
            shown = unit.about(now) if len(region.nowcast.estimates) > 1 else unit.exact(now)
            numbers = f"{region.name} ({unit.about(then)} then, {shown} now)"
            large["too low" if now > then else "too high"].append(numbers)
    count = len(earlier) - sum(map(len, large.values()))
    if count:
        share = "all" if count == len(earlier) else f"{count:,} of"
        among = (
            f"{share} {len(earlier):,} regions" if len(earlier) > 1 else next(iter(earlier)).name
        )
        yield f"With what is known now, the last estimate was close in {among}."
    for kind, names in large.items():
        if names:
            yield (
                f"The last estimate now looks {kind}, by over {_LARGE_REVISION:.0%},"
                f"{places.where(names)}."
            )


def accuracy(regions: Sequence[Standing], places: Places) -> Iterator[str]:
    yield from _estimates_accuracy(regions, places)
    if any(each.outlook for each in regions):
        yield (
            "The outlook is a forecast, and this bulletin does not test it. Its likely range is "
            "meant to hold the final figure 9 times in 10."
        )


def _estimates_accuracy(regions: Sequence[Standing], places: Places) -> Iterator[str]:
    """From each nowcast's own backtest. Errors are shares of a region's mean figure."""
    regions = [each for each in regions if each.estimate]
    results = {each.name: each.nowcast.result for each in regions}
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
    errors = [
        np.array([each.metrics.mae, each.baselines["naive"].metrics.mae]) / size
        for each in results.values()
        if (size := np.abs(each.dataset.truth[each.scored]).mean())
    ]
    if errors:
        ours, naive = np.median(errors, axis=0)
        yield (
            f"{'In a typical region it' if several else 'It'} was off by {ours:.0%} of the average "
            f"figure. Repeating the last complete figure would have been off by {naive:.0%}."
        )
    worse = [
        name for name, each in results.items() if each.baselines["naive"].difference.ratio >= 1
    ]
    if worse and several:
        yield f"It did no better than that{places.where(worse)}."
    held = pooled(each.metrics for each in results.values()).coverage
    yield f"The likely range held the final figure {held:.0%} of the time. The aim is 90%."
    rose = np.concatenate([_calls(each) for each in regions if each.name in results])
    if len(rose) >= _LEAST_RECORD and regions[0].frequency != "daily":
        yield f"It called a rise probable {len(rose):,} times, and was right {rose.sum():,} times."
    if any(
        2 * np.sum(e.scored < e.archive.first_replayed) > len(e.scored) for e in results.values()
    ):
        yield "That trial used figures as later corrected, so real errors may be larger."
    if further := [each.name for each in regions if _is_further_ahead(each)]:
        yield (
            f"The newest estimate{places.where(further)} is further from an official figure than "
            "in that trial, so it is less sure."
        )


def _is_further_ahead(region: Standing) -> bool:
    unreported = sum(each.reported is None for each in region.nowcast.estimates)
    return unreported > region.nowcast.result.study.truth_delay


def _calls(region: Standing) -> np.ndarray:
    """Whether the figure rose, in each tested period for which a rise was probable."""
    result = region.nowcast.result
    rows = result.scored[result.backtest.p_rise[result.scored] >= PROBABLE]
    steps = result.dataset.truth[rows] - result.dataset.truth[rows - 1]
    return np.asarray(steps[np.isfinite(steps)] > 0)
