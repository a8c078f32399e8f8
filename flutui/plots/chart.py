from core.export.chart import Chart, Line  # noqa: F401
from flutui.plots import AXIS, MARK, MARKERS, Drawing, draw, legend_key, symbol_for  # noqa: F401
