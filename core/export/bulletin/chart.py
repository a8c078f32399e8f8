"""One region's recent course as a small SVG."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from core.data.table import Frequency
from core.export.bulletin.standing import Standing
from core.export.bulletin.words import MONTHS
from core.export.frame import Frame, round_ticks, tick_text
from core.nowcast import Estimate

_WIDTH, _HEIGHT, _LETTER, _LINE = 340, 180, 7, 11
_PERIODS: dict[Frequency, int] = {"daily": 56, "weekly": 26, "monthly": 24, "yearly": 12}
_LEAST_FINAL, _TICKS, _HEADROOM = 8, 4, 1.04
# The next level up is drawn if it is within this multiple of the data, so as not to flatten them.
_REACH = 2.0


def region_chart(region: Standing) -> str:
    nowcast, thresholds = region.nowcast, region.thresholds
    dataset, estimates, outlook = nowcast.result.dataset, nowcast.estimates, region.outlook
    shown = max(_PERIODS[region.frequency], len(estimates) + _LEAST_FINAL)
    rows = np.arange(len(dataset.ends))[-shown:]
    final = dataset.truth[rows]
    reported = {each.row: each.reported for each in estimates if each.reported is not None}
    bounds = [bound for each in (*estimates, *outlook) for bound in (each.lower, each.upper)]
    low, high = min(0, np.nanmin(final), *bounds), max(0, np.nanmax(final), *bounds)
    high = next((each for each in thresholds or () if high < each < _REACH * high), high) or 1
    y_span = low, _HEADROOM * high
    left = 10 + _LETTER * max(len(tick_text(tick)) for tick in round_ticks(*y_span, _TICKS))
    x_span = rows[0], rows[-1] + len(outlook)
    frame = Frame(x_span, y_span, _HEIGHT, _WIDTH, left, _TICKS)

    settled = int(rows[-1]) - len(estimates), nowcast.last_truth
    parts = [
        *_fan(frame, (int(rows[-1]), region.value), outlook, "outlook", region.estimate),
        *_fan(frame, settled, estimates, "estimate"),
        *_levels(frame, region),
        frame.line(rows, final, "final"),
        *(_dot(frame, row, value, "reported") for row, value in reported.items()),
        _dot(frame, rows[-1], region.value, "newest" if estimates else "newest official"),
    ]
    title = f"{region.name}: the last {len(rows)} {region.period}s, ending at {region.value_text}"
    return frame.svg(title, _dates(region, rows), "".join(parts))


def legend(regions: Sequence[Standing]) -> str:
    """Only what some chart has."""
    estimates = [each for region in regions for each in region.nowcast.estimates]
    line = '<path class="{}" d="M0,6H26"/>'.format
    fan = '<rect class="{} band" width="26" height="12"/>'.format
    keys = [
        ("official figure", line("final"), True),
        (
            "reported, but not final",
            '<circle class="reported" cx="13" cy="6" r="3"/>',
            any(each.reported is not None for each in estimates),
        ),
        ("estimate and likely range", fan("estimate") + line("estimate"), estimates),
        ("outlook", fan("outlook") + line("outlook"), any(each.outlook for each in regions)),
        ("where a level begins", line("threshold"), any(each.thresholds for each in regions)),
    ]
    shown = (f"<span><svg>{key}</svg>{name}</span>" for name, key, is_used in keys if is_used)
    return f'<p class="legend">{" ".join(shown)}</p>'


def _fan(
    frame: Frame,
    start: tuple[int, float],
    estimates: Sequence[Estimate],
    kind: str,
    opening: Estimate | None = None,
) -> Iterator[str]:
    """The estimates and their range, from the period before. `opening` gives that one a range."""
    if estimates:
        first = (*start, *((opening.lower, opening.upper) if opening else start[1:] * 2))
        points = [(each.row, each.estimate, each.lower, each.upper) for each in estimates]
        rows, middle, lower, upper = np.array([first, *points]).T
        yield frame.band(rows, lower, upper, f"{kind} band")
        yield frame.line(rows, middle, kind)


def _levels(frame: Frame, region: Standing) -> Iterator[str]:
    """A label is left out where it would overlap the one above, or the axis."""
    above = -math.inf
    starts = region.thresholds._asdict() if region.thresholds else {}
    for name, value in reversed(starts.items()):
        if value <= frame.y_span[1]:
            yield frame.rule(value, "threshold")
            if (y := float(frame.y(value))) - above >= _LINE:
                above, label = y, name.replace("_", " ")
                yield f'<text class="begins" x="{frame.left + 3}" y="{y - 3:g}">{label}</text>'


def _dot(frame: Frame, row: int, value: float, kind: str) -> str:
    return f'<circle class="{kind}" cx="{frame.x(row)}" cy="{frame.y(value)}" r="2.6"/>'


def _dates(region: Standing, rows: np.ndarray) -> dict[float, str]:
    """Counted back from the newest period."""
    ticks: dict[float, str] = {}
    for row in rows[:: -math.ceil(len(rows) / _TICKS)].tolist():
        day = region.nowcast.result.dataset.ends[row].item()
        month = MONTHS[day.month - 1][:3]
        if region.frequency == "yearly":
            ticks[row] = str(day.year)
        elif region.frequency == "monthly" or len(rows) > 2 * _PERIODS[region.frequency]:
            ticks[row] = f"{month} {day.year}"
        else:
            ticks[row] = f"{day.day} {month}"
    return ticks
