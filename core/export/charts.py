"""Charts as inline SVG. They need no script: a period's figures are in its tooltip."""

from collections.abc import Mapping, Sequence
from html import escape

import numpy as np

from core.concepts.quadrants import KINDS, Quadrants
from core.concepts.ranking import AUTO_RULE, Ranking
from core.export.frame import BOTTOM, LEFT, RIGHT, TOP, WIDTH, Frame, round_ticks
from core.support.text import figure, printable


def time_chart(
    ends: np.ndarray,
    lines: Mapping[str, np.ndarray],
    band: tuple[np.ndarray, np.ndarray],
    marks: Mapping[int, str],
) -> str:
    """Lines styled by their position in `lines`, over a band, with labelled rows marked.

    The first two lines and the band set the scale; the others are clipped to it.
    """
    scaled = np.concatenate([*list(lines.values())[:2], *band])
    low, high = min(0.0, np.nanmin(scaled)), np.nanmax(scaled)
    rows = np.arange(len(ends))
    frame = Frame((0, max(len(rows) - 1, 1)), (low, high if high > low else low + 1), 340)
    x = frame.x(rows)

    parts = [frame.band(rows, *band)]
    parts += [frame.mark(row, label) for row, label in marks.items()]
    for index, values in reversed(list(enumerate(lines.values()))):
        parts.append(frame.line(rows, values, f"line line{index}"))
    step = (WIDTH - LEFT - RIGHT) / len(rows)
    for row in rows:
        figures = "\n".join(f"{name}: {figure(values[row])}" for name, values in lines.items())
        interval = f"90% interval: {figure(band[0][row])} to {figure(band[1][row])}"
        parts.append(
            f'<rect class="period" x="{x[row] - step / 2:.1f}" y="{TOP}" width="{step:.1f}" '
            f'height="{frame.height - TOP - BOTTOM}">'
            f"<title>{ends[row]}\n{escape(figures)}\n{interval}</title></rect>"
        )
    ticks = {row: str(ends[row]) for row in np.linspace(0, rows[-1], 15).astype(int)[1::2]}
    return frame.svg("Estimates against the truth", ticks, "".join(parts))


def histogram(ranking: Ranking) -> str:
    """Each bar's queries that are on topic, in front of all of them."""
    scored = np.isfinite(ranking.scores)
    counts, edges = np.histogram(ranking.scores[scored], bins=60)
    kept = np.histogram(ranking.scores[scored & ranking.on_topic], edges)[0]
    frame = Frame((edges[0], edges[-1]), (0, int(counts.max(initial=1))), 190)
    x, floor = frame.x(edges), frame.y(0)
    parts = [
        f'<rect class="{kind}" x="{x[at]}" y="{frame.y(bars[at])}" '
        f'width="{x[at + 1] - x[at] - 1:.1f}" height="{floor - frame.y(bars[at]):.1f}">'
        f"<title>{kept[at]:,} of {counts[at]:,} queries on topic</title></rect>"
        for kind, bars in (("dropped", counts), ("kept", kept))
        for at in np.flatnonzero(bars)
    ]
    if ranking.rule not in ("off", AUTO_RULE):
        parts.append(frame.mark(ranking.cutoff, "cut-off", "cutoff"))
    ticks = {tick: f"{tick:,g}" for tick in round_ticks(edges[0], edges[-1])}
    return frame.svg("The queries' concept scores", ticks, "".join(parts))


def quadrants_chart(points: Quadrants, names: Sequence[str]) -> str:
    x_span, y_span = points.spans
    frame = Frame(x_span, y_span, 340)
    places = frame.x(points.meaning), frame.y(points.movement), points.kinds, points.columns
    parts = [
        frame.mark(1, "close in meaning →", "cutoff"),
        f'<path class="cutoff" d="M{LEFT},{frame.y(1)}H{WIDTH - RIGHT}"/>'
        f'<text x="{LEFT + 5}" y="{frame.y(1) - 5}">↑ moves with it</text>',
        *(
            f'<circle class="kind{kind}" cx="{x}" cy="{y}" r="4">'
            f"<title>{escape(printable(names[column]))}: {KINDS[kind]}</title></circle>"
            for x, y, kind, column in zip(*places, strict=True)
        ),
    ]
    ticks = {tick: f"{tick:,g}" for tick in round_ticks(*x_span)}
    legend = "".join(
        f'<span><svg viewBox="0 0 26 12"><circle class="kind{kind}" cx="18" cy="6" r="4"/></svg>'
        f"{label}</span>"
        for kind, label in enumerate(KINDS)
    )
    chart = frame.svg("Meaning against movement", ticks, "".join(parts))
    return f'<p class="legend">{legend}</p>{chart}'
