"""`flutui suggest`: which terms to collect, for someone who has no queries yet."""

import argparse
from dataclasses import asdict
from typing import TYPE_CHECKING

from core.suggest.settings import SuggestSettings
from core.support.progress import Monitor
from core.support.text import csv_text, printable
from flutui.options import Parser, add_format, add_settings, settings_from
from flutui.output import paragraph, print_json, print_text, print_warnings, table_text

if TYPE_CHECKING:
    from core.suggest.job import Suggestions

EXAMPLE = """flutui suggest --positive dengue --geo BR
flutui suggest terms.txt --positive "flu, fever, cough" --format csv"""
_TEXTS_SHOWN = 30


def add_arguments(parser: Parser) -> None:
    add_settings(parser, SuggestSettings)
    add_format(parser)


def run(arguments: argparse.Namespace, monitor: Monitor) -> None:
    from core.suggest.job import suggest

    found = suggest(settings_from(arguments, SuggestSettings), monitor)
    print_warnings(found.warnings)
    if arguments.format == "json":
        links = [asdict(link) for link in found.links]
        print_json(vars(found) | {"concept": asdict(found.concept), "links": links})
    elif arguments.format == "csv":
        print_text(csv_text(list(found.queries[0]), (list(row.values()) for row in found.queries)))
    else:
        print_text(_ranked_text(found) + _links_text(found))


def _ranked_text(found: "Suggestions") -> str:
    kept = [row for row in found.queries if row["on_topic"]]
    shown = (kept or found.queries)[:_TEXTS_SHOWN]
    title = f"{len(kept):,} of {len(found.queries):,} on topic: {', '.join(found.concept.positive)}"
    rows = [[row["query"], f"{row['z']:+.1f}", row["reason"]] for row in shown]
    text = table_text(title, ["term", "z", "why"], rows)
    if unseen := len(found.queries) - len(shown):
        text += f"  and {unseen:,} more, which --format csv lists with their scores\n"
    return text


def _links_text(found: "Suggestions") -> str:
    from core.suggest.trends import NEXT_STEP

    if not found.links:
        return ""
    listed = (f"  {printable(', '.join(link.terms))}\n  {link.url}\n\n" for link in found.links)
    advice = (
        f"{NEXT_STEP} Then run flutui FOLDER with the same --positive, for a search index. Add "
        "--truth FILE if you have official figures."
    )
    return "\nGoogle Trends links\n" + "".join(listed) + paragraph(advice)
