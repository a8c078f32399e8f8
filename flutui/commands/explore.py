"""`flutui` with no command: the app, or with --batch the same run headless."""

import argparse
import sys
from pathlib import Path

from core.support.errors import InputError
from core.support.progress import Monitor
from flutui import options

EXAMPLE = """\
flutui
flutui downloads/ --positive "flu, fever" --truth ILINet.csv"""


def add_arguments(parser: options.Parser) -> None:
    parser.add_argument("--batch", action="store_true", help="print the result; no app")
    options.add_outputs(parser, "every table as CSV and an HTML report")
    parser.add_argument("--save", type=Path, metavar="STUDY.toml", help="save the study")
    options.add_study(parser)


def run(arguments: argparse.Namespace, monitor: Monitor) -> None:
    study = options.study_from(arguments)
    if arguments.batch:
        from flutui.batch import run_batch

        run_batch(options.engine_from(arguments), study, arguments, monitor)
        return
    if arguments.format != "text" or arguments.out or arguments.save or "scheduler" in arguments:
        raise InputError("--format, --out, --save and --scheduler need --batch.")
    if not has_terminal():
        raise InputError(
            "The app needs a terminal. Use ssh -t, or add --batch to print the result."
        )
    from flutui.app.workbench import run_app

    run_app(study, options.study_path(arguments))


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()
