"""The search index against rates that it never saw: its shape, its flag, and its two scales.

Usage: python -m benchmarks.index [shape] [calendar] [flag] [few] [borrowed]
"""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy import Settings, data_sets
from benchmarks.measuring import reference_data
from core import Engine, Study
from core.concepts.knowledge import usual_season
from core.data.dates.seasons import season_years
from core.index.search_index import usual_curve
from core.nowcast.intensity import onset

ENGINE = Engine(processes=False)
FIVE = ["19 states", "Netherlands", "Belgium", "1,000 terms", "Dengue"]


@dataclass(frozen=True, eq=False)
class Series:
    group: str
    obvious: str
    """The one query that anybody would try."""
    study: Study
    region: str = ""

    @property
    def engine(self) -> Engine:
        return ENGINE.region(self.region) if self.region else ENGINE

    @cache  # noqa: B019
    def frame(self) -> pd.DataFrame:
        """By week: the truth, the index made without it, and the index's two rivals."""
        blind = self.study.changed(truth=None, truth_column=None)
        result, checked = self.engine.review(blind), self.engine.dataset(self.study)
        dataset, index = result.dataset, result.index
        assert index
        season = usual_season(result.ranking.concept, self.engine.space(blind).language)
        columns = {
            "index": index.level,
            "unusual": index.unusual,
            "obvious": np.nan_to_num(dataset.values[:, dataset.names.index(self.obvious)]),
            "curve": usual_curve(dataset.ends, season, self.group == "Dengue")
            if season
            else np.nan,
            "season": season_years(dataset.ends, self.study.season_start or "08-01"),
        }
        return pd.DataFrame(columns, dataset.ends).assign(
            truth=pd.Series(checked.truth, checked.ends)
        )

    def seasons(self) -> list[pd.DataFrame]:
        tested = self.frame()[str(self.study.test_from) : str(self.study.test_to or "2100")]
        seasons = tested.dropna(subset="truth").groupby("season")
        least = 10 if self.group == "Lyme" else 20
        return [each for _, each in seasons if len(each) >= least]


def all_series(data: Path, scratch: Path) -> Iterator[Series]:
    sets, mixed = data_sets(data, scratch), data / "mixed"

    def series(group: str, obvious: str, settings: Settings, **more: object) -> Series:
        return Series(group, obvious, Study().changed(**settings | more))

    def files(name: str, first: str, queries: str = "") -> Settings:
        return {
            "queries": mixed / f"{queries or name}-queries.csv.gz",
            "truth": mixed / f"{name}-truth.csv",
            "test_from": first,
            "season_start": first[5:],
        }

    for each in *sets["10 states 2012-17"], *sets["9 other states 2012-17"]:
        yield series("19 states", "flu symptoms", each)
    for name in "netherlands", "belgium":
        yield series(name.title(), "Griep", files(name, "2014-08-01", "dutch"))
    yield series("1,000 terms", "Flu", files("us", "2018-09-05"))
    for each in sets["Dengue 2022-25"]:
        yield series("Dengue", "dengue", each, positive="dengue", negative="", min_z="auto")
    (recent,) = sets["Searches 2022-25"]
    yield series("Searches 2006-25", "the flu symptoms", recent, test_from="2006-08-01")
    (trends,) = sets["Trends 2010-15"]
    yield series("Trends 2006-15", "flu symptoms", trends, test_from="2006-08-01")
    symptoms = Study().changed(**files("symptoms", "2018-08-01"), regions="all")
    for region in ENGINE.regions(symptoms).datasets:
        yield Series("14 symptoms", "Fever", symptoms, region)
    for name in "lyme-west", "lyme-southwest":
        concept = {"positive": "lyme disease, tick bite, rash", "negative": "baseball"}
        yield series("Lyme", "lyme", files(name, "2008-01-01"), **concept)
    words = "covid, corona, fieber, husten, geruchsverlust, atemnot"
    yield series("COVID-19", "Fieber", files("covid-google", "2020-07-01"), positive=words)


def shape(every: list[Series]) -> pd.DataFrame:
    """The mean r per season, and the peak's error in periods."""
    rows = [
        {"Set": series.group, "Peak": abs(season["index"].argmax() - season["truth"].argmax())}
        | dict(season[["index", "obvious", "curve"]].corrwith(season["truth"]))
        for series in every
        for season in series.seasons()
    ]
    table = pd.DataFrame(rows).groupby("Set", sort=False).mean()
    table.loc["Mean of the five"] = table.loc[FIVE].mean()
    return table


def calendar(every: list[Series]) -> pd.DataFrame:
    """The highest index in a winter with no flu, and in an autumn with a pandemic."""
    (frame,) = (series.frame() for series in every if series.group == "Searches 2006-25")
    spans = [("2020-11", "2021-03"), ("2009-09", "2009-11"), ("2010-09", "2010-11")]
    return pd.DataFrame({span: frame[span[0] : span[1]].max() for span in spans}).T


def flag(every: list[Series]) -> pd.DataFrame:
    """A run of flags is a false alarm unless, within two weeks of it, the rate stands a fifth above
    its own median for that week of the five years before. The lead is over the official onset."""
    rows = []
    for series in (each for each in every if each.group not in ("Lyme", "COVID-19")):
        frame, figures = series.frame(), series.engine.dataset(series.study).figures
        truth = pd.Series(figures.values[:, 0], figures.ends)
        usual = pd.concat([truth.shift(round(52.18 * back)) for back in range(1, 6)], axis=1)
        ratios = (truth / usual.median(axis=1)).reindex(frame.index)
        highest = ratios.rolling(5, center=True, min_periods=1).max()
        for season in series.seasons():
            flags = season["unusual"]
            runs = highest[season.index][flags].groupby((~flags).cumsum()).max()
            threshold = onset(
                figures, str(series.study.season_start), np.datetime64(season.index[0], "D")
            )
            above = (season["truth"] > (threshold or np.inf)).rolling(2).sum().shift(-1) == 2
            lead = (
                (above.idxmax() - flags.idxmax()).days / 7
                if above.any() and flags.any()
                else np.nan
            )
            is_severe = (ratios[season.index] > 2)[above].sum() >= 3
            rows.append(
                {
                    "Set": series.group,
                    "Alarms a year": len(runs),
                    "False": (runs < 1.2).sum(),
                    "Severe seasons flagged": flags.any() if is_severe else np.nan,
                    "Median lead": lead,
                }
            )
    groups = pd.DataFrame(rows).astype({"Severe seasons flagged": float}).groupby("Set", sort=False)
    return groups.mean().assign(**{"Median lead": groups["Median lead"].median()})


def few(every: list[Series]) -> pd.DataFrame:
    """January to May from the 13 figures before, beside the usual curve scaled by the same 13."""
    rows = []
    for series in (each for each in every if each.group in FIVE[:3]):
        frame = series.frame()
        for year in {season.index[-1].year for season in series.seasons()}:
            given = frame[: f"{year - 1}-12"].tail(13).dropna(subset="truth")
            wanted = frame[f"{year}-01" : f"{year}-05"]
            if len(given) < 8 or wanted["truth"].isna().all():
                continue
            truth = given["truth"].rename("rate").rename_axis("week ending")
            study = series.study.changed(truth=truth, truth_column=None, as_of=f"{year}-06-01")
            table = ENGINE.latest(study).backtest.table
            table, curve = table[np.isin(table.date, wanted.index)], frame["curve"] + 0.5
            by_curve = curve * truth.sum() / curve[given.index].sum()
            rows.append(
                {"Set": series.group}
                | _errors(frame["truth"][table.date], table.estimate, table.lower, table.upper)
                | {"Usual curve": (by_curve - wanted["truth"]).abs().mean()}
                | {"Last figure": (truth.iloc[-1] - wanted["truth"]).abs().mean()}
            )
    return pd.DataFrame(rows).groupby("Set", sort=False).mean()


def borrowed(every: list[Series]) -> pd.DataFrame:
    """Each state with its figures hidden, beside the mean of the others' last figures."""
    states = {str(each.study.truth_column): each for each in every if each.group == "19 states"}
    truths = pd.DataFrame({name: each.frame()["truth"] for name, each in states.items()})
    queries = [each.study.queries[0] for each in states.values()]
    rows = {}
    for name, series in states.items():
        others = truths.drop(columns=name).rename_axis("week ending")
        study = series.study.changed(
            queries=queries, truth=others, truth_column=None, regions="all"
        )
        table = ENGINE.region(name).review(study).backtest.table
        truth = truths[name][table.date]
        rows[name] = _errors(truth, table.estimate, table.lower, table.upper) | {
            "r": truth.corr(pd.Series(table.estimate, truth.index)),
            "Others' MAE": (others.mean(axis=1).shift() - truth).abs().mean(),
            "Others' r": others.mean(axis=1).shift().corr(truth),
        }
    return pd.DataFrame(rows).T.agg(["mean", "median"])


def _errors(
    truth: pd.Series, estimate: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> dict[str, float]:
    held = truth.between(lower, upper)[truth.notna()]
    return {"MAE": (truth - estimate).abs().mean(), "Coverage": held.mean()}


def main() -> None:
    parts = {each.__name__: each for each in (shape, calendar, flag, few, borrowed)}
    with tempfile.TemporaryDirectory() as scratch:
        every = list(all_series(reference_data(), Path(scratch)))
        for name in sys.argv[1:] or parts:
            print(f"\n{name}\n{parts[name](every).astype(float).round(2).to_string()}", flush=True)


if __name__ == "__main__":
    main()
