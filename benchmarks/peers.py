"""FluSight rounds by flutui and by Nixtla's libraries: each round is a whole process.

Usage: uv run --with mlforecast --with lightgbm --with statsforecast python -m benchmarks.peers

The peers are not in the lock file, since they would hold flutui's own libraries back. They get
the figures as reported on the day, on the fourth-root scale that the hub's best teams use.
"""

import io
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.measuring import Process, reference_data, run_module
from core.metrics.intervals import LEVELS, LOWER, UPPER, weighted_interval_score

ADMISSIONS, ILI = "flusight/admissions.parquet", "panels/state-ili.csv.gz"
HORIZON, EVERY_NTH_ROUND = 4, 6
DATE = "target_end_date"
QUANTILES = [f"q{level:g}" for level in LEVELS]


def mlforecast(series: pd.DataFrame, data: Path) -> pd.DataFrame:
    """A LightGBM for each quantile and horizon, over all locations and the states' earlier ILI."""
    from lightgbm import LGBMRegressor
    from mlforecast import MLForecast

    class ChangeRegressor(LGBMRegressor):
        """Trees cannot pass the highest level that they have seen, so these learn the change."""

        def fit(self, lags: pd.DataFrame, target: np.ndarray) -> "ChangeRegressor":
            return super().fit(self.inputs(lags), target - lags["lag1"])

        def predict(self, lags: pd.DataFrame) -> np.ndarray:
            return super().predict(self.inputs(lags)) + lags["lag1"].to_numpy()

        def inputs(self, lags: pd.DataFrame) -> pd.DataFrame:
            return lags.assign(**{name: lags["lag1"] - lags[name] for name in lags.columns[1:5]})

    ili = pd.read_csv(data / ILI, parse_dates=["week_start"])
    ili = ili.pivot(index="week_start", columns="region", values="unweighted_ili").shift(6, "D")
    ili = _scaled((ili - ili.rolling(52, 1).quantile(0.1)).add_prefix("ILI "))[0]
    models = {
        name: ChangeRegressor(objective="quantile", alpha=level, verbose=-1)
        for name, level in zip(QUANTILES, LEVELS, strict=True)
    }
    model = MLForecast(models, "W-SAT", lags=[1, 2, 3, 4, 5], date_features=["week"])
    model.fit(pd.concat([series, ili[ili["ds"] <= series["ds"].max()]]), max_horizon=HORIZON)
    return model.predict(HORIZON, ids=list(series["unique_id"].unique()))


def statsforecast(series: pd.DataFrame, data: Path) -> pd.DataFrame:
    """AutoETS for each location, with its own intervals."""
    from statsforecast import StatsForecast
    from statsforecast.models import AutoETS

    widths = np.abs(200 * LEVELS - 100).round().astype(int).tolist()
    model = StatsForecast([AutoETS(alias="ets")], "W-SAT")
    found = model.forecast(HORIZON, series, level=sorted(set(widths) - {0}))
    sides = np.where(LEVELS < 0.5, "lo", "hi")
    names = [f"ets-{s}-{w}" if w else "ets" for s, w in zip(sides, widths, strict=True)]
    return found.rename(columns=dict(zip(names, QUANTILES, strict=True)))


PEERS = {peer.__name__: peer for peer in (mlforecast, statsforecast)}


def _scaled(wide: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """Nixtla's long table, with no gaps, and each series' unit."""
    wide = wide.asfreq("W-SAT").interpolate(limit_area="inside").clip(lower=0)
    units = wide.quantile(0.95)
    roots = ((wide / units) ** 0.25).rename_axis(index="ds", columns="unique_id")
    return roots.stack().dropna().rename("y").reset_index().astype({"ds": "M8[ns]"}), units


def print_round(peer: str, day: str) -> None:
    data = reference_data()
    reports = pd.read_parquet(data / ADMISSIONS).astype({"date": "M8[s]", "as_of": "M8[s]"})
    report = reports[reports["as_of"] == reports["as_of"][reports["as_of"] <= day].max()]
    series, units = _scaled(report.pivot(index="date", columns="location", values="value"))
    found = PEERS[peer](series, data)
    roots = np.sort(found[QUANTILES].to_numpy(), axis=1).clip(0)
    found[QUANTILES] = roots**4 * units[found["unique_id"]].to_numpy()[:, None]
    found = found.rename(columns={"unique_id": "location", "ds": DATE})
    table = found.melt(["location", DATE], QUANTILES, "output_type_id")
    print(table.to_csv(index=False))


def run_round(name: str, day: str, data: Path) -> Process:
    """It prints rows of a hub's file. flutui starts with an empty cache."""
    if name in PEERS:
        return run_module(["benchmarks.peers", name, day])
    files = ["--truth", data / ADMISSIONS, "--learn-from", data / ILI]
    options = ["--regions=all", f"--horizon={HORIZON}", f"--as-of={day}", "--format=hubverse"]
    options.append("--target=wk inc flu hosp")
    with TemporaryDirectory() as cache:
        return run_module(["flutui", "nowcast", *files, *options], {"FLUTUI_CACHE_DIR": cache})


def scores(run: Process, truth: pd.Series) -> dict[str, float]:
    """`truth` has the final figure for each date and location that the hub scored."""
    rows = pd.read_csv(io.StringIO(run.stdout), dtype={"location": str}, parse_dates=[DATE])
    found = rows.groupby([DATE, "location"])["value"].apply(sorted)
    quantiles, figures = np.array(found[truth.index].tolist()), truth.to_numpy()
    return {
        "seconds": run.seconds,
        "CPU seconds": run.cpu_seconds,
        "WIS": weighted_interval_score(figures, quantiles),
        "held": np.mean((quantiles[:, LOWER] <= figures) & (figures <= quantiles[:, UPPER])),
    }


def main() -> None:
    from benchmarks.outlook import final_figures, flu_tasks  # A peer's time must not include it.

    data, found = reference_data(), {}
    final, tasks = final_figures(data / ADMISSIONS).stack(), flu_tasks(data)
    tasks[DATE] = pd.to_datetime(tasks["round"]) + pd.to_timedelta(tasks["horizon"], "W")
    tasks = tasks.set_index([DATE, "location"]).assign(truth=final)
    rounds = list(tasks.dropna(subset=["truth", "ensemble"]).groupby("as_of"))
    for day, own in rounds[2::EVERY_NTH_ROUND]:
        found[day, "the hub's ensemble"] = {"WIS": own["ensemble"].mean()}
        for name in ("flutui", *PEERS):
            found[day, name] = scores(run_round(name, day, data), own["truth"])
    table = pd.DataFrame(found).T
    print(table["WIS"].unstack().round(1).to_string())
    print(table.groupby(level=1).mean().round(2).to_string())


if __name__ == "__main__":
    if sys.argv[1:]:
        print_round(*sys.argv[1:])
    else:
        main()
