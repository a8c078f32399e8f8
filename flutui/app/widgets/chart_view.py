"""The one plot widget: a `Chart` in the theme's colours, with its legend in the border."""

from itertools import groupby

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.geometry import Region
from textual.strip import Strip

from core.export.chart import Chart, Pen
from core.support.text import printable
from flutui.app.widgets.view import View, plain
from flutui.plots import AXIS, MARK, NO_INK, Drawing, draw, legend_key, symbol_for

PENS = (
    *("foreground", "primary", "warning", "accent", "success", "error", "secondary", "success"),
    *("accent", "warning"),
)
_LEAST_WITH_LEGEND_ROW = 10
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
        self._more_keys: list[tuple[str, int]] = []
        self._styles: dict[tuple[int, int, bool], Style] = {}

    def show(self, chart: Chart | None, title: str | None = None) -> None:
        self.chart, self._title = chart, self._title if title is None else title
        self._draw_legend()
        self.refresh()

    def redraw(self) -> None:
        if self.differs("marker", self.marker):
            self.show(self.chart)

    def on_resize(self) -> None:
        self._draw_legend()

    def _draw_legend(self) -> None:
        """What the border has no room for goes on a row of its own, if the plot can spare one."""
        lines = self.chart.legend if self.chart else []
        lines.sort(key=lambda line: (line.pen > Pen.ESTIMATE, not line.symbol, line.pen))
        keys = [(f"{legend_key(self.marker, e)} {printable(e.label)}", e.pen) for e in lines]
        if self.chart and self.chart.skipped is not None and self.chart.skipped.any():
            keys.append((f"{symbol_for(self.marker, 'hatch')} skipped", MARK))
        title = plain(self._title)
        while keys and title.cell_length + cell_len(keys[0][0]) + 2 <= self.size.width - 4:
            key, pen = keys.pop(0)
            ink = "dim" if pen == MARK else f"${PENS[pen % len(PENS)]}"
            style = f"not bold {ink} dim" if pen == Pen.PAST else f"not bold {ink}"
            title += plain(f"  {key}" if title else key, style)
        self.border_title = title
        self._more_keys = keys if self.size.height >= _LEAST_WITH_LEGEND_ROW else []

    def render_lines(self, crop: Region) -> list[Strip]:
        size = self.size.width, self.size.height - bool(self._more_keys)
        if self.differs("drawing", self.chart, size, self.marker):
            self.drawing = draw(self.chart, *size, self.marker) if self.chart else None
        if self.differs("colours", self.app.theme, self.rich_style, self.marker):
            self._styles.clear()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        if self._more_keys and y == 0:
            keys = [Segment(f"  {key}", self._style(pen, 0, False)) for key, pen in self._more_keys]
            return Strip(keys).adjust_cell_length(self.size.width, self.rich_style)
        drawing, y = self.drawing, y - bool(self._more_keys)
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
                glyphs[x] = "│"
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
        if ink in (AXIS, MARK, Pen.PAST) and not cursor:
            style += Style(dim=True)
        if self._can_tint and (shaded or cursor):
            tint, share = ("secondary", 0.25) if cursor else ("primary", _TINT * shaded)
            style += Style(bgcolor=self.background_colors[1].blend(colour(tint), share).rich_color)
        return style + Style(reverse=True) if cursor and ink >= 0 and not self._can_tint else style
