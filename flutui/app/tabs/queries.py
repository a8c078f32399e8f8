"""The tables of queries, what can be done from their rows, and the dialog about one query."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from core.backtest.explain import Fate, fates, reason, weights_of
from core.backtest.results import Result, TestedSeason
from core.concepts.ranking import Ranking, reasons
from core.data.table import Dataset
from core.embeddings.space import QuerySpace
from core.engine import Engine
from core.export.chart import Chart, Line, Pen
from core.export.verdict import LEAST_NEWS
from core.study.edits import Forcing, Side, forced, steered
from core.support.progress import Monitor
from core.support.text import figure
from flutui.app.state.pipeline import PLOT_PAUSE, same_data
from flutui.app.state.runs import has_scores, model_label, newest_name, weights_by_name
from flutui.app.tabs.base import Tab, TablePane
from flutui.app.widgets.chart_view import ChartView
from flutui.app.widgets.dialogs import Reader
from flutui.app.widgets.table import BAR, Column, Sheet
from flutui.app.widgets.view import Text, View, action, link, plain

if TYPE_CHECKING:
    from core.nowcast import Nowcast

_NOT_FITTED = len(Fate)
"""A query that passes both filters, but that the model does not take."""
_MARKS = dict(zip((fate.label for fate in Fate), "•+!~~ ?-×", strict=True)) | {"not fitted": "○"}
_LABELS = np.array(list(_MARKS), object)
_NO_PART = "No query has a part in it."
_NO_QUERIES = "No queries yet: see the Data tab."
_BAR_WIDTH = 10
_WORD_WIDTH = 14


class QueryPane(TablePane):
    """Its rows' ids are columns of `dataset`."""

    BINDINGS: ClassVar = [
        action("x", "force('exclude')", "Force out", "Drop it, or take it back", "drop"),
        action("i", "force('include')", "Force in", "Keep it, whatever the filters say"),
        action("+", "steer('positive')", "Add to positive", "Steer towards this query", "steer"),
        action("-", "steer('negative')", "Add to negative", "Steer away from this query", "steer"),
        action("enter", "choose", "Query detail", "See its series and why it was kept", "why"),
        action("f", "fold", "Fold", "Fold reformulations of one query together, or unfold"),
    ]

    def __init__(self, title: str, id: str) -> None:
        super().__init__(title, id)
        self.dataset: Dataset | None = None
        self._title, self._folding = title, False

    def present(self, title: str, dataset: Dataset, sheet: Sheet, follow: bool = True) -> None:
        if dataset is not self.dataset:
            self.grid.arrangement.groups, follow = None, False
        self.dataset, self.border_title = dataset, plain(title)
        self.show(sheet, follow)
        self._find_groups()

    def clear(self, reason: str = "") -> None:
        if self.differs("rows", reason):
            self.dataset, self.border_title = None, plain(self._title)
            self.show(Sheet(empty=reason))

    @property
    def query_text(self) -> str | None:
        column = self.grid.row_id
        if self.dataset is None or column is None or column < 0:
            return None
        return self.dataset.names[column]

    @property
    def dropped_name(self) -> str | None:
        """What dropping the row excludes."""
        return self.query_text

    def action_steer(self, side: Side) -> None:
        if self.query_text is not None:
            self.store.edit(steered(self.store.study, side, self.query_text))

    def action_force(self, forcing: Forcing) -> None:
        if name := self.dropped_name if forcing == "exclude" else self.query_text:
            self.store.edit(forced(self.store.study, forcing, name))
        elif self.grid.row is not None:
            self.tell("Only a query or a signal can be dropped, and only a query forced in.")

    def action_choose(self) -> None:
        ranked, result, season = self.pipeline.ranked, self.pipeline.result, self.store.season
        if (column := self.grid.row_id) is None or column < 0 or not (ranked and result and season):
            return
        if self.dataset and self.dataset.names is result.dataset.names is ranked.dataset.names:
            _show_detail(self, result, season, ranked.space, column)

    def action_fold(self) -> None:
        self._folding = not self._folding
        self._fold(None)
        self._find_groups()

    def _find_groups(self) -> None:
        ranked, lane = self.pipeline.ranked, f"fold {self.id}"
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
    Every query, closest in meaning first (the paper's score S), with how much it counts before the
    model is fitted, its correlation with the truth in training or, with none, how it agrees with
    the index, its weight in the season shown, and how it moves with the truth beyond the season.
    Marks: • fitted, + rescued by how it moves, ! forced in, ○ passes but the model does not take
    it, ~ on topic but uncorrelated or nearly empty, - ruled out by a negative word, × forced out, ?
    no vector. A weight of · is zero. Pressing a key again takes its edit back."""
    _follow = True

    def __init__(self) -> None:
        super().__init__("Queries", "similar")

    def hint(self) -> Content:
        return link("tab: filtered out  " if self.screen.has_class("-narrow") else "", "filtered")

    def on_resize(self) -> None:
        self.moved()

    def action_filtered(self) -> None:
        self.query_ancestor(Tab).focus_on(self.screen.query_one("#filtered SheetView"))

    def action_steer(self, side: Side) -> None:
        # A query steered away from drops far down the list, where the user does not want to go.
        self._follow = side == "positive"
        super().action_steer(side)

    def redraw(self) -> None:
        store, ranked = self.store, self.pipeline.ranked
        if ranked is None:
            self.clear("" if store.study.queries else _NO_QUERIES)
            return
        fitted_ranking = self.pipeline.result and self.pipeline.result.ranking
        is_fitted = not self.pipeline.stale or ranked.ranking is fitted_ranking
        ranking = store.ranking
        shown = ranking, store.season, store.pin.result, store.min_r, is_fitted
        if not (ranking and self.differs("rows", *shown)):
            return
        dataset = ranked.dataset
        result = self.pipeline.result
        result = result if result and same_data(result.dataset, dataset) else None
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
        counts, pinned = Column("counts", ranking.relevance, BAR), store.pin.result
        if not (result and season):
            columns.append(counts)
        elif pinned:
            columns += [
                Column("weight", weights_of(result, season), "+"),
                Column("pinned", weights_by_name(pinned, season.name, dataset), "+"),
                Column("corr.", season.correlations, ".2f", optional=True),
                replace(counts, optional=True),
            ]
        else:
            columns += [
                Column("corr." if result.is_checked else "agrees", season.correlations, ".2f"),
                counts,
                Column("weight", weights_of(result, season), "+", optional=True),
            ]
        if np.isfinite(ranking.movement_r).any():
            columns.append(Column("moves", ranking.movement_r, ".2f", optional=True))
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
    concept removes. 'strength' compares that weight with the largest of the same sign, and 'pinned'
    is the query's weight in the pinned run."""

    def __init__(self) -> None:
        super().__init__("Filtered out", "filtered")

    def redraw(self) -> None:
        result, season, pinned = self.pipeline.result, self.store.season, self.store.pin.result
        if not (result and season and result.dataset.names and result.is_checked):
            self.clear("This needs official figures." if result and not result.is_checked else "")
        elif self.differs("rows", season, pinned):
            rows = season.filtered
            ids = np.array([each.column for each in rows], int)
            percents = np.array([each.percent for each in rows], float)
            columns = [
                Column("query", [each.query for each in rows]),
                Column("weight", np.array([each.weight for each in rows], float), "+"),
                Column("strength", percents, ".0f", "%", optional=bool(pinned)),
            ]
            if pinned:
                theirs = weights_by_name(pinned, season.name, result.dataset)
                columns.append(Column("pinned", np.nan_to_num(theirs[ids]), "+"))
            sheet = Sheet(columns, ids=ids, empty="The concept removes no weighted query.")
            self.present(f"Filtered out: {season.name}", result.dataset, sheet)


class PartsPane(QueryPane):
    HELP = """Parts
    What one period's estimate is made of. For this week, the parts sum to the estimate. A query's
    figure is its pull: how much lower the estimate would be had it stayed at its usual level.
    Dropping a query refits the model, and those like it take its place, so the estimate moves by
    less. A line says whether the sources agree or, for a large error, whether a few queries are
    behind it or all of them."""

    def __init__(self, id: str, follows_cursor: bool = False) -> None:
        super().__init__("Parts", id)
        self._follows_cursor, self._remark = follows_cursor, Text(classes="remark")
        self.past_remark = ""
        """On an earlier period. It is too long for the pane, so the tab shows it."""

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield self._remark

    @property
    def dropped_name(self) -> str | None:
        row = self.grid.row
        name = None if row is None else self.grid.sheet.columns[0].values[row]
        signals = (each.names[0] for each in self.dataset.signals) if self.dataset else ()
        return self.query_text or (name if name in signals else None)

    def redraw(self) -> None:
        store, pipeline = self.store, self.pipeline
        result, row = pipeline.result, store.row
        nowcast = pipeline.nowcast or (None if result else store.now.nowcast(pipeline.region))
        is_past = self._follows_cursor and result and row + 1 < len(result.dataset.ends)
        is_scored = self._follows_cursor and result and has_scores(result)
        if nowcast and nowcast.estimates and not is_past:
            result, row = nowcast.result, nowcast.estimates[-1].row
        elif result and is_scored and (nowcast or row not in result.pending):
            nowcast = None
        else:
            store.jobs.cancel(str(self.id))
            self.past_remark, self._remark.display = "", False
            self.clear("Nothing to estimate." if nowcast else "")
            return
        was = store.before.nowcast(pipeline.region) if store.before else None
        if self.differs("rows", result, row, store.pin.result, was):
            work = partial(_breakdown, pipeline.engine, result, row, store.pin.result, nowcast)
            title = _parts_title(result, row, nowcast, was)
            done = partial(self._done, title, result.dataset, bool(is_past))
            store.jobs.start(str(self.id), "", work, done, self.complain, PLOT_PAUSE)

    def _done(self, title: str, dataset: Dataset, is_past: bool, found: tuple[Sheet, str]) -> None:
        sheet, remark = found
        self.past_remark = remark if is_past else ""
        self._remark.display = bool(remark) and not is_past
        self._remark.show(plain(remark))
        self.present(title, dataset, sheet)


def _parts_title(result: Result, row: int, nowcast: "Nowcast | None", was: "Nowcast | None") -> str:
    estimate = figure(result.backtest.estimate[row])
    if nowcast is None:
        return f"{result.dataset.ends[row]}: {estimate}"
    if was and was is not nowcast and was.estimates:
        estimate = f"{figure(was.estimates[-1].estimate)} → {estimate}"
    return f"{newest_name(result.dataset)}: {estimate}"


def _breakdown(
    engine: Engine,
    result: Result,
    row: int,
    pinned: Result | None,
    nowcast: "Nowcast | None",
    monitor: Monitor,
) -> tuple[Sheet, str]:
    """One period's estimate as rows, and a sentence on it. The newest has a `nowcast`."""
    shares, sources = engine.shares(result, row, monitor), _sources(nowcast) if nowcast else []
    if sources and shares:
        sources.append(("each query's pull:", np.nan))
    rows = [*sources, *((each.query, each.contribution) for each in shares)]
    amounts = np.array([amount for _, amount in rows], float)
    columns = [
        Column("source" if sources else "query", [name for name, _ in rows]),
        Column("part" if sources else "pull", amounts, "+", digits=4 if sources else 3),
    ]
    if pinned:
        same_day = np.flatnonzero(pinned.dataset.ends == result.dataset.ends[row]).tolist()
        theirs = (each for at in same_day for each in engine.shares(pinned, at, monitor))
        pulls = {each.query: each.contribution for each in theirs}
        own = [np.nan] * len(sources) + [pulls.get(each.query, 0) for each in shares]
        columns.append(Column("pinned", np.array(own, float), "+"))
    # A source is no query, so its id is no column of the dataset.
    ids = np.array([*range(-len(sources), 0), *(each.column for each in shares)], int)
    sheet = Sheet(
        columns, None, lambda at: "muted" if math.isnan(amounts[at]) else "", ids, _NO_PART
    )
    news = result.backtest.news_effect[row]
    remark = nowcast.agreement if nowcast and nowcast.parts else engine.blame(result, row, monitor)
    if news >= LEAST_NEWS:
        remark = f"News effect: {news:.0%} is taken off for a scare. {remark}"
    return sheet, remark.strip()


def _sources(nowcast: "Nowcast") -> list[tuple[str, float]]:
    """A dropped signal keeps its row, so that it can be taken back."""
    if not (parts := nowcast.parts):
        return []
    dataset = nowcast.result.dataset
    own = {"last figure": parts.last_figure, "trend": parts.trend, "calendar": parts.calendar}
    own |= {"searches": parts.queries} if dataset.names else {}
    signals = (each.names[0] for each in dataset.signals)
    return [*own.items(), *((name, parts.signals.get(name, np.nan)) for name in signals)]


def _show_detail(
    view: View, result: Result, season: TestedSeason, space: QuerySpace, column: int
) -> None:
    plot = ChartView("Series")
    plot.can_focus = False
    # A screened dataset reads the series from disk.
    jobs = view.store.jobs
    jobs.start("detail", "Reading", lambda _: _series(result, column), plot.show, view.complain)
    why = plain(f"{season.name}  ", "bold") + plain(reason(result, season, column))
    pinned = view.store.pin.result
    figures = Static(_similarities(result, space, column)), Static(_seasons(result, column, pinned))
    name = result.dataset.names[column]
    view.app.push_screen(Reader(name, why, plot, Horizontal(*figures, classes="figures")))


def _series(result: Result, column: int) -> Chart:
    """The query with the mean and the spread of the truth or, with none, of the estimates."""
    name = "truth" if result.is_checked else model_label(result)
    truth = result.dataset.truth if result.is_checked else result.backtest.estimate
    values = result.dataset.values[:, column].astype(float)
    both = np.isfinite(truth) & np.isfinite(values)
    if both.any():
        scale = truth[both].std() / (values[both].std() or 1)
        values = (values - values[both].mean()) * scale + truth[both].mean()
    lines = Line("query, rescaled", values, Pen.ESTIMATE), Line(name, truth, Pen.TRUTH)
    return Chart(result.dataset.ends, lines)


def _similarities(result: Result, space: QuerySpace, column: int) -> Content:
    concept = result.ranking.concept
    lines = [plain("similarity (cosine) to each word", "dim")]
    sides = ("+", concept.positive, "$success"), ("-", concept.negative, "$error")
    for sign, words, colour in sides:
        for word, cosine in zip(words, space.similarities(column, words), strict=True):
            name = plain(word).truncate(_WORD_WIDTH, ellipsis=True, pad=True)
            known = np.isfinite(cosine)
            bar = "■" * round(_BAR_WIDTH * max(cosine, 0)) if known else ""
            value = f" {cosine:5.2f} " if known else " no vector"
            lines.append(Content.assemble((f"{sign} ", colour), name, value, (bar, colour)))
    return Content("\n").join(lines)


def _seasons(result: Result, column: int, pinned: Result | None) -> Content:
    lines = [plain(f"{'season':<7}{'r':>6}{'weight':>8}" + ("  pinned" if pinned else ""), "dim")]
    for season in result.seasons:
        codes = fates(result.rankings[season.name], season.correlations, result.study.min_r)
        r = figure(float(season.correlations[column]), 2)
        weights = [weights_of(result, season)]
        weights += [weights_by_name(pinned, season.name, result.dataset)] if pinned else []
        shown = "".join(f"{figure(each[column], 2):>8}" for each in weights)
        lines.append(plain(f"{season.name:<7}{r:>6}{shown} {Fate(codes[column]).label}"))
    return Content("\n").join(lines)
