"""`flutui fetch`: download the example, official US figures or Wikipedia page views."""

import argparse

from core.online.settings import (
    DelphiSettings,
    ExampleSettings,
    FetchSettings,
    IlinetSettings,
    NhsnSettings,
    NsspSettings,
    WikipediaSettings,
)
from core.support.progress import Monitor
from core.support.text import printable
from flutui.options import add_settings, settings_from
from flutui.output import print_text, print_warnings
from flutui.parser import Parser

_SOURCES = {
    "example": (ExampleSettings, "real US queries and ILI, with a study", "--out us-flu"),
    "ilinet": (IlinetSettings, "US ILI rates from Delphi", "--region tx --as-of 2024-01-15"),
    "nhsn": (NhsnSettings, "US hospital admissions from Delphi", "--region states --history"),
    "nssp": (NsspSettings, "US emergency visits from Delphi", "--disease rsv --region hhs4"),
    "wikipedia": (WikipediaSettings, "daily page views", "--around Grippe --project de"),
}
EXAMPLE = "\n".join(f"flutui fetch {name} {words}" for name, (*_, words) in _SOURCES.items())


def add_arguments(parser: Parser) -> None:
    sources = parser.add_subparsers(dest="source", required=True)
    for (name, (kind, summary, _)), line in zip(_SOURCES.items(), EXAMPLE.split("\n"), strict=True):
        source = sources.add_parser(
            name, help=summary, description=summary, epilog=f"example: {line}"
        )
        add_settings(source, kind)


def run(arguments: argparse.Namespace, monitor: Monitor) -> None:
    from core.online import delphi, example, wikipedia

    settings: FetchSettings = settings_from(arguments, _SOURCES[arguments.source][0])
    if isinstance(settings, DelphiSettings):
        fetched = delphi.fetch_delphi(settings, monitor)
    elif isinstance(settings, WikipediaSettings):
        fetched = wikipedia.fetch_wikipedia(settings, monitor)
    else:
        fetched = example.fetch_example(settings.part(ExampleSettings), monitor)
    print_warnings(fetched.warnings)
    print_text(printable(f"Wrote {fetched.path}: {fetched.summary}.") + "\n")
