"""`flutui vectors`: train word vectors, or export a small set for a study."""

import argparse
from pathlib import Path

from core.posts.settings import TrainSettings
from core.study.settings import Study
from core.support.errors import InputError
from core.support.progress import Monitor
from core.support.settings import phrases
from flutui import options
from flutui.output import paragraph, print_text

_TRAIN_EXAMPLE = "flutui vectors train posts.csv.gz --out vectors.bin"
_EXPORT_EXAMPLE = 'flutui vectors export study.toml --words "measles, koplik" --out vectors.npz'
EXAMPLE = f"{_TRAIN_EXAMPLE}\n{_EXPORT_EXAMPLE}"


def add_arguments(parser: options.Parser) -> None:
    actions = parser.add_subparsers(required=True, metavar="train|export")

    def add(name: str, summary: str, example: str, out: str) -> options.Parser:
        action = actions.add_parser(
            name,
            help=summary,
            description=summary.capitalize() + ".",
            epilog=f"example:\n  {example}",
        )
        action.add_argument("--out", type=Path, required=True, metavar="FILE", help=out)
        options.add_replace(action)
        return action

    train = add(
        "train",
        "train word2vec on posts, or on plain text with a text a line",
        _TRAIN_EXAMPLE,
        "the word2vec file to write: binary, or text if it ends in .txt or .vec",
    )
    options.add_settings(train, TrainSettings)
    train.set_defaults(action=_train)
    export = add(
        "export",
        "write the vectors that a study needs, for a machine with no network",
        _EXPORT_EXAMPLE,
        "the file to write, such as vectors.npz",
    )
    export.add_argument("--words", default="", metavar='"a, b"', help="further words to include")
    options.add_settings(export, Study)
    export.set_defaults(action=_export)


def run(arguments: argparse.Namespace, monitor: Monitor) -> None:
    print_text(paragraph(arguments.action(arguments, monitor)))


def _train(arguments: argparse.Namespace, monitor: Monitor) -> str:
    from core.export.folder import output_file
    from core.posts.training import train_vectors
    from core.support.owner import Owner

    settings = options.settings_from(arguments, TrainSettings)
    owner = Owner("vectors train", inputs=(settings.posts,))
    with output_file(arguments.out, owner, arguments.replace).staging() as drafts:
        trained = train_vectors(settings, drafts / arguments.out.name, monitor)
    skipped = f", after {trained.skipped:,} broken or empty rows" if trained.skipped else ""
    return (
        f"Wrote {trained.words:,} words of {settings.dimensions} dimensions to {arguments.out}, "
        f"from {trained.texts:,} texts{skipped} (minimum count {trained.min_count}, window "
        f"{trained.window}). Use them with --embeddings."
    )


def _export(arguments: argparse.Namespace, monitor: Monitor) -> str:
    from core.export.folder import output_file
    from core.export.vectors import export_study

    study = options.study_from(arguments)
    if not study.queries:
        raise InputError("Name a study or its query files.")
    out, owner = arguments.out, options.owner_from(arguments, "vectors export", study)
    given = [Path(each) for each in (*getattr(arguments, "queries", []), study.embeddings) if each]
    with output_file(out, owner, arguments.replace, given).staging() as drafts:
        count = export_study(study, phrases(arguments.words), drafts / out.name, monitor)
    return (
        f"Wrote {count:,} words to {out} ({out.stat().st_size / 1e6:.1f} MB). "
        "Use them with --embeddings."
    )
