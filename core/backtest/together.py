"""Regions learn from each other: one regression, shared by all, corrects each one's estimates.

Its inputs are a region's own queries, which thus get weights that all the regions share; how high
its own estimate is and how far it moves; how far those of the regions like it move; and what it and
they got wrong last time. So other regions' searches, figures and late reports all count.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from core.backtest.known import Archive
from core.backtest.trace import Trace
from core.data.dates.periods import period_numbers
from core.support.threads import map_threads

# In means of the truth: added before the log. It is large, so that small figures count little.
_OFFSET = 0.4
# The weight of the newest period in a recent average.
_RECENT_RATE = 0.35
# In periods: how fast an error's say fades, and when it has none left.
_HALF_LIFE, _MEMORY = 120, 300
# The penalties are worth this many errors that show no effect. Queries are many, and need more.
_PENALTY, _QUERY_PENALTY = 60.0, 150.0
# An error beyond this many standard deviations counts as one of that size.
_OUTLYING = 1.5
# Likeness to this power leaves a say to only the few regions that are most alike.
_NEAREST_POWER = 6
# The level varies far more than the other inputs do, and is scaled down to be held back as much.
_LEVEL = 0.3
# The queries that get a shared weight: those that the most regions have in full.
_SHARED_QUERIES = 100


@dataclass(frozen=True, eq=False)
class _Panel:
    """(periods, regions) on one calendar, as logs of multiples of each region's mean."""

    estimate: np.ndarray
    before: np.ndarray
    recent: np.ndarray
    """A moving average of `before`."""
    multiple: np.ndarray
    units: np.ndarray
    leads: np.ndarray
    """(periods, regions, shared queries)."""

    @classmethod
    def of(cls, members: list["_Member"], periods: int) -> Self:
        estimate, before, multiple = np.full((3, periods, len(members)), np.nan)
        units = np.ones(len(members))
        for at, member in enumerate(members):
            trace, first = member.trace, member.archive.on(member.first)
            units[at] = np.abs(first.truth[first.rows]).mean() or 1
            earlier = np.append(np.nan, first.truth[:-1])
            estimate[member.span, at] = trace.record(member.delay)
            before[member.span, at] = np.where(np.isnan(trace.before), earlier, trace.before)
            multiple[member.span, at] = np.nan_to_num(trace.multiple, nan=1)
        estimate, before = _logs(estimate, units), _logs(before, units)
        recent = before.copy()
        for row in range(1, periods):
            moved = recent[row - 1] + _RECENT_RATE * np.nan_to_num(before[row] - recent[row - 1])
            recent[row] = np.where(np.isnan(moved), before[row], moved)
        return cls(estimate, before, recent, multiple, units, _shared_leads(members, periods))


@dataclass(frozen=True, eq=False)
class _Member:
    archive: Archive
    trace: Trace
    span: slice
    """Its periods on the shared calendar."""
    first: int
    """The first period that it estimated."""
    delay: int

    def due(self) -> np.ndarray:
        """The periods to correct: each day's newest, if it is at the usual delay."""
        rows = np.flatnonzero(np.isfinite(self.trace.estimate) & (self.trace.delay == self.delay))
        return rows[(rows == rows[-1]) | ~np.isin(rows, self.archive.pending)]


def learn_together(regions: Mapping[str, tuple[Archive, Trace]]) -> dict[str, Trace]:
    """Each day's correction is learned from the errors that were known on that day."""
    members, periods = _members(regions)
    traces = {name: trace for name, (_, trace) in regions.items()}
    if len(members) < 2:
        return traces
    panel = _Panel.of(list(members.values()), periods)
    due, is_pending = np.zeros((2, periods, len(members)), dtype=bool)
    for at, member in enumerate(members.values()):
        due[member.span.start + member.due(), at] = True
        is_pending[member.span.start + member.archive.pending, at] = True
    # Today's estimates rest on today's reports, so no earlier day may see them.
    earlier = replace(panel, estimate=np.where(is_pending, np.nan, panel.estimate))

    def on_day(day: tuple[int, bool]) -> np.ndarray:
        row, is_today = day
        truth = _known_truth(list(members.values()), row, is_today, periods)
        return _shifts(panel if is_today else earlier, truth, row)

    shifts = np.zeros(due.shape)
    for is_today in (False, True):
        wanted = due & (is_pending == is_today)
        days = [(row, is_today) for row in np.flatnonzero(wanted.any(axis=1)).tolist()]
        for (row, _), found in zip(days, map_threads(on_day, days), strict=True):
            shifts[row, wanted[row]] = found[wanted[row]]
    for at, (name, member) in enumerate(members.items()):
        traces[name] = _shifted(member, shifts[member.span, at], panel.units[at])
    return traces


def _members(regions: Mapping[str, tuple[Archive, Trace]]) -> tuple[dict[str, _Member], int]:
    """The regions that can take part, and how many periods they span together."""
    datasets = [archive.dataset for archive, _ in regions.values()]
    if not datasets:
        return {}, 0
    start, frequency = min(each.ends[0] for each in datasets), datasets[0].frequency
    members = {}
    for name, (archive, trace) in regions.items():
        dataset, delay = archive.dataset, archive.delay
        first = int(np.isfinite(trace.estimate).argmax())
        if (
            dataset.frequency == frequency
            and delay in trace.held_out
            and archive.on(first).floor == 0
        ):
            offset = int(period_numbers(dataset.ends[:1], start, frequency)[0])
            span = slice(offset, offset + len(dataset.ends))
            members[name] = _Member(archive, trace, span, first, delay)
    return members, max((member.span.stop for member in members.values()), default=0)


def _known_truth(members: list[_Member], row: int, is_today: bool, periods: int) -> np.ndarray:
    """Every region's figures on the day of `row`. One that had made no fit yet has none."""
    truth = np.full((periods, len(members)), np.nan)
    for at, member in enumerate(members):
        last = len(member.trace.estimate) - 1
        own = last if is_today else min(row - member.span.start, last)
        if own >= member.first and (is_today or own not in member.archive.pending):
            known = member.archive.on(own)
            truth[member.span, at] = known.only(known.rows)
    return truth


def _shifts(panel: _Panel, truth: np.ndarray, row: int) -> np.ndarray:
    """What to add to each region's log estimate of this period."""
    rows = slice(max(row - _MEMORY, 0), row + 1)
    estimate, logs = panel.estimate[rows], _logs(truth[rows], panel.units)
    errors, fading = logs - estimate, 0.5 ** (np.arange(len(logs))[::-1, None] / _HALF_LIFE)
    weights = fading * np.isfinite(errors) / np.nan_to_num(panel.multiple[rows], nan=1) ** 2
    errors, is_active = np.nan_to_num(errors), weights.any(axis=0)
    if is_active.sum() < 2:
        return np.zeros(len(is_active))
    noise = np.sqrt((weights * errors**2).sum(axis=0) / (weights.sum(axis=0) + 1e-12)) + 1e-6
    # A region listens to those whose figures move like its own, and most to the least noisy.
    moves = np.nan_to_num(logs - panel.recent[rows])
    moves /= np.linalg.norm(moves, axis=0) + 1e-12
    alike = np.maximum(moves.T @ moves, 0) * is_active
    np.fill_diagonal(alike, 0)
    say, say_of_nearest = alike**2 / noise, alike**_NEAREST_POWER / noise

    typical = np.median(noise[is_active])
    weights *= (
        np.exp(np.nan_to_num(estimate))
        / (1 + _OFFSET)
        * (typical / np.maximum(noise, typical / 2)) ** 2
    )
    weights /= np.maximum(np.abs(errors) / (_OUTLYING * noise), 1)
    moves, leads, roots = (
        _moves(panel, rows, say, say_of_nearest),
        panel.leads[rows],
        np.sqrt(weights),
    )
    penalties = np.repeat([_PENALTY * typical**2, _QUERY_PENALTY], [moves.shape[2], leads.shape[2]])
    x = np.dstack([moves, leads])
    newest = x[-1].copy()
    x *= roots[:, :, None]
    x = x.reshape(-1, len(penalties))
    return newest @ np.linalg.solve(x.T @ x + np.diag(penalties), (errors * roots).ravel() @ x)


def _moves(panel: _Panel, rows: slice, say: np.ndarray, say_of_nearest: np.ndarray) -> np.ndarray:
    """(periods, regions, inputs). `say` is how much each region listens to each other."""

    def others(values: np.ndarray, say: np.ndarray = say) -> np.ndarray:
        total = np.isfinite(values) @ say.T
        return np.nan_to_num(values) @ say.T / np.where(total > 0, total, np.nan)

    estimate, before = panel.estimate[rows], panel.before[rows]
    last_error = before - np.vstack([np.full(len(say), np.nan), estimate[:-1]])
    moves = [
        estimate - panel.recent[rows],
        others(estimate - before),
        last_error,
        others(last_error),
        others(last_error, say_of_nearest),
        _LEVEL * (estimate - np.log1p(_OFFSET)),
        others(estimate) - estimate,
    ]
    return np.nan_to_num(np.stack(moves, axis=-1))


def _shared_leads(members: list[_Member], periods: int) -> np.ndarray:
    """Queries are the same across regions when their names are."""
    named: list[dict[str, np.ndarray]] = [{} for _ in members]
    fullness: dict[str, float] = defaultdict(float)
    for member, series in zip(members, named, strict=True):
        if leads := member.trace.leads:
            for column, weight, values in zip(
                leads.columns, leads.weight, leads.values.T, strict=True
            ):
                series[member.archive.dataset.names[column]] = values
                fullness[member.archive.dataset.names[column]] += weight
    shared = sorted(fullness, key=lambda name: (-fullness[name], name))[:_SHARED_QUERIES]
    result = np.zeros((periods, len(members), len(shared)))
    for region, (member, series) in enumerate(zip(members, named, strict=True)):
        for at, name in enumerate(shared):
            result[member.span, region, at] = series.get(name, 0)
    return result


def _shifted(member: _Member, shifts: np.ndarray, unit: float) -> Trace:
    """The periods further ahead start from the one corrected today, so they move with it."""
    trace, pending = member.trace, member.archive.pending
    newest = member.due()[-1:]
    if np.isin(newest, pending).any():
        shifts[newest[0] :] = shifts[newest[0]]
    moved = trace.estimate + (trace.estimate + _OFFSET * unit) * np.expm1(shifts)
    # A correction that is learned at peaks must not swamp a small figure.
    moved = np.clip(moved, trace.estimate / 2, trace.estimate * 2)
    return replace(trace, estimate=np.minimum(moved, member.archive.on(member.first).ceiling))


def _logs(values: np.ndarray, units: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(values, 0) / units + _OFFSET)
