"""Changing the settings in a TOML file while keeping its comments, order and spelling."""

import re
from collections.abc import Callable
from typing import Any

import tomli_w
import tomlkit
from tomlkit.container import Container
from tomlkit.items import Table

# A string, so that a '#' inside one is passed over, or else a comment.
_STRING_OR_COMMENT = re.compile(
    r'''"""(?s:\\.|.)*?"""|\'\'\'(?s:.)*?\'\'\'|"(?:\\.|[^"\\])*"|'[^']*'|(#[^\r\n]*)'''
)


def rewritten(
    text: str, old: dict[str, Any], new: dict[str, Any], setting_of: Callable[[str], str]
) -> str:
    """`text`, which holds the values `old`, changed only where `new` differs from them.

    The comments inside a changed list, and beside a dropped setting, get lines of their own.
    """

    def lines_of(table: Container, old: dict[str, Any], new: dict[str, Any]) -> str:
        pending = {name: value for name, value in new.items() if value != old.get(name)}
        lines, tables, end = [], [], 0
        for key, item in table.body:
            if key is None:
                lines.append(item.as_string())
                continue
            name, trivia = setting_of(key.key), item.trivia
            beside = trivia.comment_ws + trivia.comment
            if isinstance(item, Table) and not key.is_dotted():
                pending.pop(name, None)
                body = lines_of(item.value, old.get(name, {}), new.get(name, {}))
                tables.append(f"[{key.as_string()}]{beside}\n{body}")
                continue
            if old.get(name) == new.get(name):
                lines.append(tomlkit.document().add(key, item).as_string())
            else:
                comments = _STRING_OR_COMMENT.findall(item.as_string())
                lines += [f"{each}\n" for each in comments if each]
                if name in new and not isinstance(new[name], dict):
                    lines.append(
                        f"{tomli_w.dumps({key.key: pending.pop(name)}).rstrip()}{beside}\n"
                    )
                elif trivia.comment:
                    lines.append(f"{trivia.comment}\n")
            end = len(lines)
        nested = {name: value for name, value in pending.items() if isinstance(value, dict)}
        added = tomli_w.dumps({name: pending[name] for name in pending if name not in nested})
        lines.insert(end or len(lines), added)
        tables.append(f"\n{tomli_w.dumps(nested)}" if nested else "")
        return "".join([*lines, *tables])

    return lines_of(tomlkit.parse(text.removesuffix("\n") + "\n"), old, new)
