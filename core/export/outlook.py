"""The outlook's backtest as plain tables and as a JSON document."""

from dataclasses import asdict
from typing import Any

import numpy as np

from core.backtest.assessment import BASELINE_LABELS
from core.data.dates.written import with_week_starts
from core.data.notes import counted
from core.metrics.scores import Metrics
from core.review import Review
from core.support.text import Rows, figure

_BASELINES = {name: BASELINE_LABELS[name] for name in ("naive", "seasonal")}


def review_tables(review: Review, by_region: bool) -> dict[str, Rows]:
    return {"outlook": _forecasts(review, by_region), "outlook_metrics": metrics_table(review)}


def metrics_table(review: Review) -> Rows:
    rows = []
    for horizon in (*review.horizons, None):
        ours, others = review.metrics(horizon=horizon), _baselines(review, horizon)
        scores = ours.n, ours.mae, ours.coverage, ours.wis, *(each.wis for each in others.values())
        rows.append((str(horizon or "all"), *scores))
    return ("horizon", "n", "mae", "coverage", "wis", *(f"{name}_wis" for name in others)), rows


def _baselines(review: Review, horizon: int | None) -> dict[str, Metrics]:
    without = {f"without_{name}": e.metrics(horizon=horizon) for name, e in review.without.items()}
    return {name: review.metrics(name, horizon) for name in _BASELINES} | without


def review_verdict(review: Review) -> str:
    ours = review.metrics()
    best, name = min((review.metrics(name).wis, label) for name, label in _BASELINES.items())
    share = f"{ours.wis / best:.2f} times" if best else "no less than"
    verdict = (
        f"The outlook's weighted interval score was {share} that of the {name}, the better "
        f"baseline. Its 90% interval held {ours.coverage:.0%} of the time."
    )
    if peak := review.peak_score:
        verdict += (
            f" In {counted(len(review.peaks), 'forecast')} of a peak, the 90% range held its size "
            f"{peak.size_coverage:.0%} of the time, with a score of {figure(peak.size_wis)}. "
            f"Its date, give or take one period, had a mean chance of {peak.near_peak_week:.0%}."
        )
    return verdict


def review_document(review: Review) -> dict[str, Any]:
    def scores(horizon: int | None) -> dict[str, Any]:
        return {
            "metrics": asdict(review.metrics(horizon=horizon)),
            "baselines": {name: asdict(each) for name, each in _baselines(review, horizon).items()},
        }

    peak = review.peak_score
    return scores(None) | {
        "season": peak and {"n": len(review.peaks), **peak._asdict()},
        "horizons": [{"horizon": each} | scores(each) for each in review.horizons],
        "verdict": review_verdict(review),
        "warnings": review.warnings,
    }


def _forecasts(review: Review, by_region: bool) -> Rows:
    own = review.of()
    names = "region", "date", "horizon", "estimate", "lower", "upper"
    columns = {name: getattr(own.table, name) for name in names}
    columns |= {"truth": own.truth} | {name: review.of(name).table.estimate for name in _BASELINES}
    header = (*names[:3], "truth", *names[3:], *_BASELINES)[not by_region :]
    rows = list(zip(*(columns[name].tolist() for name in header), strict=True))
    return with_week_starts((header, rows), np.unique(own.table.date))
