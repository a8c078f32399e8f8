"""The bulletin as plain text, for a terminal or a mail."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence

from core import __version__
from core.export.bulletin.content import DOUBTS, Bulletin, Edition
from core.export.bulletin.standing import Standing
from core.export.bulletin.words import capitalised, chance_text, day_name
from core.support.text import aligned, printable, text_width

WIDTH = 80
# A name is cut to fit, but never shorter than this.
_LEAST_NAME = 14
_NUMBERS = "estimate", "outlook", "per 100,000", "size", "passed"


def bulletin_text(edition: Edition) -> str:
    parts = [_opening(edition)]
    if not edition.only:
        parts += [_study(title, each) for title, each in edition.bulletins.items()]
    sections = edition.sections | {"For the analyst": edition.warnings}
    parts += [f"{heading}\n{_items(texts)}" for heading, texts in sections.items() if texts]
    return "\n".join([*parts, f"Bulletin made by flutui {__version__}.\n"])


def brief_text(edition: Edition) -> str:
    """What is happening and where, the table, and the doubts."""
    return f"{_opening(edition)}\n{DOUBTS}\n{_items(edition.sections[DOUBTS])}"


def _opening(edition: Edition) -> str:
    if only := edition.only:
        parts = [_wrapped(only.headline), _items(only.summary), *_regions(only)]
    else:
        leads = [(title, each.lead) for title, each in edition.bulletins.items() if each.lead]
        headlines = (f"{title}: {said}" for title, said in edition.headlines.items())
        parts = [_items(headlines), *_tables("study", leads, list(edition.failures))]
    heading = _wrapped(edition.title) + _wrapped(edition.dateline)
    return "\n".join([heading, *parts, _wrapped(edition.key)])


def _study(title: str, bulletin: Bulletin) -> str:
    tables = _regions(bulletin) if bulletin.parts else []
    return "\n".join([_wrapped(title) + _items(bulletin.summary), *tables])


def _regions(bulletin: Bulletin) -> list[str]:
    rows = []
    for each in bulletin.regions:
        is_odd_one = each.is_index and each.unit.caption != bulletin.caption
        rows.append((f"{each.label} (index)" if is_odd_one else each.label, each))
    first, *others = _tables("region" if bulletin.has_regions else "", rows, bulletin.missing)
    return [_wrapped(capitalised(bulletin.caption)).lstrip() + first, *others]


def _tables(
    heading: str, rows: Sequence[tuple[str, Standing]], missing: Sequence[str]
) -> Iterator[str]:
    """The newest period, the outlook and the peak. With no `heading`, the names are left out."""
    newest = [{heading: name} | _newest(each) for name, each in rows]
    newest += [{heading: name, "estimate": "-", "check": "no estimate"} for name in missing]
    if rows:
        yield _newest_table(newest)
    for cells in (_ahead, _peak):
        lines = [{heading: name} | own for name, each in rows if any((own := cells(each)).values())]
        if lines:
            yield _table(lines)


def _newest(region: Standing) -> dict[str, str]:
    return {
        "estimate": region.value_text,
        "likely range": region.range_text,
        "level": region.level_text,
        "direction": region.direction_text,
        "check": region.checks[0].label if region.checks else "",
    }


def _ahead(region: Standing) -> dict[str, str]:
    unit = region.unit
    cells = {"per 100,000": unit.rate(region.value)}
    for last in region.outlook[-1:]:
        span, day = unit.between(last.lower, last.upper), day_name(last.date)
        cells |= {"outlook": unit.about(last.estimate), "likely range": span, "for": day}
    return cells


def _peak(region: Standing) -> dict[str, str]:
    if not (region.peak and region.nowcast.season):
        return {}
    passed = chance_text(region.nowcast.season.p_peaked)
    return {
        "peak": day_name(region.peak.dates[1]),
        "size": region.unit.about(region.peak.sizes[1]),
        "likely range": region.peak_range,
        "passed": "no season" if region.peak_window else passed,
    }


def _newest_table(rows: Sequence[dict[str, str]]) -> str:
    """Doubts are spelled out elsewhere, so where they would crowd out a name a star will do."""
    if max(map(text_width, _aligned(rows))) <= WIDTH or not any(row["check"] for row in rows):
        return _table(rows)
    starred = [row | {"check": "", " ": "*" if row["check"] else ""} for row in rows]
    return _table(starred) + "  * There are doubts about the data.\n"


def _table(rows: Sequence[dict[str, str]]) -> str:
    """The first column holds names, which are cut to fit."""
    heading = next(iter(rows[0]))
    longest = max(text_width(printable(row[heading])) for row in rows)
    most = max(longest + WIDTH - max(map(text_width, _aligned(rows))), _LEAST_NAME)
    lines = _aligned([row | {heading: _cut(printable(row[heading]), most)} for row in rows])
    return "\n".join(lines) + "\n"


def _aligned(rows: Sequence[Mapping[str, str]]) -> list[str]:
    """Without the columns that are empty, or have no heading."""
    names = dict.fromkeys(name for row in rows for name in row)
    header = [name for name in names if name and any(row.get(name) for row in rows)]
    lines = [header, *([printable(row.get(name, "")) for name in header] for row in rows)]
    return aligned(lines, [name not in _NUMBERS for name in header])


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
