"""The command line's parser and options.

Each option is made from a field of a `Settings` class, and is read back into that class here.
"""

import argparse
import shlex
import sys
import textwrap
from collections.abc import Container, Iterable
from dataclasses import fields
from functools import partial
from inspect import get_annotations
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from core.concepts.settings import ConceptSettings
from core.data.settings import DataSettings, ReadSettings
from core.embeddings.settings import EmbeddingSettings
from core.study.settings import Study
from core.study.timing import TimingSettings
from core.support.cluster import ClusterSettings
from core.support.errors import InputError
from core.support.settings import Settings, SettingsT, flag, option_name, suggestion

if TYPE_CHECKING:
    from core.engine import Engine
    from core.support.destination import Destination
    from core.support.owner import Owner

_WIDTH = 79
# What most people need, by command. With the examples, it must fit a screen of 24 lines.
_COMMON = {
    "": "--truth --positive --batch",
    "nowcast": "queries --truth --where --positive --regions --horizon --out --format",
    "suggest": "texts --positive --negative --geo --language --format",
    "inspect": "queries --truth --truth-column --where --sheet --format",
    "sweep": "queries --truth --table --r-grid --z-grid --regions --out --format",
    "compare": "queries --truth --models --outside --outside-column --regions --out --format",
    "impact": "panel --treated --start --end --controls --out --format",
    "count": "posts --out --seeds --keywords --text-column --region-column --period --timezone",
    "regions": "queries --truth --estimates --model --fit-to --out --format",
    "fetch url": "address --out",
    "fetch wikipedia": "titles --around --project --start --contact --out",
    "vectors train": "posts --out --text-column --dimensions --min-count",
    "vectors export": "queries --truth --positive --words --out",
}
# The headings in --help, in order, for the settings that several commands share.
_HEADINGS = {
    DataSettings: "data",
    ConceptSettings: "concept",
    EmbeddingSettings: "word vectors",
    Study: "model and backtest",
    TimingSettings: "what was known when",
    ReadSettings: "reading files (most are needed only when a message asks for them)",
}


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def add_usage(self, usage: Any, actions: Any, groups: Any, prefix: Any = None) -> None:
        """Only what must be given: the options are listed just below."""
        needed = [action for action in actions if action.required or not action.option_strings]
        super().add_usage(usage, needed, [], prefix)


class _Help(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option: str | None = None) -> None:
        """A terminal gets one screen, unless it asks for all. A pager or grep gets every option."""
        sys.stdout.write(parser.help_text(option == "--help-all" or not sys.stdout.isatty()))
        parser.exit()


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options, formatter_class=_Formatter, allow_abbrev=False, add_help=False)
        add = partial(self.add_argument, action=_Help, nargs=0, default=argparse.SUPPRESS)
        add("-h", "--help", help="show the common options")
        add("--help-all", help="show them all")

    def parse(self, words: list[str]) -> argparse.Namespace:
        """Files may stand between options, except where a command has sub-commands of its own."""
        return self.parse_args(words) if self._subparsers else self.parse_intermixed_args(words)

    def group(self, heading: str) -> argparse._ArgumentGroup:
        found = (each for each in self._action_groups if each.title == heading)
        return next(found, None) or self.add_argument_group(heading)

    def error(self, message: str) -> NoReturn:
        if message.startswith("unrecognized arguments"):
            typed = message.partition(": ")[2].partition(" ")[0].partition("=")[0]
            message += "." + suggestion(typed, list(self._option_string_actions))
        raise InputError(f"{message}{'' if message[-1] in '.?' else '.'} See '{self.prog} --help'.")

    def help_text(self, is_whole: bool) -> str:
        """The common options and the examples come first, and then the rest by heading."""
        named = {(*each.option_strings, each.dest)[0]: each for each in self._actions}
        common = [named[name] for name in _COMMON.get(self.prog.partition(" ")[2], "").split()]
        if not common:
            return self.format_help()
        parts = [
            self.format_usage() + textwrap.fill(self.description or "", _WIDTH) + "\n",
            _listing(None, common),
            f"{(self.epilog or '').rstrip()}\nMore options: {self.prog} --help-all\n",
        ]
        for group in self._action_groups if is_whole else ():
            others = [each for each in group._group_actions if each not in common]
            parts.append(_listing(group.title, others))
        return "\n".join(filter(None, parts))


def _listing(heading: str | None, actions: list[argparse.Action]) -> str:
    formatter = _Formatter("", width=_WIDTH)
    formatter.start_section(heading)
    formatter.add_arguments(actions)
    formatter.end_section()
    return formatter.format_help()


def add_settings(parser: Parser, kind: type[Settings], only: Container[str] | None = None) -> None:
    if issubclass(kind, EmbeddingSettings):
        parser.set_defaults(uses_model=True)
    groups = {
        name: parser.group(heading)
        for base, heading in _HEADINGS.items()
        if issubclass(kind, base)
        for name in get_annotations(base)
    }
    for declared in (each for each in fields(kind) if only is None or each.name in only):
        about, name = declared.metadata, option_name(declared.name)
        add = groups.get(declared.name, parser).add_argument
        shared = {"help": about["help"].replace("%", "%%"), "default": argparse.SUPPRESS}
        if about["positional"]:
            add(declared.name, nargs="*", metavar=about["metavar"], **shared)
        elif about["parse"] is flag:
            add(name, action="store_true", **shared)
        else:
            action = "append" if about["repeats"] else "store"
            add(name, action=action, metavar=about["metavar"], **shared)


def add_study(parser: Parser) -> None:
    """The options of every command that runs a study. The scheduler is never stored in one."""
    add_settings(parser, Study)
    add_settings(parser, ClusterSettings)


def add_format(parser: Parser, *extra: str) -> None:
    forms = ["text", "json", "csv", *extra]
    add = partial(parser.add_argument, type=str.lower, choices=forms, metavar="|".join(forms))
    add("--format", default="text", help="what goes to stdout (text)")


def add_outputs(parser: Parser, contents: str, *extra_formats: str) -> None:
    """Add --format, and --out for a folder that gets these `contents`."""
    add_format(parser, *extra_formats)
    parser.add_argument("--out", type=Path, metavar="DIR", help=f"also write {contents} there")
    add_replace(parser)


def add_replace(parser: Parser) -> None:
    says = "write over files that flutui did not write for this study"
    parser.add_argument("--replace", action="store_true", help=says)


def out_folder(
    arguments: argparse.Namespace,
    owner: "Owner",
    tables: Iterable[str],
    other_inputs: Iterable[Path | None] = (),
) -> "Destination | None":
    """The folder of --out, if there is one, checked before the work for these tables."""
    from core.export.folder import output_folder

    if not arguments.out:
        return None
    names = [f"{name}.csv" for name in tables]
    return output_folder(arguments.out, owner, names, arguments.replace, other_inputs)


def owner_from(arguments: argparse.Namespace, job: str, study: DataSettings) -> "Owner":
    from core.study.owner import study_owner

    return study_owner(job, study, study_path(arguments))


def typed_settings(arguments: argparse.Namespace, kind: type[Settings]) -> dict[str, Any]:
    """The settings that were given on the command line."""
    given = vars(arguments)
    return {each.name: given[each.name] for each in fields(kind) if each.name in given}


def settings_from(arguments: argparse.Namespace, kind: type[SettingsT]) -> SettingsT:
    return kind(**typed_settings(arguments, kind))


def study_path(arguments: argparse.Namespace) -> Path | None:
    """The study file, when one stands in place of the query files or of a panel."""
    files = getattr(arguments, "queries", getattr(arguments, "panel", []))
    studies = [Path(file) for file in files if file.lower().endswith(".toml")]
    if studies and len(files) > 1:
        raise InputError("Give one study file, or data files, but not both.")
    return studies[0] if studies else None


def study_from(arguments: argparse.Namespace) -> Study:
    """Flags beat the study file, which beats the defaults. With no file at all: a sample."""
    from core.study.file import open_study, sample_study

    typed = typed_settings(arguments, Study)
    if file := study_path(arguments):
        base = open_study(file)
        del typed["queries"]
    else:
        has_files = "queries" in typed or "truth" in typed
        base = Study() if has_files else sample_study(regional="regions" in typed)
    if "concept" in typed:
        base = base.changed(positive=None, negative=None)
    study = base.changed(**typed)
    # A command with no --embeddings needs no model.
    return _with_consent(study) if getattr(arguments, "uses_model", False) else study


def _with_consent(study: Study) -> Study:
    """Ask before a study file starts a download. Without a yes, the engine will refuse it."""
    if not (study.embeddings and sys.stdin.isatty() and sys.stderr.isatty()):
        return study
    from core.embeddings.source import needs_consent

    if needs_consent(study.embeddings):
        question = f"The study needs the model {study.embeddings}. Download it? [y/N] "
        print(question, end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() in ("y", "yes"):
            return study.changed(embeddings=str(study.embeddings))
    return study


def job_settings_from(arguments: argparse.Namespace, kind: type[SettingsT]) -> SettingsT:
    """The settings of a sweep, a comparison or an impact. Flags beat the study file's."""
    from core.study.file import open_study_and_jobs

    typed, file = typed_settings(arguments, kind), study_path(arguments)
    if file is None:
        return kind(**typed)
    typed.pop("panel", None)
    saved = vars(open_study_and_jobs(file)[1]).values()
    return next(each for each in saved if isinstance(each, kind)).changed(**typed)


def engine_from(arguments: argparse.Namespace) -> "Engine":
    from core.engine import Engine

    return Engine(settings_from(arguments, ClusterSettings).scheduler)


def batch_command(study: Study) -> str:
    """The shell command that runs this study headless."""
    words = ["flutui", "--batch"]
    chosen = study.absolute().chosen()
    for declared in fields(study):
        if declared.name not in chosen:
            continue
        value, name = chosen[declared.name], option_name(declared.name)
        if declared.metadata["positional"]:
            words[2:2] = map(str, value)
        elif value is True:
            words.append(name)
        elif isinstance(value, tuple) and not declared.metadata["repeats"]:
            words.append(f"{name}={', '.join(value)}")
        else:
            for each in value if isinstance(value, tuple) else [value]:
                words.append(f"{name}={each}")
    return shlex.join(words)
