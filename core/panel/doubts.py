"""The chance that an official figure is wrong, from one report alone.

Bayes' rule weighs each way in which the figures could be wrong against their all being right: how
often such a fault happens, times how much likelier the series' steps are without the figure.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import Literal

import numpy as np

from core.metrics.intervals import LEVELS, MEDIAN, mixed
from core.panel.steps import MEMORY, Corroboration, StepModel
from core.panel.weekdays import without_weekdays
from core.regressors.filling import Revisions, are_counts
from core.regressors.transforms import Log, resolution

Fault = Literal["wrong", "incomplete", "batched", "stopped"]

# A reading of a figure is not mentioned below the first chance or, where a reliable source is there
# to check the figure, below the second.
_NEGLIGIBLE, _NEGLIGIBLE_IF_CHECKED = 0.05, 0.03
# Below this quantile of the figures a series is quiet, and a doubt matters less.
_BUSY = 0.75
# The priors. For a wrong figure: how often it happens, and the mean and the standard deviation of
# its log over the right one's. It is short, has a slipped decimal point, or is anything at all.
_ERRORS = np.array([(0.015, -0.7, 0.3), (0.001, 2.3, 0.3), (0.001, -2.3, 0.3), (0.0005, 0, 3)])
# The prior density of a false zero, and the prior chance that a figure freezes.
_FALSE_ZERO, _FREEZES = 0.005, 0.0002
# A figure under this share of the one before is as good as a zero.
_TRICKLE = 0.05
# The figures that can change a headline. An older one is suspect only if it is this many logs from
# its neighbours.
_RECENT, _GROSS = 2, np.log(3)
# Fewer steps than this show too little of a series to judge it by.
_LEAST_STEPS = 3
# A source contradicts a rise if it is this reliable, and moved by less than this share of it.
_RELIABLE, _CONFIRMING = 0.5, 0.25
# A rise that follows one of this many logs is a second high figure.
_LEAP = np.log(2)
# The periods that show how often a series repeats itself.
_HABIT = 26
# When the newest count is short by a given log, the older ones are by about these shares of it.
_SHORTFALLS = np.array([1, 0.33, 0.17, 0.1])
_MOST_SHORTFALL, _SHORTFALL_SPREAD = 1.4, 0.6
# After more zeros than this, a large figure may as well be an outbreak as a batch.
_MOST_BATCHED = 3
_BATCH_SPREAD = 0.03
# A surge is this many times the mean of this many figures before it, and lasts as many more.
_SURGE, _SURGE_PERIODS, _FEW_CASES = 2.5, 4, 3
# After a surge, no estimate is under this share of the period before. Its quantiles are log-normal,
# and wider below than above.
_LASTING = 0.9
_SURGE_SPREADS = np.array([NormalDist(0, 0.7 if q < 0.5 else 0.25).inv_cdf(q) for q in LEVELS])

_INCIDENCE = re.compile(r"inciden|inzidenz|cases|casos|admissions", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Doubt:
    """Two readings of some consecutive figures: that they are right, and that they have a fault."""

    fault: Fault
    rows: range
    reported: float
    expected: float
    """With `reported`: the last of the figures, and what it should have been."""
    chance: float
    """That of the fault."""
    log: Log
    momentum: float = 0.0
    """The share of a step that goes on, so that the two readings' futures move further apart."""
    revisions: Revisions | None = None
    """What the figures probably are, if the fault leaves them some meaning."""

    @property
    def row(self) -> int:
        return self.rows[0]

    @property
    def is_believed(self) -> bool:
        """Whether the estimates start from the figures as they were reported."""
        return self.chance <= 0.5

    def covering(self, quantiles: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """(rows, levels) that start from the likelier reading, widened to hold the other too."""
        if self.chance > 1 - _NEGLIGIBLE:
            return quantiles
        reported, expected = self.log(np.array([self.reported, self.expected]))
        logs = self.log(quantiles)
        to_other = expected - reported if self.is_believed else reported - expected
        shifts = to_other * (1 + max(self.momentum, 0) * (rows > self.rows[-1]))
        own = rows == self.rows[-1]
        shifts[own] = reported - logs[own, MEDIAN]
        # A 90% interval reaches the middle of a reading only if that has over twice its 5% tail.
        weight = max(min(self.chance, 1 - self.chance), 0.12)
        both = mixed(quantiles, self.log.undo(logs + shifts[:, None]), weight)
        is_outer = np.sign(LEVELS - 0.5) * (both - quantiles) > 0
        return np.where(is_outer, both, quantiles)


def after_surge(levels: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """(distances, levels): the least that may be estimated so many periods after a surge.

    A model that has seen only noise expects any high figure to fall straight back. A surge shows
    that the series has left what the model learned, so persistence is the better guide.
    """
    periods = distances[:, None]
    return levels[:, None] * _LASTING**periods * np.exp(_SURGE_SPREADS * np.sqrt(periods))


def _error_density(log_ratios: np.ndarray) -> np.ndarray:
    """That a figure is wrong, and by these logs: a mixture of normal distributions."""
    shares, means, spreads = _ERRORS.T[:, :, None]
    normal = np.exp(-(((log_ratios - means) / spreads) ** 2) / 2) / (spreads * np.sqrt(2 * np.pi))
    return (shares * normal).sum(axis=0)


class Judge:
    """Weighs one report's figures."""

    def __init__(
        self,
        figures: np.ndarray,
        closed: np.ndarray | None,
        trusted: np.ndarray,
        name: str,
        other_series: Callable[[], Iterable[np.ndarray]],
    ) -> None:
        """`closed` marks scheduled zeros, and is None unless the figures are daily.

        `other_series` gives each source's (periods, series). It is called only if a figure looks
        odd by itself.
        """
        periods = np.arange(np.flatnonzero(np.isfinite(figures)).max(initial=-1) + 1)
        # Below, a *place* is a position among these periods.
        self._periods = periods if closed is None else periods[~closed[periods]]
        self._figures, self._trusted = figures[self._periods], trusted[self._periods]
        self._other_series, self._is_count = other_series, are_counts(figures)
        # Events that are counted can arrive late. A share of visits is not short for that.
        self._adds_up = self._is_count or bool(_INCIDENCE.search(name))
        self._log = Log.of(self._figures)
        self._raw_logs = self._logs = self._log(self._figures)
        if closed is not None:
            self._logs = without_weekdays(self._logs, self._periods)
        self._steps = np.diff(self._logs, prepend=np.nan)

    def verdict(self) -> tuple[Doubt | None, np.ndarray]:
        """The doubt about the newest figures, and the rows of older ones that cannot be right."""
        count = len(self._logs)
        recent: list[tuple[float, float, range]] = []
        old: set[int] = set()
        for places in self._suspects():
            is_after_gap = self._periods[places.start - 1] in old
            is_unjudged = len(self._training(places)) < _LEAST_STEPS or self._trusted[places].any()
            if is_after_gap or is_unjudged:
                continue
            is_recent = places.stop > count - _RECENT
            odds, expected = self._odds(places, ())
            # The sources cost most of the time, and seldom move the odds tenfold.
            if odds > (_NEGLIGIBLE / 10 if is_recent else 1) and self._sources:
                odds, expected = self._odds(places, self._sources)
            chance = odds / (1 + odds)
            if not is_recent and chance < 1 - _NEGLIGIBLE:
                continue
            doubt = self._doubt(places, expected, chance)
            has_resumed = doubt.fault == "stopped" and places.stop < count
            if is_recent and not has_resumed:
                recent.append((odds, expected, places))
            elif not doubt.is_believed:
                old.update(doubt.rows)
        typos = np.array(sorted(old), dtype=int)
        if not recent:
            return None, typos
        # The recent faults are rival explanations of the same steps.
        odds, expected, places = max(recent, key=lambda each: each[0])
        chance = float(odds / (1 + sum(each[0] for each in recent)))
        doubt = self._doubt(places, expected, chance)
        # A figure that is probably right, and that the next one has followed, must be far off.
        is_open = places.stop == count or abs(self._steps[places.start]) > _GROSS
        is_said = chance > 0.5 or (is_open and self._is_worth_saying(doubt, chance))
        return doubt if is_said else None, typos

    def _is_worth_saying(self, doubt: Doubt, chance: float) -> bool:
        """By expected loss: where both readings are quiet, neither changes what anyone does."""
        higher = self._log(np.array(max(doubt.reported, doubt.expected)))
        stake = min(np.exp(higher - np.nanquantile(self._raw_logs, _BUSY)), 1) ** 4
        is_checked = chance > _NEGLIGIBLE_IF_CHECKED and len(self._reliable_moves)
        return bool(chance * stake > (_NEGLIGIBLE_IF_CHECKED if is_checked else _NEGLIGIBLE))

    def surge(self, believed: np.ndarray) -> np.ndarray | None:
        """If the newest figure is `believed` and part of a surge, its level on each weekday.

        That is indexed by the period modulo 7. Unless the figures are daily, all seven are alike.
        """
        places = np.flatnonzero(believed[self._periods])[-2 * _SURGE_PERIODS :]
        if len(self._logs) - 1 not in places or self._log.zero < 0:
            return None
        levels = self._log.undo(self._logs[places])
        levels += _FEW_CASES if self._is_count else min(self._log.offset, _FEW_CASES)
        is_surge = any(
            levels[start:].min() > _SURGE * levels[start - _SURGE_PERIODS : start].mean()
            for start in range(_SURGE_PERIODS, len(levels))
        )
        effects = np.zeros(7)
        effects[self._periods[places] % 7] = (self._raw_logs - self._logs)[places]
        return self._log.undo(self._logs[-1] + effects) if is_surge else None

    def _suspects(self) -> list[range]:
        """Runs of zeros, a frozen tail, the newest figure, and those that the next turns from."""
        figures, steps, count = self._figures, self._steps, len(self._figures)
        if count <= _LEAST_STEPS:
            return []
        is_recent = np.arange(count) >= count - _RECENT
        runs = []
        falls = np.flatnonzero((figures[1:] <= _TRICKLE * figures[:-1]) & (figures[:-1] > 0)) + 1
        for start in falls.tolist() if self._log.zero == 0 else []:
            is_low = np.append(figures[start:] <= _TRICKLE * figures[start - 1], False)
            run = range(start, start + int(is_low.argmin()))
            if is_recent[run[-1]] or steps[start] < -_GROSS:
                runs.append(run)
        if figures[-1] == figures[-2] != 0 and (figures != figures[-1]).any():
            runs.append(range(count + 1 - int((figures[::-1] != figures[-1]).argmax()), count))
        is_gross = np.minimum(abs(steps[:-1]), abs(steps[1:])) > _GROSS
        # A figure that the next one stays near is confirmed by it.
        is_undone = steps[:-1] * steps[1:] < -(steps[:-1] ** 2) / 2
        turns = np.flatnonzero(is_undone & (is_gross | is_recent[:-1]))
        singles = [at for at in [*turns.tolist(), count - 1] if not any(at in run for run in runs)]
        suspects = runs + [range(at, at + 1) for at in singles]
        # A jump across a gap is believed.
        return [each for each in suspects if np.isfinite(steps[each.start])]

    def _training(self, places: range) -> np.ndarray:
        """The steps near these places, on both sides, that do not touch them."""
        near = np.arange(max(places.start - MEMORY, 0), len(self._logs))[: 2 * MEMORY]
        is_apart = (near < places.start) | (near > places.stop)
        return near[is_apart & np.isfinite(self._steps[near])]

    @cached_property
    def _sources(self) -> list[Corroboration]:
        logs = self._raw_logs.copy()
        logs[-_RECENT:] = logs[np.abs(self._steps) > _GROSS] = np.nan
        found = (Corroboration.of(series[self._periods], logs) for series in self._other_series())
        return [each for each in found if each]

    @property
    def _reliable_moves(self) -> np.ndarray:
        """The step into the newest period of each source that has tracked the figures well."""
        moves = np.array([each.steps[-1] for each in self._sources if each.reliability > _RELIABLE])
        return moves[np.isfinite(moves)]

    def _model(self, places: range, sources: Sequence[Corroboration]) -> StepModel:
        before = max(self._figures[places.start - 1], 0)
        poisson = np.sqrt(before + 1) / np.exp(self._raw_logs[places.start - 1])
        noise = poisson if self._is_count else 0.0
        return StepModel(self._logs, places.start, self._training(places), sources, noise)

    def _odds(self, places: range, sources: Sequence[Corroboration]) -> tuple[float, float]:
        """Of a fault in these figures, and the log that the first would then have had."""
        first, logs, figures = places.start, self._logs, self._figures
        model = self._model(places, sources)
        # The rest of a run says nothing of its first figure, so the evidence ends there.
        is_frozen = figures[first] == figures[first - 1]
        stop = first + 1 if len(places) > 1 or is_frozen else len(logs)
        # The unknown right value is integrated out, on a grid that spans both its neighbours.
        reach = 6 * model.scale + np.nan_to_num(np.ptp(logs[first - 1 : stop : 2][:2]))
        values, width = np.linspace(-reach, reach, 81, retstep=True)
        values += logs[first - 1]
        likelihoods = model.likelihood(np.append(values, logs[first]), stop)
        if_right, if_wrong = likelihoods[-1], likelihoods[:-1] * width
        if is_frozen:
            same = self._chance_of_repeat(first, if_right)
            return _FREEZES / max(same ** len(places), 1e-12), float(logs[first])
        if len(places) > 1 or figures[first] == 0:
            # The first zero may be chance. A long run needs the level itself to have fallen, so
            # its surprise counts up to twice.
            if_wrong *= _FALSE_ZERO * (likelihoods.max() / if_right) ** (1 - 1 / len(places))
        else:
            if_wrong *= _error_density(logs[first] - values)
        expected = np.average(values, weights=if_wrong + 1e-300)
        return float(if_wrong.sum() / if_right), float(expected)

    def _chance_of_repeat(self, place: int, density: float) -> float:
        """That a figure equals the one before: from the step's density, or the series' habit."""
        earlier = self._figures[max(place - _HABIT, 0) : place]
        last_digit = 1 if self._is_count else resolution(earlier)
        habit = np.mean((earlier[1:] == earlier[:-1]) & (earlier[1:] != 0))
        return float(np.clip(density * last_digit / np.exp(self._raw_logs[place]), habit, 1))

    def _doubt(self, places: range, expected: float, chance: float) -> Doubt:
        first, last, figures = places.start, places.stop - 1, self._figures
        weekday = self._raw_logs[first] - self._logs[first]
        doubt = Doubt(
            "stopped" if len(places) > 1 or figures[first] == figures[first - 1] else "wrong",
            range(self._periods[first], self._periods[last] + 1),
            float(figures[last]),
            float(self._log.undo(np.array(expected + weekday))),
            chance,
            self._log,
            self._model(places, ()).momentum,
        )
        is_newest = places.stop == len(figures)
        if is_newest and doubt.reported > doubt.expected and not self._is_contradicted(chance):
            # A missed outbreak costs more than a false alarm.
            return replace(doubt, chance=min(chance, 0.5)) if doubt.fault == "wrong" else doubt
        if doubt.is_believed or not self._adds_up:
            return doubt
        if not is_newest and not figures[places].any():
            return self._batched(places, doubt) or doubt
        if is_newest and doubt.fault == "wrong" and 0 < doubt.reported < doubt.expected:
            return replace(doubt, fault="incomplete", revisions=self._shortfalls(doubt))
        return doubt

    def _is_contradicted(self, chance: float) -> bool:
        """Whether the newest rise is a first one that every reliable source plainly did not see."""
        if chance < 1 - _NEGLIGIBLE or self._steps[-2] > _LEAP:
            return False
        moves = self._reliable_moves
        return bool(len(moves) and moves.max() < _CONFIRMING * self._steps[-1])

    def _batched(self, zeros: range, doubt: Doubt) -> Doubt | None:
        """False zeros and the figure after them as one late report, if that is the likelier."""
        before, batch = self._figures[[zeros.start - 1, zeros.stop]]
        if len(zeros) > _MOST_BATCHED or not batch > 0 or self._trusted[zeros.stop]:
            return None
        # The batch is shared out at the steady growth that gives its sum.
        ages, growths = np.arange(1, len(zeros) + 2), np.linspace(-3, 3, 601) / (len(zeros) + 1)
        growth = np.interp(batch, before * np.exp(np.outer(growths, ages)).sum(axis=1), growths)
        shares = np.exp(growth * ages)
        shared = batch * shares / shares.sum()
        paces = (self._log(np.array([shared[-1], batch])) - self._log(before)) / len(ages)
        if_late, if_own = self._model(zeros, ()).likelihood(
            self._logs[zeros.start - 1] + paces, zeros.start + 1
        ) ** len(ages)
        chance = doubt.chance * if_late / (if_late + if_own + 1e-300)
        if chance <= 0.5:
            return None
        places = np.arange(zeros.stop, zeros.start - 1, -1)
        reported, spread = self._figures[places], np.full(len(places), _BATCH_SPREAD)
        bias = self._log(reported) - self._log(shared[::-1])
        revisions = Revisions(self._periods[places], reported, bias, spread, self._log)
        rows = range(doubt.row, self._periods[zeros.stop] + 1)
        late = Doubt("batched", rows, float(batch), float(shared[-1]), float(chance), self._log)
        return replace(late, revisions=revisions)

    def _shortfalls(self, doubt: Doubt) -> Revisions:
        """How short the newest figures probably are, with no earlier report to learn that from."""
        places = len(self._figures) - 1 - np.arange(len(_SHORTFALLS))
        newest = float(np.diff(self._log(np.array([doubt.reported, doubt.expected])))[0])
        shortfalls = min(newest, _MOST_SHORTFALL) * _SHORTFALLS
        shortfalls[0] = newest + shortfalls[1]
        spread = _SHORTFALL_SPREAD * np.minimum(shortfalls, _MOST_SHORTFALL)
        kept = np.isfinite(self._figures[places]) & ~self._trusted[places]
        places = places[kept]
        return Revisions(
            self._periods[places], self._figures[places], -shortfalls[kept], spread[kept], self._log
        )
