"""The one plot widget: a `Chart` in the theme's colours, with its legend in the border."""

from itertools import groupby

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.content import Content
from textual.geometry import Region
from textual.strip import Strip

from flutui.app.widgets.view import View, plain
from flutui.plots.canvas import NO_INK
from flutui.plots.chart import AXIS, MARK, Chart, Drawing, draw, legend_key, symbol_for

PENS = ("foreground", "primary", "warning", "accent", "success", "error", "secondary", "success")
_TINT = 0.14
"""The share of colour that each band adds to the background."""


class ChartView(View, can_focus=True):
    ALLOW_MAXIMIZE = True
    DEFAULT_CLASSES = "pane"

    def __init__(self, title: str, id: str | None = None) -> None:
        super().__init__(id=id)
        self.border_title = self._title = title
        self.chart: Chart | None = None
        self.cursor: int | None = None
        """The point that has a cursor on it."""
        self.drawing: Drawing | None = None
        self._styles: dict[tuple[int, int, bool], Style] = {}

    def show(self, chart: Chart | None, title: str | None = None) -> None:
        self.chart, self._title = chart, title or self._title
        self._draw_legend()
        self.refresh()

    def redraw(self) -> None:
        if self.differs("marker", self.marker):
            self.show(self.chart)

    def _draw_legend(self) -> None:
        """Symbols come first, since a narrow border cuts the end off and they explain least."""
        lines = self.chart.lines if self.chart else ()
        keys = [
            plain(f"{legend_key(self.marker, line)} {line.label}", f"not bold {_ink(line.pen)}")
            for line in sorted(lines, key=lambda line: (line.pen > 0, not line.symbol, line.pen))
        ]
        if self.chart and self.chart.skipped is not None and self.chart.skipped.any():
            keys.insert(1, plain(f"{symbol_for(self.marker, 'hatch')} skipped", "not bold dim"))
        self.border_title = Content("  ").join([plain(self._title), *keys])

    def render_lines(self, crop: Region) -> list[Strip]:
        if self.differs("drawing", self.chart, self.size, self.marker):
            self.drawing = draw(self.chart, *self.size, self.marker) if self.chart else None
        if self.differs("colours", self.app.theme, self.rich_style, self.marker):
            self._styles.clear()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        drawing = self.drawing
        if drawing is None or y >= len(drawing.glyphs):
            return Strip.blank(self.size.width, self.rich_style)
        glyphs, inks = drawing.glyphs[y].tolist(), drawing.inks[y].tolist()
        shaded, cursor = drawing.shaded[y].tolist(), [False] * len(glyphs)
        if not self._can_tint:
            dots = " :%" if self.marker == "ascii" else " ░▒"
            for x in (x for x, ink in enumerate(inks) if shaded[x] and ink == NO_INK):
                glyphs[x], inks[x] = dots[shaded[x]], MARK
        if self.cursor is not None and glyphs and y < len(drawing.glyphs) - 1:
            x = drawing.columns[self.cursor]
            cursor[x] = True
            if inks[x] < 0:
                glyphs[x] = "|" if self.marker == "ascii" else "│"
        segments, start = [], 0
        for look, cells in groupby(zip(inks, shaded, cursor, strict=True)):
            stop = start + len(list(cells))
            if look not in self._styles:
                self._styles[look] = self._style(*look)
            segments.append(Segment("".join(glyphs[start:stop]), self._styles[look]))
            start = stop
        return Strip(segments, len(glyphs))

    @property
    def _can_tint(self) -> bool:
        return not (self.app.no_color or self.app.current_theme.ansi or self.marker == "ascii")

    def _style(self, ink: int, shaded: int, cursor: bool) -> Style:
        def colour(name: str) -> Color:
            return Color.parse(self.app.theme_variables[name])

        name = PENS[ink % len(PENS)] if ink >= 0 else "secondary" if cursor else "foreground"
        style = self.rich_style + Style(color=colour(name).rich_color)
        if ink in (AXIS, MARK) and not cursor:
            style += Style(dim=True)
        if self._can_tint and (shaded or cursor):
            tint, share = ("secondary", 0.25) if cursor else ("primary", _TINT * shaded)
            style += Style(bgcolor=self.background_colors[1].blend(colour(tint), share).rich_color)
        return style + Style(reverse=True) if cursor and ink >= 0 and not self._can_tint else style


def _ink(pen: int) -> str:
    return "$" + PENS[pen % len(PENS)]
