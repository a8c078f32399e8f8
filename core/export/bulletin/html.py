"""The bulletin as one page, which prints and fits a phone."""

from collections.abc import Iterable

from core import __version__
from core.export.bulletin.content import Bulletin
from core.export.bulletin.review import revision
from core.export.bulletin.standing import Standing
from core.export.bulletin.words import day_name, period_name
from core.export.courses import season_chart
from core.export.page import escaped, page
from core.export.svg import chart_svg

_ARROWS = {"rising": "▲&nbsp;", "falling": "▼&nbsp;"}


def bulletin_html(bulletin: Bulletin) -> str:
    cards = (_card(at, each, bulletin.has_regions) for at, each in enumerate(bulletin.regions))
    scales = '<p class="quiet">Each chart has its own scale.</p>' * (len(bulletin.regions) > 1)
    body = [
        f"<header><b>{escaped(bulletin.title)}</b> {escaped(bulletin.dateline)}</header>",
        f"<h1>{escaped(bulletin.headline)}</h1>",
        _list(bulletin.summary, "summary"),
        _table(bulletin),
        f'<p class="quiet">{escaped(" ".join(bulletin.key))}</p>',
        f'<div class="lead-in"><h2>Recent {bulletin.regions[0].period}s</h2>',
        f"{scales}</div>",
        f'<div class="charts">{"".join(cards)}</div>',
        *(
            f"<section><h2>{heading}</h2>{_list(texts)}</section>"
            for heading, texts in bulletin.sections.items()
        ),
    ]
    if bulletin.warnings:
        body.append(f"<aside><h2>For the analyst</h2>{_list(bulletin.warnings)}</aside>")
    body.append(f"<footer>Bulletin made by flutui {__version__}.</footer>")
    return page(escaped(bulletin.title), body)


def _table(bulletin: Bulletin) -> str:
    """Regions are linked by their place in the table, never by name."""
    rows = []
    for at, region in enumerate(bulletin.regions):
        remarks = [check.label for check in region.checks]
        if region.date != region.others_date:
            remarks.append(f"to {day_name(region.date)}")
        reported = region.estimate.reported if region.estimate else None
        so_far = "" if reported is None else f"{region.unit.exact(reported)} reported"
        rows.append(
            f'<tr><th><a href="#chart{at}">{_name(region.name)}</a>'
            f"{_small(', '.join(remarks), 'check')}</th>"
            f'<td class="number"><b>{region.value_text}</b>{_small(so_far)}</td>'
            f"<td>{region.range_text}</td>"
            f"<td>{_level(region)}{_small(region.level_doubt)}</td><td>{_direction(region)}</td></tr>"
        )
    rows += [
        f'<tr><th>{_name(name)}</th><td colspan="4" class="quiet">no estimate</td></tr>'
        for name in bulletin.missing
    ]
    head = (
        f"<tr><th>{'Region' if bulletin.has_regions else 'Measure'}</th>"
        '<th class="number">Estimate</th><th>Likely range</th><th>Level</th><th>Direction</th></tr>'
    )
    lines = "\n".join(rows)
    return f'<div class="scroll"><table><thead>{head}</thead><tbody>{lines}</tbody></table></div>'


def _card(place: int, region: Standing, is_named: bool) -> str:
    name = f"<b>{_name(region.name)}</b> " if is_named else ""
    known = [_level(region)] * bool(region.level) + [_direction(region)] * bool(region.direction)
    return (
        f'<figure id="chart{place}"><figcaption>{name}{" ".join(known)}'
        f"</figcaption>{chart_svg(season_chart(region.nowcast), region.name, 340, 180)}"
        f"{_small(_outlook(region))}"
        f"{_small(revision(region) * is_named)}</figure>\n"
    )


def _outlook(region: Standing) -> str:
    if not region.outlook:
        return ""
    last, unit = region.outlook[-1], region.unit
    period, span = period_name(last.date, region.frequency), unit.between(last.lower, last.upper)
    return f"The outlook for {period} is {unit.about(last.estimate)} ({span})."


def _level(region: Standing) -> str:
    if not region.level:
        return '<span class="quiet">unknown</span>'
    return f'<span class="level {region.level.replace(" ", "-")}">{region.level}</span>'


def _direction(region: Standing) -> str:
    arrow = _ARROWS.get(region.direction or "", "")
    text = arrow + region.direction_text
    return f'<span class="{region.direction if arrow else "quiet"}">{text}</span>'


def _name(name: str) -> str:
    """Isolated, so that a name that reads from the right does not reorder what is around it."""
    return f"<bdi>{escaped(name)}</bdi>"


def _small(text: str, kind: str = "quiet") -> str:
    return text and f'<small class="{kind}">{escaped(text)}</small>'


def _list(texts: Iterable[str], kind: str = "plain") -> str:
    return f'<ul class="{kind}">{"".join(f"<li>{escaped(text)}</li>" for text in texts)}</ul>'
