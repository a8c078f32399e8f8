"""The bulletin as plain text, for a terminal or a mail."""

import textwrap
from collections.abc import Iterable, Iterator

from core import __version__
from core.export.bulletin.content import DOUBTS, Bulletin
from core.export.bulletin.words import day_name
from core.support.text import aligned, printable, text_width

WIDTH = 80
# A name is cut to fit, but never shorter than this.
_LEAST_NAME = 14


def bulletin_text(bulletin: Bulletin) -> str:
    sections = bulletin.sections | {"For the analyst": bulletin.warnings}
    parts = [f"{heading}\n{_items(texts)}" for heading, texts in sections.items() if texts]
    return "\n".join([_opening(bulletin), *parts, f"Bulletin made by flutui {__version__}.\n"])


def brief_text(bulletin: Bulletin) -> str:
    """What is happening and where, the table, and the doubts."""
    return f"{_opening(bulletin)}\n{DOUBTS}\n{_items(bulletin.doubts)}"


def _opening(bulletin: Bulletin) -> str:
    return "\n".join(
        [
            _wrapped(bulletin.title) + _wrapped(bulletin.dateline),
            _wrapped(bulletin.headline),
            _items(bulletin.summary),
            _table(bulletin),
            *_outlook(bulletin),
            _wrapped(" ".join(bulletin.key)),
        ]
    )


def _table(bulletin: Bulletin) -> str:
    lines = [["region", "estimate", "likely range", "level", "direction", "check"]]
    for each in bulletin.regions:
        check = each.checks[0].label if each.checks else ""
        numbers = each.value_text, each.range_text, each.level or "unknown", each.direction_text
        lines.append([printable(each.name), *numbers, check])
    lines += [[printable(name), "-", "-", "-", "-", "no estimate"] for name in bulletin.missing]
    to_left = [True, False, True, True, True, True]

    def room() -> int:
        """For the names."""
        return WIDTH - max(map(text_width, aligned([["", *line[1:]] for line in lines], to_left)))

    longest = max(text_width(line[0]) for line in lines) if bulletin.has_regions else 0
    if room() < longest or not any(line[-1] for line in lines[1:]):
        # The doubts are spelled out elsewhere, so a star will do.
        lines = [[*lines[0][:-1], ""], *([*line[:-1], "*" * bool(line[-1])] for line in lines[1:])]
    most = max(room(), _LEAST_NAME)
    first = 0 if bulletin.has_regions else 1
    shown = aligned([[_cut(line[0], most), *line[1:]][first:] for line in lines], to_left[first:])
    footnote = ["  * There are doubts about the data."] * any(line[-1] == "*" for line in lines)
    return "\n".join(shown + footnote) + "\n"


def _outlook(bulletin: Bulletin) -> Iterator[str]:
    """For its last period."""
    lines = [["region", "outlook", "likely range", "for"]]
    for each in (each for each in bulletin.regions if each.outlook):
        last, name = each.outlook[-1], _cut(printable(each.name), WIDTH // 4)
        numbers = each.unit.about(last.estimate), each.unit.between(last.lower, last.upper)
        lines.append([name, *numbers, day_name(last.date)])
    if len(lines) > 1:
        first = 0 if bulletin.has_regions else 1
        shown = aligned([line[first:] for line in lines], [True, False, True, True][first:])
        yield "\n".join(shown) + "\n"


def _cut(name: str, width: int) -> str:
    """From the middle, since long names tend to differ at one end."""
    if text_width(name) <= width:
        return name
    cuts = (f"{name[:kept]}…{name[-kept:]}" for kept in range(width // 2, 0, -1))
    return next(each for each in cuts if text_width(each) <= width)


def _items(texts: Iterable[str]) -> str:
    return "".join(_wrapped(text, "- ") for text in texts)


def _wrapped(text: str, bullet: str = "") -> str:
    lines = textwrap.wrap(
        printable(text),
        WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_on_hyphens=False,
    )
    return "\n".join(lines) + "\n"
