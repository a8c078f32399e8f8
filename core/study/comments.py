"""Changing the settings in a TOML file while keeping its comments, order and spelling."""

import re
from collections.abc import Callable
from typing import Any

import tomli_w
import tomlkit

# A string, so that a '#' inside one is passed over, or else a comment.
_STRING_OR_COMMENT = re.compile(
    r'''"""(?s:\\.|.)*?"""|\'\'\'(?s:.)*?\'\'\'|"(?:\\.|[^"\\])*"|'[^']*'|(#[^\r\n]*)'''
)


def rewritten(
    text: str, values: dict[str, Any], unchanged: set[str], setting_of: Callable[[str], str]
) -> str:
    """`text` with `values` in place of its settings, apart from the `unchanged` ones.

    The comments inside a changed list, and beside a dropped setting, get lines of their own.
    """
    lines, pending = [], dict(values)
    for key, item in tomlkit.parse(text).body:
        if key is None:
            lines.append(item.as_string())
            continue
        name, trivia = setting_of(key.key), item.trivia
        value, beside = pending.pop(name, None), trivia.comment_ws + trivia.comment
        if name in unchanged:
            lines.append(tomlkit.document().add(key, item).as_string())
            continue
        lines += [f"{each}\n" for each in _STRING_OR_COMMENT.findall(item.as_string()) if each]
        if value is not None:
            lines.append(f"{tomli_w.dumps({key.key: value}).rstrip()}{beside}\n")
        elif trivia.comment:
            lines.append(f"{trivia.comment}\n")
    kept = "".join(lines)
    added = tomli_w.dumps({name: pending[name] for name in pending if name not in unchanged})
    return kept + "\n" * bool(added and kept and not kept.endswith("\n")) + added
