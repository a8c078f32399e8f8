"""One query: why it was kept or dropped, its series, its similarities and its weights."""

import numpy as np
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from core.backtest.explain import Fate, fates, reason, weights_of
from core.backtest.results import Result, TestedSeason
from core.embeddings.space import QuerySpace
from core.export.chart import Chart, Line
from core.support.text import figure
from flutui.app.dialogs.pickers import Reader
from flutui.app.state.effect import model_label
from flutui.app.state.runs import weights_by_name
from flutui.app.widgets.chart_view import ChartView
from flutui.app.widgets.view import View, plain

_BAR_WIDTH = 10
_WORD_WIDTH = 14


def show_detail(
    view: View, result: Result, season: TestedSeason, space: QuerySpace, column: int
) -> None:
    plot = ChartView("Series")
    plot.can_focus = False
    # A screened dataset reads the series from disk.
    view.store.jobs.start(
        "detail", "Reading", lambda _: _series(result, column), plot.show, view.complain
    )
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
    return Chart(result.dataset.ends, (Line("query, rescaled", values, 1), Line(name, truth, 0)))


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
    lines = [plain(f"{'season':<7}{'r':>6}{'weight':>8}" + "  pinned" * bool(pinned), "dim")]
    for season in result.seasons:
        fate = Fate(
            fates(result.rankings[season.name], season.correlations, result.study.min_r)[column]
        )
        r = figure(float(season.correlations[column]), 2)
        weights = [weights_of(result, season)]
        weights += [weights_by_name(pinned, season.name, result.dataset)] if pinned else []
        shown = "".join(f"{figure(each[column], 2):>8}" for each in weights)
        lines.append(plain(f"{season.name:<7}{r:>6}{shown} {fate.label}"))
    return Content("\n").join(lines)
