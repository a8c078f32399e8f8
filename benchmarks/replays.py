"""`fusion` on figures as they were first reported, and in regions that learn from each other.

Usage: python -m benchmarks.replays
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import reference_data
from benchmarks.nowcast import backtest, state_study
from core import Engine, Study

OTHER_STATES = "AL,AZ,CA,CO,CT,GA,IL,IN,IA,KS,MD,MI,MS,MO,NE,NV,OH,OK,PA,TN,UT,VT,WI"
CHANCES = [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1]


@dataclass(frozen=True)
class Trial:
    study: Study
    published: pd.Series
    """Somebody else's estimates, by region and the week's last day."""

    def weeks(self, together: bool, model: str = "fusion") -> pd.DataFrame:
        weeks = regions_weeks(self.study, together, model).assign(published=self.published)
        return weeks.dropna(subset="published")


def regions_weeks(study: Study, together: bool, model: str = "fusion") -> pd.DataFrame:
    """Alone, each region is refitted weekly, as in a study of its own."""
    engine, study = Engine(), study if together else study.changed(refit="step")
    names = engine.regions(study).datasets
    return pd.concat({n: backtest(engine.region(n), study, model, not together) for n in names})


def unseen_gains(data: Path) -> dict[str, float]:
    """RMSE together over alone, on sets and years that had no say in the shared regression."""
    states = Study().changed(
        truth=data / "panels/state-ili.csv.gz", test_from="2014-09-28", test_to="2017-05-20"
    )
    hhs = Study().changed(
        queries=data / "us-national/trends.csv",
        truth=data.parent / "formats/truth/ILINet_hhs.csv.gz",
        test_from="2012-08-01",
        test_to="2015-07-31",
    )
    gains = {}
    for name, study in {
        "other states": states.changed(regions=OTHER_STATES),
        "HHS": hhs.changed(regions="all"),
    }.items():
        alone, together = (
            (weeks["estimate"] - weeks["truth"]).pow(2).groupby(level=0).mean()
            for weeks in (regions_weeks(study, way) for way in (False, True))
        )
        gains[name] = round(float(np.exp(np.log(together / alone).mean() / 2)), 3)
    return gains


def _published(path: Path, region: str, value: str, keep: str = "") -> pd.Series:
    table = pd.read_csv(path)
    if "week_start" in table:
        table["week_end"] = pd.to_datetime(table["week_start"]) + pd.Timedelta(days=6)
    table["week_end"] = pd.to_datetime(table["week_end"])
    if "as_of" in table:
        table["days_later"] = (pd.to_datetime(table["as_of"]) - table["week_end"]).dt.days
    return (table.query(keep) if keep else table).set_index([region, "week_end"])[value]


def us_trial(data: Path) -> Trial:
    folder = data / "us-recent"
    study = Study().changed(
        queries=folder / "queries.csv.gz",
        truth=folder / "ili-reports.parquet",
        regions="all",
        test_from="2015-10-31",
        test_to="2019-05-11",
    )
    keep = "horizon == 1 and model == 'Delphi-Epicast'"
    return Trial(study, _published(folder / "published-estimates.csv.gz", "region", "point", keep))


def dengue_trial(data: Path) -> Trial:
    folder = data / "dengue"
    study = Study().changed(
        queries=folder / "searches.parquet",
        truth=folder / "cases.parquet",
        regions="all",
        positive="dengue",
        test_from="2024-05-04",
        test_to="2025-05-10",
    )
    file = folder / "published-estimates.csv.gz"
    return Trial(study, _published(file, "state", "estimate", "days_later == 1"))


def states_trial(data: Path, rival: str = "argo") -> Trial:
    published = _published(data / "us-states/published-estimates.csv", "state", rival)
    names = list(published.index.unique(0))
    files = [data / f"us-states/{name}.csv.gz" for name in names]
    study = state_study(data, names[0]).changed(queries=files, truth_column=None, regions=names)
    return Trial(study, published)


def scores(weeks: pd.DataFrame) -> dict[str, float]:
    """Ratios are to the published estimates' errors, as geometric means over the regions."""
    errors = weeks[["estimate", "published"]].sub(weeks["truth"], axis=0)
    mae, mse = (each.groupby(level=0).mean() for each in (errors.abs(), errors**2))
    peaks = weeks["truth"] >= weeks["truth"].groupby(level=0).transform("quantile", 0.9)
    return {
        "weeks": len(weeks),
        "mae": mae["estimate"].mean(),
        "published mae": mae["published"].mean(),
        "mae ratio": np.exp(np.log(mae["estimate"] / mae["published"]).mean()),
        "rmse ratio": np.exp(np.log(mse["estimate"] / mse["published"]).mean() / 2),
        "coverage": weeks["inside"].mean(),
        "in peaks": weeks["inside"][peaks].mean(),
    }


def rises(weeks: pd.DataFrame) -> pd.DataFrame:
    """How often a rise followed each stated chance of one."""
    stated = weeks.groupby(pd.cut(weeks["p_rise"], CHANCES), observed=True)
    return stated.agg(weeks=("rose", "size"), said=("p_rise", "mean"), rose=("rose", "mean"))


def main() -> None:
    data, chances = reference_data(), {}
    rows: dict[tuple[str, str], dict[str, float]] = {}
    trials = {"US": us_trial(data), "dengue": dengue_trial(data), "states": states_trial(data)}
    ways = {"without queries": (False, "fusion without queries"), "alone": (False, "fusion")}
    for name, trial in trials.items():
        for way, settings in (ways | {"together": (True, "fusion")}).items():
            weeks = trial.weeks(*settings)
            parts = {name: weeks}
            if name == "US":
                parts = {"US national": weeks.loc[["nat"]], "HHS": weeks.drop("nat", level=0)}
            rows |= {(part, way): scores(own) for part, own in parts.items()}
        chances[name] = rises(weeks)
    print(pd.DataFrame(rows).T.sort_index(level=0, sort_remaining=False).round(3).to_string())
    print(pd.concat(chances).round(2).to_string())
    print(f"together over alone, unseen: {unseen_gains(data)}")


if __name__ == "__main__":
    main()
