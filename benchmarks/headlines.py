"""The README's table of accuracy, from public data that this downloads.

Usage: python -m benchmarks.headlines
With FLUTUI_REFERENCE_DIR set, it reads that folder and downloads no data.
"""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import public_data
from benchmarks.accuracy import data_sets
from benchmarks.measuring import reference_data
from benchmarks.nowcast import WITHOUT_QUERIES, backtest, national_study
from benchmarks.replays import scores, states_trial
from core import Engine, Study
from core.support.errors import FlutuiError

Row = tuple[str, float, dict[str, float]]
"""What was measured, flutui's error, and its rivals' by name."""


def nowcasts(title: str, study: Study) -> Row:
    engine = Engine()

    def rmse(model: str) -> float:
        weeks = backtest(engine, study, model)
        return float(np.sqrt(np.mean((weeks["estimate"] - weeks["truth"]) ** 2)))

    return title, rmse("fusion"), {"ARGO": rmse("argo"), "no queries": rmse(WITHOUT_QUERIES)}


def states(data: Path) -> Row:
    """Against the stronger of the authors' two models, which also reads health records."""
    trial = states_trial(data, "argonet")
    ours, without = (
        scores(trial.weeks(together=True, model=model))["rmse ratio"]
        for model in ("fusion", WITHOUT_QUERIES)
    )
    rivals = {"ARGONet, as published": 1.0, "no queries": without}
    return "This week's flu in 19 US states, 2014-17, relative RMSE", ours, rivals


def queries_alone(title: str, study: Study) -> Row:
    engine = Engine()
    ours, papers = (engine.review(s) for s in (study, replace(study, model="paper-elastic-net")))
    seasonal = ours.baselines["seasonal"].metrics.mae
    rivals = {"The paper's elastic net": papers.metrics.mae, "seasonal average": seasonal}
    return title, ours.metrics.mae, rivals


def measure(data: Path) -> Iterator[Row]:
    recent = Study().changed(**next(data_sets(data, scratch=data)["Searches 2022-25"]))
    yield nowcasts("This week's US flu, 2022-25, RMSE", recent)
    yield nowcasts("This week's US flu, 2009-15, RMSE", national_study(data))
    yield states(data)
    yield queries_alone("US flu from queries alone, 2022-25, MAE", recent)


def line(row: Row) -> str:
    title, ours, rivals = row
    beside = "; ".join(f"{name} {error:.3f}" for name, error in rivals.items())
    return f"| {title} | **{ours:.3f}** | {beside} |"


def main() -> None:
    with TemporaryDirectory() as scratch:
        if os.environ.get("FLUTUI_REFERENCE_DIR"):
            data = reference_data()
        else:
            print(f"Downloading from {public_data.GITHUB}", file=sys.stderr)
            public_data.download(data := Path(scratch))
        print("| Error, lower is better | flutui | Beside |\n|---|---|---|")
        for row in measure(data):
            print(line(row), flush=True)


if __name__ == "__main__":
    try:
        main()
    except FlutuiError as error:
        sys.exit(str(error))
