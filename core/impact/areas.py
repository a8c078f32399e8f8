"""Finding the areas that a user named in a panel."""

import re
from collections.abc import Sequence

from core.data.series.places import Places
from core.support.errors import InputError
from core.support.settings import suggestion

_LISTED = 6


def find_areas(typed: Sequence[str], names: Sequence[str], option: str) -> list[int]:
    """The columns named in lists separated by commas, where a name may hold a comma too."""
    columns = {_folded(name): column for column, name in enumerate(names)}
    exact = {name: column for column, name in enumerate(names)}
    found = []
    for entry in typed:
        parts = [part.strip() for part in re.split("[,;]", entry) if part.strip()]
        while parts:
            # The longest match first, so that 'Portland, OR' is not 'Portland' and 'OR'.
            runs = (", ".join(parts[:count]) for count in range(len(parts), 0, -1))
            name = next((run for run in runs if _folded(run) in columns), None)
            if name is not None:
                found.append(exact.get(name, columns[_folded(name)]))
                del parts[: name.count(",") + 1]
            elif place := Places(names).find(parts[0]):
                found.append(exact[place])
                del parts[0]
            else:
                raise InputError(
                    f"{option}: the panel has no {parts[0]!r}.{_hint(parts[0], names)}"
                )
    return list(dict.fromkeys(found))


def listed(names: Sequence[str]) -> str:
    """The first few names, and how many more there are."""
    separator = "; " if any("," in name for name in names) else ", "
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return separator.join(names[:_LISTED]) + more


def _folded(name: str) -> str:
    return re.sub(r"\s*[,;]\s*", ",", " ".join(name.casefold().split()))


def _hint(word: str, names: Sequence[str]) -> str:
    if containing := [name for name in names if _folded(word) in _folded(name)]:
        return f" Did you mean {listed([repr(name) for name in containing])}?"
    return suggestion(word, names) or f" Its areas are {listed(names)}."
