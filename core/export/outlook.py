"""The outlook's backtest as plain tables and as a JSON document."""

from dataclasses import asdict
from typing import Any

import numpy as np

from core.backtest.assessment import BASELINE_LABELS
from core.data.dates.written import with_week_starts
from core.metrics.intervals import LOWER, MEDIAN, UPPER
from core.outlook.review import Review
from core.support.text import Rows

_BASELINES = {name: BASELINE_LABELS[name] for name in ("naive", "seasonal")}


def review_tables(review: Review, by_region: bool) -> dict[str, Rows]:
    return {"outlook": _forecasts(review, by_region), "outlook_metrics": metrics_table(review)}


def metrics_table(review: Review) -> Rows:
    rows = []
    for horizon in (*review.horizons, None):
        ours = review.metrics("outlook", horizon)
        rivals = [review.metrics(name, horizon).wis for name in _BASELINES]
        rows.append((str(horizon or "all"), ours.n, ours.mae, ours.coverage, ours.wis, *rivals))
    return ("horizon", "n", "mae", "coverage", "wis", *(f"{n}_wis" for n in _BASELINES)), rows


def review_verdict(review: Review) -> str:
    ours = review.metrics()
    best, name = min((review.metrics(name).wis, label) for name, label in _BASELINES.items())
    share = f"{ours.wis / best:.2f} times" if best else "no less than"
    return (
        f"The outlook's weighted interval score was {share} that of the {name}, the better "
        f"baseline. Its 90% interval held {ours.coverage:.0%} of the time."
    )


def review_document(review: Review) -> dict[str, Any]:
    def scores(horizon: int | None) -> dict[str, Any]:
        return {
            "metrics": asdict(review.metrics("outlook", horizon)),
            "baselines": {name: asdict(review.metrics(name, horizon)) for name in _BASELINES},
        }

    return scores(None) | {
        "horizons": [{"horizon": each} | scores(each) for each in review.horizons],
        "verdict": review_verdict(review),
        "warnings": review.warnings,
    }


def _forecasts(review: Review, by_region: bool) -> Rows:
    header = "region", "date", "horizon", "truth", "estimate", "lower", "upper", *_BASELINES
    rows = [
        (
            *(each.region, each.end.item(), each.horizon, each.truth),
            *each.quantiles["outlook"][[MEDIAN, LOWER, UPPER]].tolist(),
            *(float(each.quantiles[name][MEDIAN]) for name in _BASELINES),
        )[not by_region :]
        for each in review.forecasts
    ]
    ends = np.unique([each.end for each in review.forecasts])
    return with_week_starts((header[not by_region :], rows), ends)
