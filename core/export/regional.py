"""Any job's output for a study of several regions. With one, it is that job's own output."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

from core.backtest.regional import Outcome, Regional
from core.data.notes import listing
from core.metrics.scores import Metrics, pooled
from core.study.settings import Study
from core.support.text import JSON_FORMAT, Rows


def regional_warnings(
    regional: Regional[Outcome], of: Callable[[Outcome], Iterable[str]]
) -> tuple[str, ...]:
    """Each is said once, with the regions that it is about unless that is all of them."""
    places = defaultdict(list)
    for name, outcome in regional.found.items():
        for warning in of(outcome):
            places[warning].append(name)
    for name, problem in regional.problems.items():
        places[f"No estimates. {problem}"].append(name)
    count = len(regional.found) + len(regional.problems)
    worded = (
        warning if len(names) == count else f"{listing(names, 4)}: {warning}"
        for warning, names in places.items()
    )
    return *regional.warnings, *worded


def regional_tables(
    study: Study, regional: Regional[Outcome], of: Callable[[Outcome], Mapping[str, Rows]]
) -> dict[str, Rows]:
    """Each region's tables stacked, with a `region` column first."""
    tables = {name: of(outcome) for name, outcome in regional.found.items()}
    first = next(iter(tables.values()))
    if not study.regions:
        return dict(first)
    return {key: stacked({name: own[key] for name, own in tables.items()}) for key in first}


def stacked(tables: Mapping[str, Rows]) -> Rows:
    """A column that a region lacks is empty in its rows."""
    header = list(dict.fromkeys(name for own, _ in tables.values() for name in own))
    rows: list[Sequence[Any]] = []
    for region, (own, lines) in tables.items():
        places = [own.index(name) if name in own else None for name in header]
        rows += ([region, *(None if at is None else line[at] for at in places)] for line in lines)
    return ["region", *header], rows


def regional_document(
    study: Study,
    regional: Regional[Outcome],
    of: Callable[[Outcome], dict[str, Any]],
    metrics_of: Callable[[Outcome], Metrics | None],
) -> dict[str, Any]:
    documents = {name: of(outcome) for name, outcome in regional.found.items()}
    if not study.regions:
        return next(iter(documents.values()))
    each_own = Regional(documents, regional.problems, regional.warnings)
    return {
        "study": {each.name: getattr(study, each.name) for each in fields(study)},
        "metrics": asdict(pooled(filter(None, map(metrics_of, regional.found.values())))),
        "regions": {name: {"format": JSON_FORMAT} | own for name, own in documents.items()},
        "problems": regional.problems,
        "warnings": regional_warnings(each_own, lambda own: own["warnings"]),
    }
