"""The nowcast models on real data, and `fusion`'s speed beside ARGO scripted on scikit-learn.

Usage: python -m benchmarks.nowcast [--no-speed]
"""

import sys
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, LassoCV
from threadpoolctl import threadpool_limits

from benchmarks.measuring import reference_data, timed
from core import Engine, Study, intervals
from core.backtest import Experiment
from core.metrics import score
from core.regressors.base import Model

WITHOUT_QUERIES = "fusion without queries"
MODELS = "naive", "ar", "argo", WITHOUT_QUERIES, "fusion"
PEAK = 0.9
"""Peak weeks are the highest tenth of a series' official figures."""


class QuerylessExperiment(Experiment):
    @property
    def model(self) -> Model:
        return replace(super().model, uses_queries=False)


def national_study(data: Path) -> Study:
    return Study().changed(
        queries=data / "us-national/correlate-2009.csv",
        truth=data / "us-national/ILINet.csv",
        test_from="2009-03-29",
        test_to="2015-03-14",
    )


def state_study(data: Path, state: str) -> Study:
    return Study().changed(
        queries=data / f"us-states/{state}.csv.gz",
        truth=data / "us-states/ili.csv",
        truth_column=state,
        test_from="2014-09-28",
        test_to="2017-05-20",
    )


def backtest(engine: Engine, study: Study, model: str) -> pd.DataFrame:
    """A row for each scored week, by its last day."""
    experiment = engine.experiment(study.changed(model=model.split()[0]))
    if model == WITHOUT_QUERIES:
        found = QuerylessExperiment(**vars(experiment)).run()
    else:
        found = engine.backtest(experiment)
    rows, dataset = experiment.schedule.scored, experiment.dataset
    truth = dataset.truth[rows]
    columns = {
        "truth": truth,
        "estimate": found.estimate[rows],
        "inside": (found.lower[rows] <= truth) & (truth <= found.upper[rows]),
        "peak": truth >= np.quantile(truth, PEAK),
        "wis": [
            intervals.weighted_interval_score(dataset.truth[[row]], found.quantiles[[row]])
            for row in rows
        ],
    }
    return pd.DataFrame(columns, index=dataset.ends[rows])


def national(engine: Engine, data: Path, model: str) -> dict[str, float]:
    weeks = backtest(engine, national_study(data), model)
    metrics = score(weeks["truth"].to_numpy(), weeks["estimate"].to_numpy())
    return {"weeks": metrics.n, "rmse": metrics.rmse, "mae": metrics.mae} | _intervals(weeks)


def states(engine: Engine, data: Path, model: str) -> dict[str, float]:
    """RMSE over that of the published ARGO, on the same weeks. Intervals are pooled."""
    published = pd.read_csv(data / "us-states/published-estimates.csv", parse_dates=["week_start"])
    published.index = published["week_start"] + pd.Timedelta(days=6)
    frames, ratios = [], []
    for state, theirs in published.groupby("state"):
        weeks = backtest(engine, state_study(data, str(state)), model).join(theirs["argo"]).dropna()
        squares = weeks[["estimate", "argo"]].sub(weeks["truth"], axis=0).pow(2).mean()
        ratios.append(np.sqrt(squares["estimate"] / squares["argo"]))
        frames.append(weeks)
    pooled = pd.concat(frames)
    ratio = {"rmse_ratio": float(np.exp(np.log(ratios).mean())), "worst": float(max(ratios))}
    return {"weeks": len(pooled)} | ratio | _intervals(pooled)


def _intervals(weeks: pd.DataFrame) -> dict[str, float]:
    return {
        "coverage": float(weeks["inside"].mean()),
        "peak_coverage": float(weeks["inside"][weeks["peak"]].mean()),
        "wis": float(weeks["wis"].mean()),
    }


def scripted_argo(queries: np.ndarray, rate: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """ARGO as an analyst would write it, with the paper's one-standard-error rule."""
    scaled = 100 * (queries - queries.min(axis=0)) / np.ptp(queries, axis=0)
    y = logit(rate / 100)
    x = np.column_stack([*(np.roll(y, lag) for lag in range(1, 53)), np.log((scaled + 0.5) / 100)])
    estimates = []
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for row in rows:
            past = slice(row - 104, row)
            z = (x - x[past].mean(axis=0)) / np.maximum(x[past].std(axis=0), 1e-9)
            search = LassoCV(cv=10).fit(z[past], y[past])
            errors, spread = search.mse_path_.mean(axis=1), search.mse_path_.std(axis=1, ddof=1)
            limit = errors.min() + spread[errors.argmin()] / np.sqrt(10)
            model = Lasso(search.alphas_[errors <= limit].max()).fit(z[past], y[past])
            estimates.append(model.predict(z[[row]])[0])
    return 100 * expit(estimates)


def speed(data: Path) -> dict[str, float]:
    """A whole `fusion` run, its baseline without the concept included, on one thread."""
    study = national_study(data).changed(model="fusion")
    ours, result = timed(lambda: Engine().run(study))
    queries, truth, rows = result.dataset.values.astype(float), result.dataset.truth, result.scored
    with threadpool_limits(1):
        theirs, estimates = timed(lambda: scripted_argo(queries, truth, rows))
    return {
        "fusion_seconds": ours,
        "scripted_seconds": theirs,
        "times_faster": theirs / ours,
        "scripted_rmse": score(truth[rows], estimates).rmse,
    }


def measure(with_speed: bool = True) -> dict[str, Any]:
    data, engine = reference_data(), Engine()
    figures = {
        "national": {model: national(engine, data, model) for model in MODELS},
        "states": {model: states(engine, data, model) for model in MODELS},
    }
    return figures | ({"speed": {"national": speed(data)}} if with_speed else {})


def main() -> None:
    for title, table in measure("--no-speed" not in sys.argv[1:]).items():
        print(f"{title}\n{pd.DataFrame(table).T.round(3).to_string()}\n")


if __name__ == "__main__":
    main()
