"""The queries' concept scores as bars, with the cut-off on them."""

import numpy as np
from textual import events
from textual.content import Content

from core.concepts.ranking import AUTO_RULE, Ranking
from flutui.app.widgets.view import View, plain

_BLOCKS, _ASCII = " ▁▂▃▄▅▆▇█", " ...:::##"


class Histogram(View):
    _range = (0.0, 0.0)

    def redraw(self) -> None:
        if self.differs("ranking", self.store.ranked, self.marker):
            self.refresh()

    def render(self) -> Content:
        ranked, (width, height) = self.store.ranked, self.size
        z = ranked.ranking.z[np.isfinite(ranked.ranking.z)] if ranked else np.zeros(0)
        if not ranked or not len(z) or width < 3 or height < 1:
            return Content()
        self._range = low, high = float(z.min()), float(z.max()) + 1e-9
        # The cut-off has a column of its own, so that no bar holds both kept and dropped queries.
        bins, cut = width - 1, np.clip(ranked.ranking.cutoff_z, low, high)
        left = int(np.ceil((cut - low) / (high - low) * (bins - 1)))
        edges = cut + (np.arange(bins + 1) - left) * (high - low) / (bins - 1)
        counts = np.log1p(np.histogram(z, bins, (edges[0], edges[-1]))[0])
        rows = max(height - 1, 1)
        eighths = np.ceil(counts / max(counts.max(), 1e-9) * rows * 8).astype(int)
        glyphs, rule = (_ASCII, "|") if self.marker == "ascii" else (_BLOCKS, "│")
        if ranked.ranking.rule == AUTO_RULE:
            rule = ":" if self.marker == "ascii" else "┊"  # It only shows about as many.
        lines = []
        for row in reversed(range(rows)):
            bars = "".join(glyphs[level] for level in np.clip(eighths - 8 * row, 0, 8))
            parts = (bars[:left], "dim"), (rule, "bold $warning"), (bars[left:], "$primary")
            lines.append(Content.assemble(*parts))
        return Content("\n").join([*lines, _caption(ranked.ranking, width)][:height])

    def on_click(self, event: events.Click) -> None:
        low, high = self._range
        if high > low:
            z = low + (high - low) * event.x / max(self.size.width - 2, 1)
            self.store.edit(self.store.study.changed(min_z=round(float(np.clip(z, -100, 100)), 1)))


def _caption(ranking: Ranking, width: int) -> Content:
    kept = int(ranking.on_topic.sum())
    left, right = f"{len(ranking.z) - kept:,} off topic", f"{kept:,} on topic"
    if len(left) + len(right) >= width:
        left = left.removesuffix(" topic")
    return plain(left.ljust(width - len(right)), "dim") + plain(right, "$primary")
