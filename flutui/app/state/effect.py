"""What an edit did: to the queries, to this week's estimate and to the past error."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from core.backtest.explain import describe_turnover
from core.backtest.results import Result
from core.data.table import PERIOD_NAMES, Dataset
from core.export.bulletin.words import capitalised
from core.metrics.significance import difference
from core.regressors import model_named
from core.selectors.correlation import correlated
from core.study.edits import describe_change
from core.study.settings import DEFAULT_MODEL, NOWCAST_MODEL, Study
from core.support.text import figure
from flutui.app.state.pipeline import Outcomes, Ranked
from flutui.app.state.runs import estimates_on

if TYPE_CHECKING:
    from core.nowcast import Nowcast

_UNNOTICED = 0.01
"""A smaller relative change in this week's estimate is explained as none."""
_VERDICTS = {"clearly ahead": "clearly better", "clearly behind": "clearly worse"}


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
    if old.periods and new.periods:
        yield _estimates(old, new)
    elif not new.periods:
        yield f"{newest_name(new.result.dataset)} has its official figure."
    if old.estimates and new.estimates:
        yield _errors(old.result, new.result)
    elif (
        before.result
        and after.result
        and before.region == after.region
        and has_scores(after.result)
    ):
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
