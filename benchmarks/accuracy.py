"""The error of every query-only model on the real data sets, and on simulated page views.

Usage: python -m benchmarks.accuracy [MODEL...]
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measuring import reference_data
from benchmarks.page_views import PAGES, page_views, winters_only
from core import Engine, Study
from core.metrics.scores import score
from core.regressors import MODELS, model_named
from core.regressors.baselines import seasonal_average

SEASONAL = "seasonal average"
SIMULATIONS = 4


def studies(data: Path, scratch: Path) -> dict[str, list[Study]]:
    national = {"truth": data / "us-national/ILINet.csv", "test_from": "2010-08-01"}
    states = {"truth": data / "us-states/ili.csv", "test_from": "2012-08-01"}
    views = {"min_z": "off", "test_from": "2012-08-01"}
    settings: dict[str, list[dict[str, Any]]] = {
        "Correlate": [national | {"queries": data / "us-national/correlate-2009.csv"}],
        "Trends": [national | {"queries": data / "us-national/trends.csv"}],
        "States": [
            states | {"queries": path, "truth_column": path.name[:2]}
            for path in sorted(data.glob("us-states/??.csv.gz"))
        ],
        "Page views": [views | _simulated(data, scratch, seed) for seed in range(SIMULATIONS)],
    }
    base = Study().changed(season_start="08-01")
    return {name: [base.changed(**each) for each in group] for name, group in settings.items()}


def _simulated(data: Path, scratch: Path, seed: int) -> dict[str, Path]:
    """Simulated views of England's real rate, which is reported in winter only."""
    table = pd.read_csv(data / "england/England_ILIrates.csv")
    dates = pd.to_datetime(table["ISOWeekEndDate"], dayfirst=True).rename("week ending")
    england = table.set_index(dates)["RatePer100000"]["2007-12":"2019-06"]
    ends, rate = england.index.to_numpy("datetime64[D]"), england.to_numpy()
    files = {"queries": scratch / f"views-{seed}.csv", "truth": scratch / f"rate-{seed}.csv"}
    names = [f"page {number}" for number in range(PAGES)]
    pd.DataFrame(page_views(ends, rate, seed), england.index, names).to_csv(files["queries"])
    pd.Series(winters_only(ends, rate), england.index, name="rate").to_csv(files["truth"])
    return files


def errors(engine: Engine, study: Study, models: Sequence[str]) -> dict[str, float]:
    """Each model's MAE with its defaults, and the seasonal average's on the same periods."""
    truth = engine.dataset(study).truth
    estimates = {
        name: engine.backtest(engine.experiment(study.changed(model=name))).estimate
        for name in models
    }
    tested = np.isfinite(estimates[models[0]])
    estimates[SEASONAL] = np.where(tested, seasonal_average(truth, 365.25 / 7), np.nan)
    return {name: score(truth, estimate).mae for name, estimate in estimates.items()}


def measure(models: Sequence[str]) -> dict[str, dict[str, float]]:
    """By data set and model: the MAE, as a geometric mean where the set has several series."""
    engine, table = Engine(), {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, group in studies(reference_data(), Path(scratch)).items():
            each = pd.DataFrame([errors(engine, study, models) for study in group])
            table[name] = np.exp(np.log(each).mean()).to_dict()
    return table


def main() -> None:
    models = sys.argv[1:] or [name for name in MODELS if not model_named(name).uses_truth]
    table = measure(models)
    print("| Model |", " | ".join(table), "|")
    print("|---" * (len(table) + 1) + "|")
    for model in [*models, SEASONAL]:
        label = model if model == SEASONAL else f"`{model}`"
        print(f"| {label} |", " | ".join(f"{each[model]:.3f}" for each in table.values()), "|")


if __name__ == "__main__":
    main()
