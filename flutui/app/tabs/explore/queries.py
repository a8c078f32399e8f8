"""The three tables of queries, and what can be done from any of their rows."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.content import Content

from core.backtest.explain import Fate, fates, weights_of
from core.backtest.results import Result
from core.concepts.ranking import Ranking
from core.concepts.reasons import reasons
from core.data.table import Dataset
from core.engine import Engine
from core.study.edits import Forcing, Side, forced, steered
from core.support.progress import Monitor
from flutui.app.state.pinned import by_name, weights_by_name
from flutui.app.tabs.explore.detail import show_detail
from flutui.app.tabs.table import TablePane
from flutui.app.widgets.keys import action
from flutui.app.widgets.sheet import Column, Sheet
from flutui.app.widgets.view import Text, link, plain

_NOT_FITTED = len(Fate)
"""A query that passes both filters, but that the model does not take."""
_MARKS = dict(zip((fate.label for fate in Fate), "•+!~~ ?-×", strict=True)) | {"not fitted": "○"}
_LABELS = np.array(list(_MARKS), object)
_NO_QUERIES = "No queries yet: see the Data tab."
_TABLES = {"similar": "Queries", "filtered": "Filtered", "shares": "Shares"}


class QueryPane(TablePane):
    """Its rows' ids are columns of `dataset`."""

    BINDINGS: ClassVar = [
        action("+", "steer('positive')", "Add to positive", "Steer towards this query", "steer"),
        action("-", "steer('negative')", "Add to negative", "Steer away from this query", "steer"),
        action("i", "force('include')", "Force in", "Keep it, whatever the filters say", "in/out"),
        action("x", "force('exclude')", "Force out", "Drop it, whatever they say", "in/out"),
        action("enter", "choose", "Query detail", "See its series and why it was kept", "detail"),
        action("f", "fold", "Fold", "Fold reformulations of one query together, or unfold"),
    ]

    def __init__(self, id: str, go_to: Callable[[str], object]) -> None:
        super().__init__(_TABLES[id], id=id)
        self.dataset: Dataset | None = None
        self._go_to, self._folding = go_to, False

    def present(self, title: str, dataset: Dataset, sheet: Sheet, follow: bool = True) -> None:
        if dataset is not self.dataset:
            self.grid.arrangement.groups, follow = None, False
        self.dataset, self.border_title = dataset, plain(title)
        self.show(sheet, follow)
        self._find_groups()

    def clear(self, reason: str = "") -> None:
        if self.differs("rows", reason):
            self.dataset, self.border_title = None, plain(_TABLES[str(self.id)])
            self.show(Sheet(empty=reason))

    def hint(self) -> Content:
        """The way to the tables that share this one's place."""
        hidden = _TABLES if self.screen.has_class("-narrow") else ()
        names = (name for name in hidden if name != self.id)
        links = [link(_TABLES[name], f"table({name!r})") for name in names]
        return Content(" ").join([plain("t", "bold"), *links, Content(" ")]) if links else Content()

    def on_resize(self) -> None:
        self.moved()

    def action_table(self, name: str) -> None:
        self._go_to(name)

    @property
    def query_text(self) -> str | None:
        column = self.grid.row_id
        return None if column is None or self.dataset is None else self.dataset.names[column]

    def action_steer(self, side: Side) -> None:
        if self.query_text is not None:
            self.store.edit(steered(self.store.study, side, self.query_text))

    def action_force(self, forcing: Forcing) -> None:
        if self.query_text is not None:
            self.store.edit(forced(self.store.study, forcing, self.query_text))

    def action_choose(self) -> None:
        store, column = self.store, self.grid.row_id
        ranked, result, season = store.ranked, store.result, store.season
        if column is None or not (ranked and result and season):
            return
        if self.dataset is ranked.dataset is result.dataset:
            show_detail(self, result, season, ranked.space, column)

    def action_fold(self) -> None:
        self._folding = not self._folding
        self._fold(None)
        self._find_groups()

    def _find_groups(self) -> None:
        ranked, lane = self.store.ranked, f"fold {self.id}"
        wanted = self._folding and self.grid.arrangement.groups is None
        if wanted and ranked and ranked.dataset is self.dataset:
            done = partial(self._fold, dataset=ranked.dataset)
            work = ranked.space.reformulations
            self.store.jobs.start(lane, "Folding", lambda _: work(), done, self.complain)

    def _fold(self, groups: np.ndarray | None, dataset: Dataset | None = None) -> None:
        self.grid.arrangement.groups = groups if self._folding and dataset is self.dataset else None
        self.show(self.grid.sheet)


class SimilarPane(QueryPane):
    HELP = """Similar queries
    Every query, closest in meaning first (the paper's score S), with its correlation with the truth
    in training (r), how it moves with the concept beyond the season, and its weight in the
    season shown. Marks: • fitted, + rescued by how it moves, ! forced in, ○ passes but the model
    does not take it, ~ on topic but uncorrelated or nearly empty, - ruled out by a negative word,
    × forced out, ? no vector. A weight of · is zero. Pressing a key again takes its edit back."""
    _follow = True

    def action_steer(self, side: Side) -> None:
        # A query steered away from drops far down the list, where the user does not want to go.
        self._follow = side == "positive"
        super().action_steer(side)

    def redraw(self) -> None:
        store, ranked = self.store, self.store.ranked
        if ranked is None:
            self.clear(_NO_QUERIES if store.dataset and not store.dataset.names else "")
            return
        fitted_ranking = store.result and store.result.ranking
        is_fitted = not store.stale or ranked.ranking is fitted_ranking
        ranking = store.ranking
        shown = ranking, store.season, store.pinned, store.min_r, is_fitted
        if not (ranking and self.differs("rows", *shown)):
            return
        dataset = ranked.dataset
        result = store.result if store.result and store.result.dataset is dataset else None
        season = store.season if result else None
        fate = fates(ranking, season.correlations if season else None, store.min_r)
        title = "Queries"
        if season and is_fitted:
            fitted, weights = season.selection.columns, season.selection.weights
            fate[np.setdiff1d(np.flatnonzero(fate <= Fate.FORCED_IN), fitted)] = _NOT_FITTED
            title += f" {season.name}: {len(fitted):,} fitted, {np.count_nonzero(weights):,} used"
        columns = [
            Column("status", _LABELS[fate], marks=_MARKS),
            Column("query", dataset.names),
            Column("meaning", ranking.scores, ".2f" if ranking.concept.negative else ""),
        ]
        if ranking.movement:
            columns.append(Column("moves", ranking.movement.r, ".2f", optional=True))
        if result and season:
            columns.append(Column("corr.", season.correlations, ".2f", optional=bool(store.pinned)))
            columns.append(Column("weight", weights_of(result, season), "+"))
            if store.pinned:
                pinned = weights_by_name(store.pinned[1], season.name, dataset)
                columns.append(Column("pinned", pinned, "+"))
        columns.append(Column("why", _Reasons(ranking), optional=True))
        kept = fate <= Fate.FORCED_IN
        sheet = Sheet(columns, ranking.order, lambda row: "" if kept[row] else "muted")
        moved_on = self.differs("ranking", ranked)
        self.present(title, dataset, sheet, self._follow or not moved_on)
        self._follow |= moved_on


class _Reasons(Sequence[str]):
    """Worded only for the rows that are looked at."""

    def __init__(self, ranking: Ranking) -> None:
        self._ranking = ranking

    def __len__(self) -> int:
        return len(self._ranking.scores)

    def __getitem__(self, rows: Any) -> Any:
        found = reasons(self._ranking, np.array(range(len(self))[rows], int, ndmin=1))
        return found if isinstance(rows, slice) else found[0]


class FilteredPane(QueryPane):
    HELP = """Filtered out
    The paper's Table 4: queries that get a weight when only correlation chooses, and that the
    concept removes. 'strength' compares that weight with the largest of the same sign, and
    'pinned' is the query's weight in the pinned run."""

    def redraw(self) -> None:
        result, season, pinned = self.store.result, self.store.season, self.store.pinned
        if not (result and season and result.dataset.names):
            self.clear()
        elif self.differs("rows", season, pinned):
            sheet = _sheet(
                [(each.column, each.query, each.weight, each.percent) for each in season.filtered],
                ("weight", "strength"),
                "The concept removes no weighted query.",
                weights_by_name(pinned[1], season.name, result.dataset) if pinned else None,
            )
            self.present(f"Filtered out: {season.name}", result.dataset, sheet)


class SharesPane(QueryPane):
    HELP = """Shares
    What each query adds to the estimate under the plot's cursor, in the truth's units and as a
    share of all the queries' contributions. Under a large error, a line says whether a few queries
    are behind it, or whether they all rose together and removing one would not help."""

    def compose(self) -> ComposeResult:
        self._blame = Text(classes="blame")
        yield self._blame
        yield from super().compose()

    def redraw(self) -> None:
        store, row = self.store, self.store.row
        result = store.result
        if result is None:
            store.jobs.cancel("shares")
            self._blame.display = False
            self.clear()
        elif self.has_class("front") and self.differs("rows", result, row, store.pinned):
            pinned = store.pinned[1] if store.pinned else None
            work = partial(_shares, store.engine, result, row, pinned)
            store.jobs.start("shares", "", work, partial(self._done, result, row), self.complain)

    def _done(self, result: Result, row: int, found: tuple[Sheet, str]) -> None:
        sheet, blame = found
        self._blame.display = bool(blame)
        self._blame.show(plain(blame))
        self.present(f"Shares: {result.dataset.ends[row]}", result.dataset, sheet)


def _shares(
    engine: Engine, result: Result, row: int, pinned: Result | None, monitor: Monitor
) -> tuple[Sheet, str]:
    shares, theirs = engine.shares(result, row, monitor), None
    if pinned:
        same_day = np.flatnonzero(pinned.dataset.ends == result.dataset.ends[row]).tolist()
        parts = (each for at in same_day for each in engine.shares(pinned, at, monitor))
        theirs = by_name({each.query: each.contribution for each in parts}, result.dataset)
    rows = [(each.column, each.query, each.contribution, each.percent) for each in shares]
    sheet = _sheet(rows, ("adds", "share"), "No query has a part in it.", theirs)
    return sheet, engine.blame(result, row, monitor)


def _sheet(
    rows: Sequence[tuple[int, str, float, float]],
    titles: tuple[str, str],
    empty: str,
    pinned: np.ndarray | None,
) -> Sheet:
    """From each row's dataset column, query, signed amount and percentage.

    `pinned` is every query's amount in the pinned run.
    """
    ids, names, amounts, percents = zip(*rows, strict=True) if rows else [()] * 4
    columns = [
        Column("query", names),
        Column(titles[0], np.array(amounts, float), "+"),
        Column(titles[1], np.array(percents, float), ".0f", "%", optional=pinned is not None),
    ]
    if pinned is not None:
        columns.append(Column("pinned", np.nan_to_num(pinned[list(ids)]), "+"))
    return Sheet(columns, ids=np.array(ids, int), empty=empty)
