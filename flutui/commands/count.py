"""`flutui count`: posts to n-gram frequency series."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.posts.settings import CountSettings
from core.support.errors import InputError
from core.support.progress import Monitor
from flutui.options import Parser, add_format, add_replace, add_settings, settings_from
from flutui.output import (
    clear_progress,
    facts_text,
    print_json,
    print_text,
    print_warnings,
    table_text,
)

if TYPE_CHECKING:
    from core.posts.counting import Counts

UNUSED_LIBRARIES = ("sklearn", "scipy.stats", "scipy.sparse")
"""They are three quarters of nltk's import, and it does without them."""
EXAMPLE = """\
flutui count posts.csv.gz --out counts.csv
flutui count tweets/ --seeds "flu, fever, cough" --timezone Europe/London --out counts.csv"""

_TERMS_SHOWN = 10


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="write the table to a .csv, .csv.gz or .parquet file, or a folder (default: stdout)",
    )
    add_replace(parser)
    add_format(parser)
    add_settings(parser, CountSettings)


def run(arguments: argparse.Namespace, monitor: Monitor) -> None:
    from core.export.folder import output_file
    from core.posts.counting import count_posts, csv_lines, write_counts
    from core.posts.vocabulary import keyword_file
    from core.support.owner import Owner

    settings, out = settings_from(arguments, CountSettings), arguments.out
    if out:
        out = out if out.suffix and not out.is_dir() else out / "counts.csv"
        owner = Owner("count", inputs=(settings.posts,))
        others = [*settings.pages, keyword_file(settings)]
        destination = output_file(out, owner, arguments.replace, others)
    elif arguments.format == "text" and settings.posts and sys.stdout.isatty():
        raise InputError("Say where the table goes, as in --out counts.csv.")
    counts = count_posts(settings, monitor)
    print_warnings(counts.warnings)
    if out:
        with destination.staging() as drafts:
            write_counts(counts, drafts / out.name)
    if arguments.format == "json":
        print_json(_document(counts, out))
    elif out and arguments.format == "text":
        print_text(_text(counts, out))
    else:
        clear_progress()
        sys.stdout.buffer.writelines(csv_lines(counts))


def _term_totals(counts: "Counts") -> list[tuple[str, int]]:
    return list(zip(counts.terms, counts.holding[counts.pooled].sum(axis=0).tolist(), strict=True))


def _document(counts: "Counts", out: Path | None) -> dict[str, Any]:
    return {
        "out": out,
        "columns": dict(zip(("text", "time", "region"), counts.columns, strict=False)),
        "posts": int(counts.posts[counts.pooled].sum()),
        "skipped": counts.skipped,
        "periods": counts.ends[counts.pooled].astype(str).tolist(),
        "regions": counts.region_names,
        "terms": dict(_term_totals(counts)),
        "warnings": counts.warnings,
    }


def _text(counts: "Counts", out: Path) -> str:
    from core.data.notes import counted, listing

    ends, regions = counts.ends[counts.pooled], counts.region_names
    facts = {
        "Columns": listing(counts.columns),
        "Posts": f"{counts.posts[counts.pooled].sum():,} counted",
        "Skipped": "; ".join(f"{kind}: {n:,}" for kind, n in counts.skipped.items()) or "none",
        "Periods": f"{counted(len(ends), counts.period)} ending {ends[0]} to {ends[-1]}",
        "Regions": f"{len(regions):,}, and 'all' for every post" if regions else "none",
        "Wrote": f"{counted(len(counts.terms), 'term')} to {out}",
    }
    commonest = sorted(_term_totals(counts), key=lambda pair: -pair[1])[:_TERMS_SHOWN]
    table = table_text("Commonest terms", ["term", "posts"], commonest)
    return f"{facts_text(facts.items(), 9)}\n{table}"
