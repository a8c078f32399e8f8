"""Numbers that are running totals, increments or absent zeros, and files with a row a case."""

import os

import numpy as np
import pandas as pd
import pytest

from core.data.series.dataset import load_dataset
from core.data.series.regions import load_regions
from core.data.settings import DataSettings
from core.support.cache import cache_folder
from core.support.errors import InputError

ENDS = pd.date_range("2022-01-08", periods=110, freq="7D")
WEEK = pd.Timedelta(days=7)


def csv(frame=None, **columns):
    return (pd.DataFrame(columns) if frame is None else frame).to_csv(index=False)


def epidemic(seed, scale=100):
    mean = scale * (1.1 + np.sin(np.arange(len(ENDS)) / 8.3))
    return np.random.default_rng(seed).poisson(mean).astype(float)


def triangle(seed, scale=100):
    """What each of four delays adds, as known on the last day."""
    rng, shares = np.random.default_rng(seed), [0.4, 0.35, 0.15, 0.1]
    added = rng.multinomial(epidemic(seed, scale).astype(int), shares).astype(float)
    added[np.add.outer(np.arange(len(ENDS)), np.arange(4)) >= len(ENDS)] = np.nan
    return added


@pytest.mark.parametrize("seed", range(5))
def test_running_totals_become_new_cases_and_plain_ones_stay(truth, seed):
    new = epidemic(seed, scale=3**seed)
    np.testing.assert_array_equal(truth(csv(date=ENDS, cases=new)).values[:, 0], new)
    read = truth(csv(date=ENDS, cases=new.cumsum())).values[:, 0]
    np.testing.assert_array_equal(read, [np.nan, *new[1:]])


def test_totals_that_restart_dip_or_are_corrected(truth):
    new = epidemic(0)
    totals = pd.Series(new).groupby(ENDS.year).cumsum().to_numpy(copy=True)
    totals[20], totals[70:104] = 0, totals[70:104] - new[70] - 3
    new[[0, 20, 21, 70]] = np.nan
    np.testing.assert_array_equal(truth(csv(date=ENDS, cum_cases=totals)).values[:, 0], new)
    np.testing.assert_array_equal(truth(csv(date=ENDS, cases=totals)).values[:, 0], new)
    with pytest.raises(InputError, match="--figures cumulative"):
        truth(csv(date=ENDS, rate=totals / 7))


def test_an_outbreak_is_never_taken_for_a_total(truth):
    rising = (5 * 1.3 ** np.arange(20)).round()
    assert truth(csv(date=ENDS[:12], cases=rising[:12]), figures="plain").values[-1] == rising[11]
    assert truth(csv(date=ENDS[:5], cases=rising[:5])).values[-1] == rising[4]
    assert truth(csv(date=ENDS[:20], new_cases=rising)).values[-1] == rising[-1]
    with pytest.raises(InputError, match="--figures plain"):
        truth(csv(date=ENDS[:20], cases=rising))


@pytest.mark.parametrize(("weeks", "corrected"), [(6, False), (12, False), (13, True), (25, True)])
def test_a_short_run_of_counts_that_hardly_falls_is_asked_about(truth, weeks, corrected):
    new = epidemic(0)[:weeks]
    new[4] = -10 if corrected else new[4]
    with pytest.raises(InputError, match="--figures cumulative"):
        truth(text := csv(date=ENDS[:weeks], cases=new.cumsum()))
    assert truth(text, figures="cumulative").values[-1] == new[-1]


def test_short_plain_counts_are_seldom_asked_about(truth):
    asked = 0
    for start in range(97):
        try:
            truth(csv(date=ENDS[:13], cases=epidemic(start)[start : start + 13]))
        except InputError:
            asked += 1
    assert asked < 10


def test_the_regions_of_a_file_are_totals_together(write):
    totals = {"North": epidemic(0).cumsum(), "South": np.repeat([0, 1], 55)}
    south = load_regions(DataSettings(truth=write(csv(date=ENDS, **totals)))).datasets["South"]
    assert np.nansum(south.truth) == 1


@pytest.mark.parametrize("summed", [False, True])
@pytest.mark.parametrize("shape", ["wide", "delays", "dates", "vintages"])
def test_every_shape_of_triangle_gives_the_same_reports(truth, shape, summed):
    totals = triangle(1).cumsum(axis=1)
    wide = pd.DataFrame(totals if summed else triangle(1), ENDS.rename("date"))
    long = wide.stack().dropna().rename_axis(["date", "delay"]).reset_index(name="count")
    dated = long.assign(delay=long.date + long.delay * WEEK).rename(columns={"delay": "as_of"})
    table = {
        "wide": wide.add_prefix("d").reset_index(),
        "delays": long,
        "dates": dated.sample(frac=1, random_state=0),
        "vintages": dated.pivot_table("count", "date", dated.as_of.dt.date).reset_index(),
    }[shape]
    read = truth(csv(table))
    np.testing.assert_array_equal(read.values[:, 0], np.nanmax(totals, axis=1))
    then = read.reports.table(np.datetime64(ENDS[50].date()), read.values.shape)[:, 0]
    np.testing.assert_array_equal(
        then[48:52], [totals[48, 2], totals[49, 1], totals[50, 0], np.nan]
    )


def test_reports_that_may_add_or_replace_are_asked_about(truth):
    first = pd.DataFrame({"date": ENDS, "as_of": ENDS, "cases": epidemic(0)})
    second = first.assign(as_of=ENDS + WEEK, cases=(first.cases * 0.7).round())
    with pytest.raises(InputError, match="--figures increments"):
        truth(text := csv(pd.concat([first, second])))
    summed = truth(text, figures="increments").values[:, 0]
    np.testing.assert_array_equal(summed, first.cases + second.cases)


@pytest.mark.parametrize("seed", range(3))
def test_a_sparse_triangle_of_rare_counts_is_asked_about(truth, seed):
    added = pd.DataFrame(triangle(seed, scale=1.5), ENDS).stack()
    long = added[added > 0].rename_axis(["date", "delay"]).reset_index(name="count")
    with pytest.raises(InputError, match="--figures increments"):
        truth(csv(long), absent="zero")


def test_columns_of_ages_are_no_triangle(truth):
    ages = {f"age_{n}": epidemic(n) for n in range(4)}
    read = truth(csv(date=ENDS, **ages), truth_column="age_1")
    np.testing.assert_array_equal(read.values[:, 0], ages["age_1"])


def test_absent_zeros_fill_each_region_to_the_end_and_blanks_stay_missing(write):
    counts = pd.DataFrame({"A": epidemic(0, 1), "B": epidemic(1, 0.3)}, ENDS.rename("date"))
    counts.iloc[[0, -1], 0], counts.iloc[5, 0], counts.iloc[-9:, 1] = 1, np.nan, 0
    long = counts.reset_index().melt("date", var_name="region", value_name="cases")
    settings = DataSettings(truth=write(csv(long[long.cases != 0])))
    with pytest.raises(InputError, match="--absent"):
        load_regions(settings)
    for region, dataset in load_regions(settings.changed(absent="zero")).datasets.items():
        np.testing.assert_array_equal(dataset.truth, counts[region])


def cases(count=600):
    rng = np.random.default_rng(0)
    onsets = ENDS[0] + pd.to_timedelta(rng.integers(0, 90, count), "D")
    return pd.DataFrame(
        {
            "surname": [f"Secret{n}" for n in range(count)],
            "date_of_birth": pd.date_range("1950-01-01", periods=count, freq="31D"),
            "report_date": onsets + pd.to_timedelta(rng.integers(0, 9 * 86400, count), "s"),
            "onset_date": onsets,
            "temperature": rng.normal(38, 1, count).round(1),
            "county": rng.choice(["North", "South"], count),
        }
    )


def test_a_line_list_by_region_as_known_each_day(write):
    listed = cases()
    found = load_regions(DataSettings(truth=write(csv(listed))))
    figures, day = found.datasets["North"].figures, pd.Timestamp("2022-02-10")
    known = listed[(listed.county == "North") & (listed.report_date.dt.normalize() <= day)]
    expected = known.onset_date.value_counts().reindex(pd.date_range(ENDS[0], day), fill_value=0)
    then = figures.reports.table(np.datetime64(day.date()), figures.values.shape)[:, 0]
    np.testing.assert_array_equal(then[: len(expected)], expected)
    assert np.isnan(then[len(expected) :]).all() and found.datasets["North"].unit == "count"


def test_a_line_list_is_summed_to_the_weeks_of_the_queries(write):
    queries = write(csv(date=ENDS[1:12], flu=epidemic(3)[1:12]), "q.csv")
    dataset = load_dataset(DataSettings(queries=queries, truth=write(csv(cases()))))
    weekly = cases().resample("W-SAT", on="onset_date").size()
    assert (dataset.unit, dataset.truth.tolist()) == ("count", weekly[ENDS[1:12]].tolist())


def test_a_line_list_keeps_nothing_personal(write, queries):
    listed = cases()
    listed.loc[:4, "onset_date"] = listed.loc[:1, "report_date"] = pd.NaT
    settings = DataSettings(truth=write(csv(listed)))
    dataset = load_dataset(settings)
    assert dataset.truth.sum() == len(listed) - 2 and "2 rows" in dataset.readings[0].warnings[0]
    stored = [file.read_bytes() for file in cache_folder().rglob("facts.json")]
    assert stored and not any(b"Secret" in each for each in stored)
    with pytest.raises(InputError, match="none of its cases") as raised:
        load_dataset(settings.changed(where="surname=Nobody"))
    assert "Secret" not in str(raised.value)
    with pytest.raises(InputError, match="line list"):
        queries(csv(listed))


def test_thousands_of_rows_for_one_date(truth):
    dates, numbers = np.repeat(ENDS[:3], [2500, 2400, 2300]), np.arange(7200)
    listed = truth(csv(date=dates, age=numbers % 90))
    assert listed.values[:, 0].tolist() == [2500, 2400, 2300]
    towns = [f"Town {number}" for count in (2500, 2400, 2300) for number in range(count)]
    with pytest.raises(InputError, match="several series"):
        truth(csv(date=dates, gemeente=towns, aantal=numbers))


def test_a_line_list_with_unknown_numbers_is_asked_about(truth):
    text = csv(cases()[["onset_date", "temperature"]])
    with pytest.raises(InputError, match="--figures cases"):
        truth(text)
    assert truth(text, figures="cases").values.sum() == 600
    assert truth(csv(cases()[["onset_date"]].assign(cases=1))).values.sum() == 600


@pytest.mark.parametrize(("lag", "last"), [(5, "2022-06-05"), (9, "2022-06-11")])
@pytest.mark.parametrize("in_names", [False, True])
def test_reports_show_whether_sundays_end_their_weeks(write, tmp_path, lag, last, in_names):
    rates = pd.DataFrame({"date": ENDS[:22] + pd.Timedelta(days=1), "rate": epidemic(0)[:22] / 7})
    days = {n: (rates.date[n - 1] + pd.Timedelta(days=lag)).date() for n in (19, 20, 22)}
    days[19] += pd.Timedelta(days=7).to_pytimedelta() / 2
    (tmp_path / "t").mkdir()
    if in_names:
        for count, day in days.items():
            write(csv(rates[:count]), f"t/{day}_ili.csv")
    else:
        write(csv(pd.concat(rates[:n].assign(as_of=day) for n, day in days.items())), "t/ili.csv")
    dataset = load_dataset(DataSettings(truth=tmp_path / "t"))
    assert str(dataset.ends[-1]) == last
    np.testing.assert_allclose(dataset.truth, rates.rate)


def test_sundays_are_asked_about_where_they_may_end_their_weeks(write):
    def last(name="t.csv", saved="2023-01-01", week_dates=None, **labels):
        sundays = ENDS[:22] + pd.Timedelta(days=1)
        file = write(csv(date=sundays, **labels, rate=epidemic(0)[:22] / 7), name)
        os.utime(file, (pd.Timestamp(saved).timestamp(),) * 2)
        return str(load_dataset(DataSettings(truth=file, week_dates=week_dates)).ends[-1])

    assert last() == last(state="Texas") == last("west-ili.csv") == "2022-06-11"
    assert last("brazil.csv") == last(state="Georgia") == "2022-06-11"
    for doubtful in ({"saved": "2022-06-09"}, {"country": "Belgium"}, {"name": "ili_france.csv"}):
        with pytest.raises(InputError, match="--week-dates end"):
            last(**doubtful)
        assert last(**doubtful, week_dates="end") == "2022-06-05"


def test_sundays_in_a_file_of_european_countries_are_asked_about(write):
    rates = {code: epidemic(n) / 7 for n, code in enumerate(["DE", "FR", "IT", "NL"])}
    settings = DataSettings(
        truth=write(csv(date=ENDS + pd.Timedelta(days=1), **rates, US=epidemic(4)))
    )
    with pytest.raises(InputError, match="weeks end on Sunday"):
        load_regions(settings)
    assert load_dataset(settings.changed(truth_column="US")).ends[0] == ENDS[1]


def test_daily_counts_are_summed_to_weeks_and_other_figures_averaged(write):
    queries = write(csv(date=ENDS[1:11], flu=epidemic(3)[1:11]), "q.csv")
    daily = pd.Series(epidemic(0)[:70], pd.date_range("2022-01-09", periods=70, name="date"))

    def weekly(series, name, **chosen):
        file = write(csv(series.reset_index(name=name)))
        return load_dataset(DataSettings(queries=queries, truth=file, **chosen))

    sums = daily.resample("W-SAT").sum().to_numpy()
    read = weekly(daily.drop(daily.index[8]), "cases")
    assert read.unit == "count"
    np.testing.assert_array_equal(read.truth, [sums[0], np.nan, *sums[2:]])
    for name in ("rate", "beds_occupied"):
        np.testing.assert_allclose(weekly(daily, name).truth, sums / 7)
    working = daily[daily.index.day_of_week < 5]
    with pytest.raises(InputError, match="--absent zero"):
        weekly(working, "cases")
    read = weekly(working, "cases", absent="zero")
    np.testing.assert_array_equal(read.truth[1:-1], working.resample("W-SAT").sum()[1:-1])
