"""Colourless charts with a legend, for the commands to print."""

import numpy as np

from core.backtest.results import Result
from core.support.text import printable
from flutui.plots.chart import Chart, Line, draw, legend_key

_STYLE = "glyphs"


def lines_text(
    ends: np.ndarray,
    series: dict[str, np.ndarray],
    width: int,
    height: int,
    marks: tuple[int, ...] = (),
) -> str:
    """`height` lines of text. `ends` holds rising dates or numbers, and `marks` index them."""
    lines = (Line(name, np.asarray(series[name], float), pen) for pen, name in enumerate(series))
    return _text(Chart(ends, tuple(lines), marks=marks), width, height)


def estimates_text(result: Result, width: int, height: int) -> str:
    """The truth and the estimates over the test periods, with a rule where each season starts."""
    rows = estimated_rows(result)
    truth = Line("truth", result.dataset.truth[rows], 0)
    estimate = Line("estimate", result.backtest.estimate[rows], 1)
    chart = Chart(result.dataset.ends[rows], (truth, estimate), marks=season_marks(result, rows))
    return _text(chart, width, height)


def estimated_rows(result: Result) -> np.ndarray:
    """Every period from the first estimate to the last."""
    rows = np.concatenate([result.scored, result.pending]).astype(int)
    return np.arange(rows.min(), rows.max() + 1) if len(rows) else rows


def season_marks(result: Result, rows: np.ndarray) -> tuple[int, ...]:
    """Where each season starts among the consecutive `rows`."""
    starts = (season.rows[0] for season in result.seasons if len(season.rows))
    return tuple(int(start - rows[0]) for start in starts if rows[0] < start <= rows[-1])


def _text(chart: Chart, width: int, height: int) -> str:
    keys = (f"{legend_key(_STYLE, line)} {printable(line.label)}" for line in chart.lines)
    rows = ("".join(row).rstrip() for row in draw(chart, width, height - 1, _STYLE).glyphs)
    return "\n".join(["  " + "   ".join(keys), *rows]) + "\n"
