"""The argument parser: errors that suggest a remedy, and help whose first screen is enough."""

import argparse
import sys
import textwrap
from typing import Any, NoReturn

from core.support.errors import InputError
from core.support.settings import suggestion

_WIDTH, _LABEL_WIDTH = 79, 24
_POSITIONAL, _OPTIONS = "positional arguments", "options"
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


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def add_usage(self, usage: Any, actions: Any, groups: Any, prefix: Any = None) -> None:
        """Only what must be given: the options are listed just below."""
        needed = [action for action in actions if action.required or not action.option_strings]
        super().add_usage(usage, needed, [], prefix)


class _Help(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option: str | None = None) -> None:
        """A terminal would scroll past the first screen. A pager or grep gets every option."""
        shown = parser.first_screen()
        if option == "--help-all" or not sys.stdout.isatty():
            shown += parser.other_options()
        sys.stdout.write(shown)
        parser.exit()


class Parser(argparse.ArgumentParser):
    has_subcommands = False

    def __init__(self, **options: Any) -> None:
        super().__init__(**options, formatter_class=_Formatter, allow_abbrev=False, add_help=False)
        self.by_heading: dict[str, list[argparse.Action]] = {_POSITIONAL: [], _OPTIONS: []}
        """What has been added, in the order of the help."""
        for names, says in ((["-h", "--help"], "the common options"), (["--help-all"], "them all")):
            self.add_argument(
                *names, action=_Help, nargs=0, default=argparse.SUPPRESS, help=f"show {says}"
            )

    def add_argument(self, *names: str, heading: str | None = None, **options: Any) -> Any:
        action = super().add_argument(*names, **options)
        usual = _OPTIONS if action.option_strings else _POSITIONAL
        self.by_heading[heading or usual].append(action)
        return action

    def add_subparsers(self, **options: Any) -> Any:
        self.has_subcommands = True
        return super().add_subparsers(**options)

    def error(self, message: str) -> NoReturn:
        if message.startswith("unrecognized arguments"):
            options = [name for action in self._added() for name in action.option_strings]
            typed = message.partition(": ")[2].partition(" ")[0].partition("=")[0]
            message += "." + suggestion(typed, options)
        raise InputError(f"{message}{'' if message[-1] in '.?' else '.'} See '{self.prog} --help'.")

    def first_screen(self) -> str:
        if not (common := self._common()):
            return self.format_help()
        lines = [self.format_usage().rstrip(), textwrap.fill(self.description or "", _WIDTH)]
        lines += ["", *map(self._entry, common), "", (self.epilog or "").rstrip()]
        return "\n".join([*lines, f"More options: {self.prog} --help-all\n"])

    def other_options(self) -> str:
        common, shown = self._common(), ""
        for heading, actions in self.by_heading.items() if common else ():
            if others := [self._entry(each) for each in actions if each not in common]:
                shown += "\n".join(["", f"{heading}:", *others, ""])
        return shown

    def _added(self) -> list[argparse.Action]:
        return [action for actions in self.by_heading.values() for action in actions]

    def _common(self) -> list[argparse.Action]:
        named = {(*each.option_strings, each.dest)[0]: each for each in self._added()}
        return [named[name] for name in _COMMON.get(self.prog.partition(" ")[2], "").split()]

    def _entry(self, action: argparse.Action) -> str:
        value = "" if action.nargs == 0 else action.metavar or "|".join(action.choices or ())
        label, margin = f"  {', '.join(action.option_strings)} {value}".strip(), " " * _LABEL_WIDTH
        words = (action.help or "").replace("%%", "%")
        text = textwrap.fill(words, _WIDTH, initial_indent=margin, subsequent_indent=margin)
        if len(label) + 4 > _LABEL_WIDTH:
            return f"  {label}\n{text}"
        return f"  {label}{text[len(label) + 2 :]}"
