"""The nowcast models on real data.

Usage: python -m benchmarks.nowcast
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measuring import reference_data
from core import Engine, Study
from core.metrics import intervals
from core.metrics.scores import score
from core.selectors.hybrid import Topic

WITHOUT_QUERIES = "fusion without queries"
MODELS = "naive", "ar", "argo", WITHOUT_QUERIES, "fusion"
PEAK = 0.9
"""Peak weeks are the highest tenth of a series' official figures."""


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


def backtest(engine: Engine, study: Study, model: str, alone: bool = False) -> pd.DataFrame:
    """A row for each scored week, by its last day. `alone` keeps other regions out of it."""
    experiment = engine.experiment(study.changed(model=model.split()[0]))
    if model == WITHOUT_QUERIES:
        nothing = np.zeros(len(experiment.dataset.names), dtype=bool)
        experiment = experiment.on(Topic(nothing, nothing))
    found = engine.backtest(replace(experiment, request=None) if alone else experiment)
    rows, dataset = experiment.schedule.scored, experiment.dataset
    truth = dataset.truth[rows]
    columns = {
        "truth": truth,
        "estimate": found.estimate[rows],
        "inside": (found.lower[rows] <= truth) & (truth <= found.upper[rows]),
        "p_rise": found.p_rise[rows],
        "rose": truth > dataset.truth[rows - 1],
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


def regions(engine: Engine, data: Path, model: str) -> dict[str, float]:
    """The ten HHS regions from national Trends queries. No default was chosen on these."""
    study = Study().changed(
        queries=data / "us-national/trends.csv",
        truth=data.parent / "formats/truth/ILINet_hhs.csv.gz",
        test_from="2012-08-01",
        test_to="2015-07-31",
    )
    studies = (study.changed(where=f"REGION=Region {number}") for number in range(1, 11))
    frames = [backtest(engine, each, model) for each in studies]
    errors = [score(each["truth"].to_numpy(), each["estimate"].to_numpy()).rmse for each in frames]
    return {"rmse": float(np.exp(np.log(errors).mean()))} | _intervals(pd.concat(frames))


def _intervals(weeks: pd.DataFrame) -> dict[str, float]:
    return {
        "coverage": float(weeks["inside"].mean()),
        "peak_coverage": float(weeks["inside"][weeks["peak"]].mean()),
        "wis": float(weeks["wis"].mean()),
    }


def measure() -> dict[str, Any]:
    data, engine = reference_data(), Engine()
    return {
        "national": {model: national(engine, data, model) for model in MODELS},
        "regions": {model: regions(engine, data, model) for model in MODELS},
        "states": {model: states(engine, data, model) for model in MODELS},
    }


def main() -> None:
    for title, table in measure().items():
        print(f"{title}\n{pd.DataFrame(table).T.round(3).to_string()}\n")


if __name__ == "__main__":
    main()
