"""The three tables of queries, and what can be done from any of their rows."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

import numpy as np
from textual.content import Content

from core.backtest.explain import Fate, fates, weights_of
from core.backtest.results import Result, Share
from core.data.table import Dataset
from core.study.edits import Forcing, Side, forced, steered
from flutui.app.tabs.explore.detail import show_detail
from flutui.app.tabs.table import TablePane
from flutui.app.widgets.keys import action
from flutui.app.widgets.sheet import Column, Sheet
from flutui.app.widgets.view import link, plain

_MARKS = dict(zip((fate.label for fate in Fate), "•!~~ ?×", strict=True))
_LABELS = np.array(list(_MARKS), object)
_TABLES = {"similar": "Similar", "filtered": "Filtered", "shares": "Shares"}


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
    Every query, best concept score S first, with its training correlation r and its weight in the
    season shown. Marks: • kept, ! forced in, ~ on topic but uncorrelated or nearly empty,
    × forced out, ? no vector. A weight of · is zero. Pressing a key again takes its edit back."""
    _follow = True

    def action_steer(self, side: Side) -> None:
        # A query steered away from drops far down the list, where the user does not want to go.
        self._follow = side == "positive"
        super().action_steer(side)

    def redraw(self) -> None:
        store, ranked = self.store, self.store.ranked
        if not ranked or not self.differs("rows", ranked, store.season, store.pinned, store.min_r):
            return
        ranking, dataset = ranked.ranking, ranked.dataset
        result = store.result if store.result and store.result.dataset is dataset else None
        season = store.season if result else None
        fate = fates(ranking, season.correlations if season else None, store.min_r)
        columns = [
            Column("status", _LABELS[fate], marks=_MARKS),
            Column("query", dataset.names),
            Column("S", ranking.scores, ".2f" if ranking.concept.negative else ""),
        ]
        if result and season:
            columns.append(Column("r", season.correlations, ".2f", optional=bool(store.pinned)))
            columns.append(Column("weight", weights_of(result, season), "+"))
            if store.pinned:
                columns.append(
                    Column("pinned", _weights_by_name(store.pinned[1], season.name, dataset), "+")
                )
        kept = fate <= Fate.FORCED_IN
        sheet = Sheet(columns, ranking.order, lambda row: "" if kept[row] else "muted")
        title = f"Similar queries: {int(kept.sum()):,} kept" + (
            f", {season.name}" if season else ""
        )
        moved_on = self.differs("ranking", ranked)
        self.present(title, dataset, sheet, self._follow or not moved_on)
        self._follow |= moved_on


class FilteredPane(QueryPane):
    HELP = """Filtered out
    The paper's Table 4: queries that get a weight when only correlation chooses, and that the
    concept removes. 'of top' is the weight over the largest weight of the same sign."""

    def redraw(self) -> None:
        result, season = self.store.result, self.store.season
        if result and season and self.differs("rows", season):
            sheet = _sheet(
                [(each.column, each.query, each.weight, each.percent) for each in season.filtered],
                ("weight", "of top"),
                "The concept removes no weighted query.",
            )
            self.present(f"Filtered out: {season.name}", result.dataset, sheet)


class SharesPane(QueryPane):
    HELP = """Shares
    What each query adds to the estimate under the plot's cursor, in the truth's units and as a
    share of all the queries' contributions. An overshoot's cause is usually at the top."""

    def redraw(self) -> None:
        store, row = self.store, self.store.row
        result = store.result
        if result and self.has_class("front") and self.differs("rows", result, row):
            done = partial(self._show_shares, result, row)
            store.jobs.start(
                "shares", "", partial(store.engine.shares, result, row), done, self.complain
            )

    def _show_shares(self, result: Result, row: int, shares: list[Share]) -> None:
        sheet = _sheet(
            [(each.column, each.query, each.contribution, each.percent) for each in shares],
            ("adds", "share"),
            "No query has a part in it.",
        )
        self.present(f"Shares: {result.dataset.ends[row]}", result.dataset, sheet)


def _sheet(
    rows: Sequence[tuple[int, str, float, float]], titles: tuple[str, str], empty: str
) -> Sheet:
    """From each row's dataset column, query, signed amount and percentage."""
    ids, names, amounts, percents = zip(*rows, strict=True) if rows else [()] * 4
    columns = [
        Column("query", names),
        Column(titles[0], np.array(amounts, float), "+"),
        Column(titles[1], np.array(percents, float), ".1f", "%"),
    ]
    return Sheet(columns, ids=np.array(ids, int), empty=empty)


def _weights_by_name(result: Result, season_name: str, dataset: Dataset) -> np.ndarray:
    """Another run's weights in the season of this name, for the queries of `dataset`."""
    season = next((each for each in result.seasons if each.name == season_name), None)
    if season is None:
        return np.full(len(dataset.names), np.nan)
    weights = weights_of(result, season)
    if result.dataset.names == dataset.names:
        return weights
    named = dict(zip(result.dataset.names, weights.tolist(), strict=True))
    return np.array([named.get(name, np.nan) for name in dataset.names])
