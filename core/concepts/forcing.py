"""Finding the queries that a user forces in or out by name."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from core.support.settings import suggestion


def named(names: Sequence[str], wanted: Sequence[str], option: str) -> tuple[np.ndarray, list[str]]:
    """Which queries are among `wanted`, as typed or else in any case, and a warning per stray."""
    chosen, warnings = np.zeros(len(names), bool), []
    exact = set(wanted)
    if exact:
        chosen[[i for i, name in enumerate(names) if name in exact]] = True
    if loose := exact - set(compress(names, chosen)):
        plain = np.array([_plain(name) for name in names], object)
        for query in sorted(loose):
            chosen |= (same := plain == _plain(query))
            if not same.any():
                near = (name for name in names if name[:2].lower() == query[:2].lower())
                warnings.append(f"{option} {query!r} matches no query.{suggestion(query, near)}")
    return chosen, warnings


def _plain(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())
