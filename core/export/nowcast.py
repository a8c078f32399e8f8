"""A nowcast as plain tables and as a JSON document."""

from dataclasses import asdict
from typing import Any

from core.data.dates.written import with_week_starts
from core.export.documents import records, study_document
from core.nowcast import Nowcast
from core.support.text import Rows

_AFTER_TRUTH = "estimate", "lower", "upper", "change", "intensity", "spiking_query"


def nowcast_table(nowcast: Nowcast) -> Rows:
    rows = [
        (each.date, None, *(getattr(each, name) for name in _AFTER_TRUTH))
        for each in nowcast.estimates
    ]
    return with_week_starts((("date", "truth", *_AFTER_TRUTH), rows), nowcast.result.dataset.ends)


def drivers_table(nowcast: Nowcast) -> Rows:
    rows = [
        (each.date, share.query, share.contribution, share.percent)
        for each in nowcast.estimates
        for share in each.drivers
    ]
    header = "date", "query", "contribution", "percent"
    return with_week_starts((header, rows), nowcast.result.dataset.ends)


def nowcast_document(nowcast: Nowcast) -> dict[str, Any]:
    drivers: dict[object, list[dict[str, Any]]] = {each.date: [] for each in nowcast.estimates}
    for driver in records(drivers_table(nowcast)):
        drivers[driver.pop("date")].append(driver)
    return {
        "study": study_document(nowcast.result),
        "last_official": {"date": nowcast.last_date, "truth": nowcast.last_truth},
        "estimates": [
            record
            | {"thresholds": each.thresholds and each.thresholds._asdict()}
            | {"drivers": drivers[record["date"]]}
            for record, each in zip(records(nowcast_table(nowcast)), nowcast.estimates, strict=True)
        ],
        "metrics": asdict(nowcast.result.metrics) if nowcast.estimates else None,
        "stale": bool(nowcast.stale),
        "warnings": nowcast.warnings,
        "notes": nowcast.result.notes,
    }
