"""`flutui fetch`: download the example, ILINet or Wikipedia page views."""

import argparse

from core.online.settings import (
    ExampleSettings,
    FetchSettings,
    IlinetSettings,
    WikipediaSettings,
)
from core.support.progress import Monitor
from core.support.text import printable
from flutui.options import add_settings, settings_from
from flutui.output import print_text, print_warnings

_SOURCES = {
    "example": (ExampleSettings, "real US queries and ILI, with a study", "--out us-flu"),
    "ilinet": (IlinetSettings, "US ILI rates from Delphi", "--region tx --as-of 2024-01-15"),
    "wikipedia": (WikipediaSettings, "daily page views", "Influenza Fever 'Common cold'"),
}
EXAMPLE = "\n".join(f"flutui fetch {name} {words}" for name, (*_, words) in _SOURCES.items())


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources = parser.add_subparsers(dest="source", required=True)
    for (name, (kind, summary, _)), line in zip(_SOURCES.items(), EXAMPLE.split("\n"), strict=True):
        source = sources.add_parser(
            name, help=summary, description=summary, epilog=f"example: {line}", allow_abbrev=False
        )
        add_settings(source, kind)


def run(arguments: argparse.Namespace, monitor: Monitor) -> None:
    from core.online import fetch

    settings: FetchSettings = settings_from(arguments, _SOURCES[arguments.source][0])
    fetched = getattr(fetch, f"fetch_{arguments.source}")(settings, monitor)
    print_warnings(fetched.warnings)
    print_text(printable(f"Wrote {fetched.path}: {fetched.summary}.") + "\n")
