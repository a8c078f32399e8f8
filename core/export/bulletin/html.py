"""The bulletin as one page, which prints and fits a phone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from core import __version__
from core.data.notes import counted
from core.export.bulletin.content import Edition
from core.export.bulletin.review import revision
from core.export.bulletin.standing import LEVEL_NAMES, Standing
from core.export.bulletin.words import capitalised, day_name, short_name
from core.export.page import chart_svg, escaped, legend_html, page
from core.export.result_charts import season_chart
from core.support.text import without_accents

# Up to this many rows come first as a table. More come as a picture, with the table at the end.
_FEW_ROWS = 12
# Only this many regions are drawn, the highest first, so that the page stays light.
_MOST_DRAWN = 60
_PICTURE_PERIODS = 20
_CHART_SIZE = 340, 180
_ARROWS = {"rising": "▲", "falling": "▼"}
_LEGEND = {
    "final": "official figure",
    "nowcast": "estimate",
    "incomplete": "reported, but not final",
    "band": "likely range",
    "box": "the peak's likely range",
}


class _Entry(NamedTuple):
    """One study in one place."""

    study: str
    """Its title. Empty if the page has only one."""
    place: str
    region: Standing | None
    """None if it has no estimate."""
    anchor: str
    """Entries are linked by number, never by name."""

    @property
    def name(self) -> str:
        return ": ".join(filter(None, [self.place, self.study]))


def bulletin_html(edition: Edition) -> str:
    leads, parts = _entries(edition)
    if len(parts) <= _FEW_ROWS:
        leads, parts = leads + parts, []
    drawn = _highest_places(parts)
    body = [
        f"<header><b>{escaped(edition.title)}</b> {escaped(edition.dateline)}</header>",
        *_headlines(edition),
        _table(leads, edition),
        _cards(leads, is_named=len(leads) > 1),
        *_picture(drawn, edition),
        f'<p class="quiet">{escaped(edition.key)}</p>',
        *(
            f"<section><h2>{heading}</h2>{_list(texts)}</section>"
            for heading, texts in edition.sections.items()
        ),
        *_directory(parts, drawn, edition),
    ]
    if warnings := edition.warnings:
        label = f"For the analyst: {counted(len(warnings), 'warning')}"
        body.append(f"<details><summary>{label}</summary>{_list(warnings)}</details>")
    body.append(f"<footer>Bulletin made by flutui {__version__}.</footer>")
    return page(escaped(edition.title), body)


def _entries(edition: Edition) -> tuple[list[_Entry], list[_Entry]]:
    """Those that stand for a whole study, and those of the other regions."""
    leads, parts = [], []
    for number, (title, bulletin) in enumerate(edition.bulletins.items()):
        study = "" if edition.only else title
        if lead := bulletin.lead:
            place = lead.label if edition.only or lead.label not in edition.title else ""
            leads.append(_Entry(study, place, lead, f"s{number}"))
        rest = [(each.label, each) for each in bulletin.parts]
        for at, own in enumerate([*rest, *((name, None) for name in bulletin.missing)]):
            parts.append(_Entry(study, *own, f"s{number}r{at}"))
    return leads + [_Entry(title, "", None, "") for title in edition.failures], parts


def _highest_places(parts: Sequence[_Entry]) -> dict[str, list[_Entry]]:
    """The entries of the places to draw, those with the highest level in any study first."""
    places = defaultdict(list)
    for entry in parts:
        places[entry.place].append(entry)

    def levels(place: str) -> list[int]:
        own = (LEVEL_NAMES.index(e.region.level_text) for e in places[place] if e.region)
        return sorted(own, reverse=True)

    highest = sorted(places, key=levels, reverse=True)[:_MOST_DRAWN]
    return {place: places[place] for place in highest}


def _headlines(edition: Edition) -> Iterator[str]:
    if only := edition.only:
        yield f"<h1>{escaped(only.headline)}</h1>{_list(only.summary, 'lead')}"
    else:
        for title, said in edition.headlines.items():
            yield f'<p class="lead"><b>{_name(title)}.</b> {escaped(said)}</p>'


def _table(entries: Sequence[_Entry], edition: Edition, linked: set[str] | None = None) -> str:
    """A name links to its chart. If only some have one, `linked` holds their places."""
    cells = [_cells(each.region) if each.region else {} for each in entries]
    columns = [name for name in max(cells, key=len, default={}) if any(c.get(name) for c in cells)]
    rows, shared = [], edition.only.caption if edition.only else ""
    for entry, own in zip(entries, cells, strict=True):
        name, notes = _name(entry.name), ""
        data = f'<td colspan="{len(columns)}" class="quiet">no estimate</td>'
        if region := entry.region:
            if linked is None or entry.place in linked:
                name = f'<a href="#{entry.anchor}">{name}</a>'
            caption = region.unit.caption
            remarks = [check.label for check in region.checks]
            if region.date != edition.date:
                remarks.append(f"to {day_name(region.date)}")
            notes = _small(caption) if entry.study or caption != shared else ""
            notes += _small(", ".join(remarks), "check")
            data = "".join(f'<td data-name="{each}">{own.get(each, "")}</td>' for each in columns)
        rows.append(f"<tr><th>{name}{notes}</th>{data}</tr>\n")
    head = "".join(f"<th>{each}</th>" for each in (escaped(capitalised(shared)), *columns))
    parts = f"<thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody>"
    return f'<table class="standings">{parts}</table>' if rows else ""


def _cells(region: Standing) -> dict[str, str]:
    unit, estimate = region.unit, region.estimate
    notes = [f"likely {region.range_text}" if estimate else "official"]
    if estimate and estimate.reported is not None:
        notes.append(f"{unit.exact(estimate.reported)} reported")
    cells = {
        "Now": f"<b>{region.value_text}</b>{''.join(map(_small, notes))}",
        "Per 100,000": unit.rate(region.value),
        "Level": _level(region.level_text) + _small(region.level_doubt),
        "Direction": _direction(region),
        "Outlook": "",
        "Peak": "",
    }
    for last in region.outlook[-1:]:
        day, span = short_name(last.date, region.frequency), unit.between(last.lower, last.upper)
        cells["Outlook"] = f"{unit.about(last.estimate)} by {day}{_small(f'likely {span}')}"
    if peak := region.peak:
        first, _, last_day = (short_name(day, region.frequency) for day in peak.dates)
        notes = [region.peak_range and f"likely {region.peak_range}"]
        if first != last_day:
            notes.append(f"{first} to {last_day}")
        notes.append(region.peak_window)
        size = unit.about(peak.sizes[1])
        cells["Peak"] = f"{region.peak_text}: {size}{''.join(map(_small, notes))}"
    return cells


def _cards(entries: Iterable[_Entry], is_named: bool = True) -> str:
    """A lone chart needs no words, since the summary has them."""
    charts, cards = [], []
    for entry in entries:
        if not (region := entry.region):
            continue
        charts.append(season_chart(region.nowcast))
        caption, notes = _small(capitalised(region.unit.caption)), ""
        if is_named:
            level = "" if region.level_text == "unknown" else _level(region.level_text)
            direction = _direction(region) if region.direction else ""
            caption = f"<b>{_name(entry.name)}</b> {level} {direction}{caption}"
            notes = _small(region.season_text or region.outlook_text)
            notes += _small(revision(region)) if entry.place else ""
        svg = chart_svg(charts[-1], f"{entry.name} ends at {region.value_text}", *_CHART_SIZE)
        content = f"<figcaption>{caption}</figcaption>{svg}{notes}"
        cards.append(f'<figure id="{entry.anchor}">{content}</figure>\n')
    if not cards:
        return ""
    legend = legend_html(charts, _LEGEND)
    return f'<div class="lead-in">{legend}</div><div class="charts">{"".join(cards)}</div>'


def _picture(places: dict[str, list[_Entry]], edition: Edition) -> Iterator[str]:
    """A row for each place, and in it a strip of levels for each study."""
    regions = [each.region for entries in places.values() for each in entries if each.region]
    if not regions:
        return
    studies = ["" if edition.only else t for t, each in edition.bulletins.items() if each.parts]
    period, count = regions[0].period, max(len(e.parts) for e in edition.bulletins.values())
    words = f"Each strip is the last {_PICTURE_PERIODS} {period}s, with the newest on the right."
    if count > len(places):
        words += f" These are the {len(places)} highest of {count:,} regions."
    if any(not each.level for each in regions):
        words += " Where no level can be given, the bars show the figures."
    used = {each.level_before(back) for each in regions for back in _shown_periods(each)}
    keys = " ".join(_level(name) for name in LEVEL_NAMES[1:] if name in used)
    yield (
        f'<div class="lead-in"><h2>Level by region and {period}</h2>'
        f'<p>{keys} <span class="quiet">▲ rising ▼ falling. {words}</span></p></div>'
    )
    yield '<div class="picture wide">' if len(studies) > 1 else '<div class="picture">'
    if not edition.only:
        yield f"<div><b></b>{''.join(f'<b>{_name(title)}</b>' for title in studies)}</div>"
    for place, entries in places.items():
        own = {each.study: each.region for each in entries}
        strips = "".join(f"<span>{_strip(own.get(study))}</span>" for study in studies)
        anchor = next((f' href="#{each.anchor}"' for each in entries if each.region), "")
        yield f"<div><a{anchor}>{_name(place)}</a>{strips}</div>"
    yield "</div>"


def _shown_periods(region: Standing) -> list[int]:
    """Those with a figure or an estimate, counted back from the newest."""
    return [back for back in range(_PICTURE_PERIODS) if np.isfinite(region.before(back))]


def _strip(region: Standing | None) -> str:
    """A region whose data end early leaves a gap on the right."""
    if not region:
        return ""
    backs = _shown_periods(region)
    highest = max([region.before(back) for back in backs], default=0) or 1
    cells = []
    for back in backs:
        place = _PICTURE_PERIODS - 1 - back - region.periods_short
        height = 1 if region.level else region.before(back) / highest
        cells.append((region.level_before(back), f"M{place},1v{-height:.2g}h.9V1z"))
    paths = "".join(
        f'<path class="{_shade(level)}" d="{"".join(path for _, path in run)}"/>'
        for level, run in groupby(cells, lambda cell: cell[0])
    )
    arrow = _ARROWS.get(region.direction or "", "")
    return (
        f'<svg viewBox="0 0 {_PICTURE_PERIODS} 1" preserveAspectRatio="none" role="img" '
        f'aria-label="{region.level_text}">{paths}</svg><i>{arrow}</i>'
    )


def _directory(
    parts: Sequence[_Entry], drawn: dict[str, list[_Entry]], edition: Edition
) -> Iterator[str]:
    """Every region in alphabetical order, and then the charts of those that are drawn."""
    if parts:
        by_name = sorted(parts, key=lambda each: without_accents(each.place).casefold())
        yield f"<h2>Every region</h2>{_table(by_name, edition, set(drawn))}"
        yield "<h2>The season in each region</h2>"
        yield _cards(each for each in by_name if each.place in drawn)


def _level(name: str) -> str:
    kind = "quiet" if name == "unknown" else f"level {_shade(name)}"
    return f'<span class="{kind}">{name}</span>'


def _shade(level: str) -> str:
    return "is-" + level.replace(" ", "-")


def _direction(region: Standing) -> str:
    if region.direction not in _ARROWS:
        return f'<span class="quiet">{region.direction_text}</span>'
    arrow = _ARROWS[region.direction]
    return f'<span class="{region.direction}">{arrow}&nbsp;{region.direction_text}</span>'


def _name(name: str) -> str:
    """Isolated, so that a name that reads from the right does not reorder what is around it."""
    return f"<bdi>{escaped(name)}</bdi>"


def _small(text: str, kind: str = "quiet") -> str:
    return text and f'<small class="{kind}">{escaped(text)}</small>'


def _list(texts: Iterable[str], kind: str = "plain") -> str:
    return f'<ul class="{kind}">{"".join(f"<li>{escaped(text)}</li>" for text in texts)}</ul>'
