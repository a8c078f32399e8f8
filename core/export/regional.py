"""Any job's output for a study of several regions. With one, it is that job's own output."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, fields
from operator import attrgetter
from typing import Any

from core.backtest.regional import Outcome, Regional
from core.data.notes import listing
from core.metrics.scores import Metrics, pooled
from core.study.settings import Study
from core.support.text import JSON_FORMAT, Rows


def regional_warnings(
    regional: Regional[Outcome],
    of: Callable[[Outcome], Iterable[str]] = attrgetter("warnings"),
    labels: Mapping[str, str] | None = None,
) -> tuple[str, ...]:
    """Each is said once, with the regions that it is about unless that is all of them.

    `labels` holds their names for a reader.
    """
    places, labels = defaultdict(list), labels or {}
    for name, outcome in regional.found.items():
        for warning in of(outcome):
            places[warning].append(labels.get(name, name))
    for name, problem in regional.problems.items():
        places[f"No estimates. {problem}"].append(labels.get(name, name))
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
    return stacked_tables(tables, "region") if study.regions else dict(tables.popitem()[1])


def stacked_tables(tables: Mapping[str, Mapping[str, Rows]], column: str) -> dict[str, Rows]:
    """The tables of each name stacked, with `column` first to say whose each row is."""
    stacked: dict[str, Rows] = {}
    for name in dict.fromkeys(name for own in tables.values() for name in own):
        parts = {key: own[name] for key, own in tables.items() if name in own}
        header = list(dict.fromkeys(heading for own, _ in parts.values() for heading in own))
        rows: list[Sequence[Any]] = []
        for key, (own, lines) in parts.items():
            # A column that one table lacks is empty in its rows.
            places = [own.index(each) if each in own else None for each in header]
            rows += ([key, *(None if at is None else line[at] for at in places)] for line in lines)
        stacked[name] = [column, *header], rows
    return stacked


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
    # A region with no figures may have only an index, where the others have the truth's unit.
    first = min(documents.values(), key=lambda own: own.get("unit") == "index")
    total = next((name for name, own in documents.items() if own.get("is_total")), None)
    parts = [each for name, each in regional.found.items() if name != total or len(documents) == 1]
    scores = [each for each in map(metrics_of, parts) if each and each.n]
    return {
        "study": {each.name: getattr(study, each.name) for each in fields(study)},
        **{key: first[key] for key in ("subject", "unit") if key in first},
        "total": total,
        "metrics": asdict(pooled(scores)) if scores else None,
        "regions": {name: {"format": JSON_FORMAT} | own for name, own in documents.items()},
        "problems": regional.problems,
        "warnings": regional_warnings(each_own, lambda own: own["warnings"]),
    }
