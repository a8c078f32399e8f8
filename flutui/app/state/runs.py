"""The runs so far, the pinned one, and the words for what an edit changed between two of them."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from core.backtest.explain import describe_turnover
from core.backtest.results import Result
from core.data.table import PERIOD_NAMES, Dataset
from core.engine import Engine
from core.export.bulletin.words import capitalised
from core.export.result_charts import on_dates
from core.metrics.scores import Metrics
from core.metrics.significance import difference
from core.regressors import model_named
from core.selectors.correlation import correlated
from core.study.edits import describe_change, has_same_truth
from core.study.settings import DEFAULT_MODEL, NOWCAST_MODEL, Study
from core.support.text import figure
from flutui.app.state.jobs import Jobs
from flutui.app.state.pipeline import Outcomes, Ranked

if TYPE_CHECKING:
    from core.nowcast import Nowcast

_UNNOTICED = 0.01
"""A smaller relative change in this week's estimate is explained as none."""
_VERDICTS = {"clearly ahead": "clearly better", "clearly behind": "clearly worse"}


@dataclass(frozen=True, eq=False)
class LoggedRun:
    """What is kept of a result. The engine gives the rest again from the study."""

    number: int
    study: Study
    change: str
    model: str
    region: str
    """The one on screen, whose figures these are. Empty in a study without regions."""
    fitted: int
    """How many queries the model was given in the latest season."""
    metrics: Metrics
    agreement: float
    """Of the queries, where there are no figures to score against; otherwise NaN."""
    this_week: float
    """NaN until the nowcast is ready, or with nothing to estimate."""
    ends: np.ndarray
    estimate: np.ndarray


class RunLog:
    def __init__(self) -> None:
        self.all: tuple[LoggedRun, ...] = ()
        self.current: LoggedRun | None = None
        self._previous: LoggedRun | None = None
        self._version: Hashable = None
        self._is_new = False

    def record(
        self, study: Study, result: Result, version: Hashable, region: str, this_week: float
    ) -> None:
        """Runs of one `version` of the document are a word being typed: only the last is kept."""
        if version != self._version:
            self._previous = self.current
        elif self._is_new:
            self.all = self.all[:-1]
        self._version = version
        run = LoggedRun(
            len(self.all) + 1,
            study,
            describe_change(self._previous.study, study) if self._previous else "start",
            result.plan.model,
            region,
            len(result.seasons[-1].selection.columns) if result.seasons else 0,
            result.metrics,
            result.index.agreement if result.index and not result.is_checked else np.nan,
            this_week,
            result.dataset.ends,
            result.backtest.estimate,
        )
        same = next((each for each in self.all if each.study == study), None)
        self._is_new = same is None
        self.current = replace(run, number=same.number, change=same.change) if same else run
        place = self.current.number
        self.all = (*self.all[: place - 1], self.current, *self.all[place:])


class Pin:
    def __init__(self, jobs: Jobs, refuse: Callable[[str], None]) -> None:
        self._jobs, self._refuse = jobs, refuse
        self.study: Study | None = None
        self.label = ""
        self.result: Result | None = None
        """In the region on screen, once that is ready."""

    def toggle(self, study: Study, label: str, engine: Engine, result: Result | None) -> None:
        """Pin a run, or stop if it is the pinned one. `result` is its own, if that is at hand."""
        if study == self.study:
            self._drop()
            return
        self._jobs.cancel("pin")
        self.study, self.label, self.result = study, f"pinned {label}", result
        if result is None:
            self.refit(engine)

    def follow(self, study: Study) -> None:
        """A run cannot be compared with one that estimates something else."""
        if self.study and not has_same_truth(self.study, study):
            self._drop()

    def refit(self, engine: Engine) -> None:
        self.result = None
        if self.study:
            work, keep = partial(engine.run, self.study), partial(setattr, self, "result")
            self._jobs.start("pin", "Pinning", work, keep, self._refuse)

    def _drop(self) -> None:
        self._jobs.cancel("pin")
        self.study = self.result = None


def worst_rows(result: Result, rows: np.ndarray) -> np.ndarray:
    """The scored `rows`, largest error first."""
    errors = np.abs(result.backtest.estimate[rows] - result.dataset.truth[rows])
    return rows[np.argsort(-errors, kind="stable")]


def estimates_on(result: Result, ends: np.ndarray) -> np.ndarray:
    """A result's estimates on other dates; NaN where it has none."""
    return on_dates(ends, result.dataset.ends, result.backtest.estimate)


def weights_by_name(pinned: Result, season_name: str, dataset: Dataset) -> np.ndarray:
    """The pinned run's weights in the season of this name, for the queries of `dataset`."""
    fits = (each.selection for each in pinned.seasons if each.name == season_name)
    pairs = (pair for fit in fits for pair in zip(fit.columns, fit.weights, strict=True))
    weights = {pinned.dataset.names[column]: weight for column, weight in pairs}
    return np.array([weights.get(name, np.nan) for name in dataset.names])


@dataclass(frozen=True)
class Moment:
    """A study, with as much as has been worked out from it."""

    study: Study
    region: str
    min_r: float | Literal["off"]
    ranked: Ranked | None
    result: Result | None
    outcomes: Outcomes

    def nowcast(self, region: str) -> "Nowcast | None":
        found = self.outcomes.get(region)
        return None if isinstance(found, str) else found


def describe_effect(before: Moment, after: Moment) -> str:
    """It grows as the results arrive. The past error is that of the model behind this week."""
    if before.study == after.study:
        return ""
    change = capitalised(describe_change(before.study, after.study)) + "."
    return " ".join(filter(None, [change, *_outcome(before, after), _turnover(before, after)]))


def newest_name(dataset: Dataset) -> str:
    period = PERIOD_NAMES[dataset.frequency]
    return "The newest day" if period == "day" else f"This {period}"


def model_label(result: Result) -> str:
    """What the model is to an analyst. Only one that was chosen is also named."""
    if not result.is_checked:
        return "on a borrowed scale" if result.borrowed else "search index"
    name = str(result.study.model)
    model = model_named(name)
    if not (model.uses_queries and result.dataset.names):
        kind = "from signals and figures" if result.dataset.signals else "from past figures"
    else:
        kind = "with recent figures" if model.uses_truth else "from searches alone"
    return kind if name in (DEFAULT_MODEL, NOWCAST_MODEL) else f"{kind} ({name})"


def has_scores(result: Result) -> bool:
    """A truth alone, with nothing to estimate, is tested on one period at most."""
    return bool(result.dataset.names or result.dataset.signals or len(result.pending))


def unchecked_line(result: Result) -> str:
    """What stands in place of the errors, in one line."""
    agreement = f" Agreement of the queries: {result.index.agreement:.2f}." if result.index else ""
    return f"Nothing has checked this {'estimate' if result.borrowed else 'index'}.{agreement}"


def _turnover(before: Moment, after: Moment) -> str:
    """Which queries came in and went out, unless the edit itself names them."""
    was, now, study = before.ranked, after.ranked, after.study
    is_forcing = before.study.changed(include=study.include, exclude=study.exclude) == study
    if is_forcing or not (was and now and was.dataset is now.dataset):
        return ""
    old, new = was.ranking.on_topic, now.ranking.on_topic
    if before.min_r != after.min_r and before.result and before.result.seasons:
        r = before.result.seasons[-1].correlations
        old, new = old & correlated(r, before.min_r), new & correlated(r, after.min_r)
    if (old == new).all():
        return ""
    return capitalised(describe_turnover(now.dataset.names, now.ranking.order, old, new))


def _outcome(before: Moment, after: Moment) -> Iterator[str]:
    old, new = before.nowcast(after.region), after.nowcast(after.region)
    if not (old and new):
        return
    is_same_region = before.region == after.region
    if old.periods and new.periods:
        yield _estimates(old, new)
    elif not new.periods:
        yield f"{newest_name(new.result.dataset)} has its official figure."
    if old.estimates and new.estimates:
        yield _errors(old.result, new.result)
    elif before.result and after.result and has_scores(after.result) and is_same_region:
        yield _errors(before.result, after.result)


def _estimates(old: "Nowcast", new: "Nowcast") -> str:
    was, now = ((each.estimates or each.outlook[:1])[-1] for each in (old, new))
    name = newest_name(new.result.dataset) if new.estimates else f"The outlook for {now.date}"
    line = f"{name} {figure(was.estimate)} → {figure(now.estimate)}"
    has_moved = abs(now.estimate - was.estimate) > _UNNOTICED * abs(was.estimate)
    if has_moved or not new.result.dataset.names:
        return f"{line}."
    counted_before, counted = (_queries_behind(each) for each in (old, new))
    if not counted:
        why = "no query has a part in it"
    elif counted == counted_before:
        why = f"the same {len(counted):,} queries count"
    else:
        why = f"{len(counted & counted_before):,} other queries still count"
    return f"{line}: {why}."


def _queries_behind(nowcast: "Nowcast") -> set[str]:
    result = nowcast.result
    found = result.backtest.drivers.get(nowcast.estimates[-1].row) if nowcast.estimates else None
    columns = found.columns[np.nonzero(found.weights)].tolist() if found else []
    return {result.dataset.names[column] for column in columns}


def _errors(old: Result, new: Result) -> str:
    if not (old.is_checked and new.is_checked):
        agreements = (each.index.agreement for each in (old, new) if each.index)
        return f"Agreement of the queries {' → '.join(f'{each:.2f}' for each in agreements)}."
    rows = new.scored
    earlier = estimates_on(old, new.dataset.ends[rows])
    test = difference(new.dataset.truth[rows], new.backtest.estimate[rows], earlier)
    verdict = _VERDICTS.get(test.verdict, "no clear change")
    return f"Past error {figure(old.metrics.mae)} → {figure(new.metrics.mae)}, {verdict}."
