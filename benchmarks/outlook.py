"""The outlook and the season, on the hubs' rounds and on other real data.

Usage: python -m benchmarks.outlook [PART...], where a part is one of hubs, variants, season and
others. With none it runs them all, which takes about ten minutes.
"""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.measuring import reference_data
from core import Engine, Study
from core.metrics.intervals import weighted_interval_score
from core.nowcast import Nowcast, nowcast_regions
from core.review import review

TASK = ["round", "location", "horizon"]
FLU, COVID = "flusight/admissions.parquet", "hubs/covid-admissions.parquet"
STATE_ILI = "panels/state-ili.csv.gz"
WEEK = pd.Timedelta(days=7)
TREND_RATES = [(0.3, 1.7), (0.5, 3), (0.7, 4), (1, 5)]
"""FluSight's, per 100,000 people at horizons 0 to 3: where a change, and a large one, begin."""


def study_of(data: Path, truth: str, **files: str) -> Study:
    paths = {option: data / file for option, file in files.items()}
    return Study(truth=data / truth, horizon=4).changed(regions="all", **paths)


def flu_tasks(data: Path) -> pd.DataFrame:
    """Each task of the hub, with the day of its report and the ensemble's score."""
    tasks = pd.read_csv(data / "flusight/published-wis.csv.gz", dtype={"location": str})
    tasks = tasks.rename(columns={"reference_date": "round", "FluSight-ensemble": "ensemble"})
    return tasks.assign(part=np.where(tasks["round"] < "2024-08", "2023/24", "2024/25"))


def covid_tasks(data: Path) -> pd.DataFrame:
    scores = pd.read_parquet(data / "hubs/covid-scores.parquet")
    tasks = scores.query("target == 'admissions' and model == 'ensemble'").astype({"round": str})
    tasks = tasks[tasks["round"] <= "2025-08-30"].rename(columns={"wis": "ensemble"})
    # Two holiday reports came on the Thursday.
    days = np.where(tasks["round"].isin(["2024-12-28", "2025-01-04"]), 2, 3)
    return tasks.assign(
        as_of=(pd.to_datetime(tasks["round"]) - pd.to_timedelta(days, "D")).astype(str),
        part=np.where(tasks["round"] < "2025-06-21", "first 30 rounds", "summer 2025"),
    )


def final_figures(file: Path) -> pd.DataFrame:
    """The last report, with a row for each week and a column for each location."""
    reports = pd.read_parquet(file).astype({"date": "M8[s]"})
    last = reports[reports["as_of"] == reports["as_of"].max()]
    return last.pivot(index="date", columns="location", values="value")


def replayed(study: Study, tasks: pd.DataFrame) -> Iterator[tuple[str, Mapping[str, Nowcast]]]:
    """Each round, as `flutui nowcast --as-of` the day of its report gives it."""
    engine = Engine()
    for round_day, day in tasks[["round", "as_of"]].drop_duplicates().to_numpy():
        yield round_day, nowcast_regions(engine, study.changed(as_of=day)).found


def scored(study: Study, tasks: pd.DataFrame) -> pd.DataFrame:
    """The tasks, each with our WIS and whether our 90% interval held."""
    final, rows = final_figures(Path(str(study.truth))).stack().to_dict(), []
    for round_day, found in replayed(study, tasks):
        for location, nowcast in found.items():
            for each in nowcast.periods:
                truth = final.get((date := pd.Timestamp(each.date), location), np.nan)
                quantiles = np.array([list(each.quantiles.values())])
                wis = weighted_interval_score(np.array([truth]), quantiles)
                horizon = (date - pd.Timestamp(round_day)) // WEEK
                rows.append((round_day, location, horizon, wis, each.lower <= truth <= each.upper))
    return tasks.merge(pd.DataFrame(rows, columns=[*TASK, "flutui", "held"]), "left", TASK)


def standings(tasks: pd.DataFrame) -> pd.DataFrame:
    """Total WIS over the ensemble's on the same tasks, and our coverage."""
    table = {}
    for part, own in tasks.groupby("part"):
        both = own.dropna(subset=["flutui", "ensemble"])
        table[part] = {
            "tasks": len(own),
            "missed": own["flutui"].isna().sum(),
            "WIS ratio": both["flutui"].sum() / both["ensemble"].sum(),
            "held": both["held"].mean(),
        }
    return pd.DataFrame(table).T


def undated_visits(data: Path, folder: Path) -> str:
    """Flu's visits have one late report. Without its date, each week is known a few days on."""
    pd.read_parquet(data / "hubs/flu-visits.parquet").drop(columns="as_of").to_parquet(
        file := folder / "flu-visits.parquet"
    )
    return str(file)


def hubs(data: Path) -> pd.DataFrame:
    flu, covid = flu_tasks(data), covid_tasks(data)
    with TemporaryDirectory() as folder:
        visits = undated_visits(data, Path(folder))
        runs = {
            "FluSight": (study_of(data, FLU), flu),
            "FluSight, --learn-from": (study_of(data, FLU, learn_from=STATE_ILI), flu),
            "FluSight, both": (study_of(data, FLU, learn_from=STATE_ILI, signal=visits), flu),
            "COVID-19": (study_of(data, COVID), covid),
            "COVID-19, --signal": (
                study_of(data, COVID, signal="hubs/covid-visits.parquet"),
                covid[covid["part"] == "summer 2025"],
            ),
        }
        return pd.concat({name: standings(scored(*run)) for name, run in runs.items()})


def variants(data: Path) -> pd.DataFrame:
    """On a report's day the searches end with the figures. By Saturday they have one more week."""
    flu, covid = flu_tasks(data), covid_tasks(data)
    flu = flu[flu["round"].isin(flu["round"].unique()[1::4])]
    searching = study_of(data, FLU, queries="us-recent/queries.csv.gz")
    runs = {
        "FluSight, every fourth round": (study_of(data, FLU), flu),
        "with searches to the report's day": (searching, flu),
        "with searches to Saturday": (searching, flu.assign(as_of=flu["round"])),
        "COVID-19, --learn-from": (study_of(data, COVID, learn_from=STATE_ILI), covid),
    }
    return pd.concat({name: standings(scored(*run)) for name, run in runs.items()})


def trend_score(found: Nowcast, final: pd.Series, round_day: pd.Timestamp, people: int) -> float:
    """The ranked probability score of FluSight's five categories, averaged over its horizons."""
    assert found.season
    paths = pd.DataFrame(found.season.paths, columns=found.season.ends)
    before, scores = paths.get(round_day - WEEK, found.last_truth), []
    for horizon, rates in enumerate(TREND_RATES):
        end = round_day + horizon * WEEK
        changes = np.append(paths[end] - before, final[end] - final[round_day - WEEK])
        sizes = np.digitize(np.abs(changes) / people * 100_000, rates) * (np.abs(changes) >= 10)
        at_most = (np.sign(changes) * sizes)[:, None] <= np.arange(-2, 2)
        scores.append(((at_most[:-1].mean(axis=0) - at_most[-1]) ** 2).sum())
    return float(np.mean(scores))


def season(data: Path) -> pd.DataFrame:
    """FluSight's peak and trend targets, in eight fortnightly rounds of 2024/25."""
    published = pd.read_csv(
        data / "flusight/published-season-scores.csv.gz", dtype={"location": str}
    )
    people = pd.read_csv(data / "flusight/locations.csv", index_col="location")["population"]
    final, tasks, rows = final_figures(data / FLU), flu_tasks(data), []
    for day, found in replayed(study_of(data, FLU), tasks[tasks["round"].isin(published["round"])]):
        for place in published["location"].unique():
            nowcast, figures = found[place], final[place]
            assert nowcast.season
            trend = trend_score(nowcast, figures, pd.Timestamp(day), people[place])
            peak = nowcast.season.score(
                figures[pd.to_datetime(list(nowcast.season.peak_week))].to_numpy()
            )
            rows.append(peak._asdict() | {"trend_rps": trend})
    ours = pd.DataFrame(rows).assign(model="flutui")
    published = published.rename(columns={"peak_size_wis": "size_wis"})
    return pd.concat([ours, published]).groupby("model")[list(rows[0])].mean()


def others(data: Path) -> pd.DataFrame:
    """`--batch --horizon 4`: WIS over each baseline's, coverage, and the scores of the peaks."""
    files = {
        "State ILI, 2016-20 (in the prior)": (STATE_ILI, "2016-10-01", "2020-02-01"),
        "Dengue as reported, 2024-25": ("dengue/cases.parquet", "2024-05-01", "2025-05-01"),
        "England, 2016-20": ("england/England_ILIrates.csv", "2016-10-01", "2020-02-01"),
        "US ILI, 2022-25": ("us-recent/ili.csv", "2022-08-01", "2025-06-01"),
        "Lyme disease, monthly, 2010-17": ("mixed/lyme-west-truth.csv", "2010-01-01", "2017-12-31"),
        "Flu admissions, first year": ("trouble/surges/one_year.csv", "2023-10-01", "2024-03-30"),
    }
    table = {}
    for name, (file, first, last) in files.items():
        found = review(Engine(), study_of(data, file).changed(test_from=first, test_to=last))
        ours = found.metrics()
        table[name] = {each: ours.wis / found.metrics(each).wis for each in ("naive", "seasonal")}
        table[name]["held"] = ours.coverage
        if peak := found.peak_score:
            table[name] |= {"peaks": len(found.peaks), **peak._asdict()}
    return pd.DataFrame(table).T


def main() -> None:
    parts = {part.__name__: part for part in (hubs, variants, season, others)}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    for name in sys.argv[1:] or parts:
        print(f"{name}\n{parts[name](reference_data()).round(3).to_string()}\n", flush=True)


if __name__ == "__main__":
    main()
