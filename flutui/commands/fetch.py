"""`flutui fetch`: download official figures, any table, Wikipedia page views or the example."""

import argparse

from core.online.settings import (
    AddressSettings,
    DelphiSettings,
    ErvissSettings,
    ExampleSettings,
    IlinetSettings,
    NhsnSettings,
    NsspSettings,
    WikipediaSettings,
)
from core.support.progress import Monitor
from core.support.settings import Settings
from core.support.text import printable
from flutui.options import Parser, add_settings, settings_from
from flutui.output import print_text, print_warnings

_SOURCES = {
    "example": (ExampleSettings, "real US queries and ILI, with a study", "--out us-flu"),
    "ilinet": (IlinetSettings, "US ILI rates from Delphi", "--region tx --as-of 2024-01-15"),
    "nhsn": (NhsnSettings, "US hospital admissions from Delphi", "--region states --history"),
    "nssp": (NsspSettings, "US emergency visits from Delphi", "--disease rsv --region hhs4"),
    "erviss": (ErvissSettings, "European ILI rates from ECDC", "--region Belgium --history"),
    "url": (AddressSettings, "a dated copy of any table", "https://example.org/ili.csv --out ili"),
    "wikipedia": (WikipediaSettings, "daily page views", "--around Grippe --project de"),
}
_EXAMPLES = {name: f"flutui fetch {name} {words}" for name, (*_, words) in _SOURCES.items()}
EXAMPLE = "\n".join(_EXAMPLES[name] for name in ("example", "ilinet", "url"))


def add_arguments(parser: Parser) -> None:
    sources = parser.add_subparsers(dest="source", required=True)
    for name, (kind, summary, _) in _SOURCES.items():
        source = sources.add_parser(
            name, help=summary, description=summary, epilog=f"example: {_EXAMPLES[name]}"
        )
        add_settings(source, kind)


def run(arguments: argparse.Namespace, monitor: Monitor) -> None:
    from core.online import address, delphi, erviss, example, wikipedia

    settings: Settings = settings_from(arguments, _SOURCES[arguments.source][0])
    if isinstance(settings, DelphiSettings):
        fetched = delphi.fetch_delphi(settings, monitor)
    elif isinstance(settings, ErvissSettings):
        fetched = erviss.fetch_erviss(settings, monitor)
    elif isinstance(settings, AddressSettings):
        fetched = address.fetch_address(settings, monitor)
    elif isinstance(settings, WikipediaSettings):
        fetched = wikipedia.fetch_wikipedia(settings, monitor)
    else:
        fetched = example.fetch_example(settings.part(ExampleSettings), monitor)
    print_warnings(fetched.warnings)
    verb = "Wrote" if fetched.is_new else "Kept"
    print_text(printable(f"{verb} {fetched.path}: {fetched.summary}.") + "\n")
