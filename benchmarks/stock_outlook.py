"""One FluSight round as a plain script would do it: a boosted model for each quantile.

Usage: python -m benchmarks.stock_outlook ADMISSIONS ILI DAY
"""

import sys

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

from core.metrics.intervals import LEVELS


def examples(wide: pd.DataFrame) -> pd.DataFrame:
    """A row for each week, location and horizon. One model serves all the horizons."""
    scale = wide.quantile(0.95)
    level = (wide.clip(lower=0) / scale) ** 0.25
    columns = {"level": level} | {f"change {lag}": level.diff(lag) for lag in (1, 2, 3, 4)}
    table = pd.DataFrame({name: each.stack() for name, each in columns.items()}).dropna()
    weeks, places = table.index.get_level_values(0), table.index.get_level_values(1)
    table = table.join(table.groupby(weeks).transform("mean").add_prefix("mean "))
    table = table.assign(day=(weeks.dayofyear + 183) % 366, scale=scale[places].to_numpy())
    return pd.concat(
        table.assign(horizon=ahead, change=-level.diff(-ahead).stack()) for ahead in (1, 2, 3, 4)
    )


def main(admissions: str, ili: str, day: str) -> None:
    reports = pd.read_parquet(admissions).astype({"date": "M8[s]", "as_of": "M8[s]"})
    own = reports[reports["as_of"] == day].pivot(index="date", columns="location", values="value")
    lent = pd.read_csv(ili, parse_dates=["week_start"])
    lent = lent.pivot(index="week_start", columns="region", values="unweighted_ili")
    ours = examples(own)
    training = pd.concat([ours, examples(lent - lent.rolling(52, 1).quantile(0.1))]).dropna()
    newest = ours[ours.index.get_level_values(0) == own.index[-1]]
    inputs, changes = ours.columns.drop(["scale", "change"]), []
    for level in LEVELS:
        model = HistGradientBoostingRegressor(loss="quantile", quantile=level)
        changes.append(model.fit(training[inputs], training["change"]).predict(newest[inputs]))
    levels = np.maximum(np.sort(changes, axis=0) + newest["level"].to_numpy(), 0)
    print(pd.DataFrame(levels.T**4, newest.index, LEVELS).mul(newest["scale"].values, 0).to_csv())


if __name__ == "__main__":
    main(*sys.argv[1:])
