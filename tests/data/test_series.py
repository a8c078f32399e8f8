"""Choosing series, joining files, and keeping the truth out of the queries."""

import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from core.data.series.dataset import load_dataset
from core.data.series.reader import read_truth, truth_choices
from core.data.settings import DataSettings
from core.support.errors import InputError

LONG = "region,age,date,cases,deaths\n" + "".join(
    f"{region},{age},2020-01-{day:02},{day + bonus},{day % 3}\n"
    for region, bonus in (("North", 0), ("South", 100))
    for age in ("0-4", "total")
    for day in (4, 11, 18)
)


def weekly(first="2019-01-05", **columns):
    frame = pd.DataFrame(columns)
    days = pd.date_range(first, periods=len(frame), freq="7D", name="date")
    return frame.set_index(days).to_csv()


def noise(seed, count=60):
    return np.random.default_rng(seed).uniform(1, 9, count).round(3)


def test_messages_list_the_series_that_fit(truth, write):
    with pytest.raises(
        InputError, match=r"(?s)--where region=North --where age=total.*age: '0-4', 'total'"
    ):
        truth(LONG)
    with pytest.raises(InputError, match="Did you mean 'South'"):
        truth(LONG, where=["region=Suoth"])
    where = ["REGION=south", "age=total"]
    with pytest.raises(InputError, match="Did you mean 'cases'"):
        truth(LONG, where=where, truth_column="caes")
    with pytest.raises(InputError, match=r"--truth-column.*'cases', 'deaths'"):
        truth(LONG, where=where)
    assert truth(LONG, where=where, truth_column="Cases").values[:, 0].tolist() == [104, 111, 118]
    choices = truth_choices(write(LONG), DataSettings())
    assert choices.columns == ("cases", "deaths")
    assert choices.where == {"region": ("North", "South"), "age": ("0-4", "total")}


def test_a_rate_of_no_patients_is_missing(truth):
    table = truth(
        "TITLE\nYEAR,WEEK,% WEIGHTED ILI,%UNWEIGHTED ILI,TOTAL PATIENTS\n"
        "2019,1,X,2.5,90\n2019,2,X,0,0\n2019,3,X,0,80\n"
    )
    assert (table.names, str(table.ends[0])) == (("%UNWEIGHTED ILI",), "2019-01-05")
    np.testing.assert_array_equal(table.values[:, 0], [2.5, np.nan, 0])


def test_repeated_truth_rows_need_a_report_date(truth):
    lines = ["2020-01-04,1,2020-01-10", "2020-01-04,2,2020-01-17", "2020-01-11,3,2020-01-17"]
    assert truth("date,rate,issue\n" + "\n".join(lines)).values[:, 0].tolist() == [2, 3]
    with pytest.raises(InputError, match="several values"):
        truth("date,rate\n" + "\n".join(line[:12] for line in lines))


def test_repeated_downloads_in_a_long_file_are_averaged(queries):
    text = "date,geo,term,value\n" + "".join(
        f"2020-01-{day:02},{geo},flu,{day + extra}\n"
        for day in (5, 12)
        for geo, extra in (("US", 0), ("US", 1), ("501", 50))
    )
    table = queries(text, where=["geo=US"])
    assert (table.names, table.values[:, 0].tolist()) == (("flu",), [5.5, 12.5])


def test_panels(panel):
    lines = [
        f"{year};{unit};{unit * 1.5 + year % 7};0" for unit in (7, 8) for year in range(1990, 1995)
    ]
    table = panel("Year;unit;sales;treated\n" + "\n".join(lines))
    assert (table.names, table.values[0].tolist()) == (("7", "8"), [12.5, 14])
    table = panel("City,1990,1991,1992\nLeeds,1,2,3\nYork,4,5,6\n")
    assert (table.names, table.values[0].tolist()) == (("Leeds", "York"), [1, 4])


def test_sheets(write):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine="openpyxl") as book:
        pd.DataFrame({"Contents": ["flu", "RSV"]}).to_excel(book, sheet_name="Contents")
        for name, rate in (("Fig 1 flu", 1.5), ("Fig 2 RSV", 2.5)):
            frame = pd.DataFrame({"date": ["2020-01-04", "2020-01-11"], "rate": [rate, 9]})
            frame.to_excel(book, sheet_name=name, index=False)
    path = write(buffer.getvalue(), "book.xlsx")
    with pytest.raises(InputError, match="--sheet NAME: 'Fig 1 flu', 'Fig 2 RSV'"):
        read_truth(path, DataSettings())
    assert read_truth(path, DataSettings(sheet="rsv")).values[0, 0] == 2.5


def test_a_folder_of_seasons(write):
    write("week,incidence\n2017-42,3\n2017-43,4\n", "seasons/a.csv")
    write("Notes on the files", "seasons/readme.txt")
    folder = write("week;Incidence\n2016-42;1,5\n2016-43;2\n", "seasons/b.csv").parent
    table = read_truth(folder, DataSettings())
    assert len(table.ends) == 54
    assert table.values[np.isfinite(table.values)].tolist() == [1.5, 2, 3, 4]
    assert "readme.txt" in dict(table.readings[-1].overall)["note"]
    assert not table.readings[-1].warnings
    write("", "seasons/failed.csv")
    assert "failed.csv" in read_truth(folder, DataSettings()).readings[-1].warnings[0]


def test_the_truth_is_never_a_predictor(write):
    path = write(weekly(ili=noise(0), scaled=noise(0) * 3 - 1, flu=noise(0) + noise(1) / 9))
    dataset = load_dataset(DataSettings(queries=path, truth=path, truth_column="ili"))
    assert dataset.names == ("flu",)
    assert dataset.values.flags.f_contiguous
    np.testing.assert_array_equal(dataset.truth, noise(0))


@pytest.mark.parametrize("preamble", ["# Google Correlate\n", ""])
def test_the_target_of_correlate_is_dropped(queries, preamble):
    target = np.r_[noise(0, 40) - 5, [np.nan] * 20]
    table = queries(preamble + weekly(target=target, a=noise(1) - 5, b=noise(2) - 5))
    assert table.names == ("a", "b")


def test_the_target_of_correlate_is_its_truth(write):
    path = write("# Google Correlate\n" + weekly(target=noise(0), a=noise(1), b=noise(2)))
    dataset = load_dataset(DataSettings(queries=path, truth=path))
    assert (dataset.truth_name, dataset.names) == ("target", ("a", "b"))


def test_a_truth_in_the_folder_of_queries_is_no_query(write):
    write(weekly(flu=noise(1)), "all/flu.csv")
    path = write(weekly(rate=noise(0), numerator=noise(2)), "all/ili.csv")
    assert load_dataset(DataSettings(queries=path.parent, truth=path)).names == ("flu",)


def test_where_may_serve_the_queries_alone(write):
    rates = write(weekly("2020-01-04", ili=[1, 2, 4]), "truth.csv")
    settings = DataSettings(queries=write(LONG), truth=rates, where=["region=South", "age=total"])
    assert load_dataset(settings).values[:, 0].tolist() == [104, 111, 118]
    with pytest.raises(InputError, match="no column 'sex'"):
        load_dataset(settings.changed(where=[*settings.where, "sex=f"]))


def test_later_rows_change_nothing_earlier(write):
    columns = {
        "a": noise(1),
        "flat": np.r_[[0] * 55, [1] * 5],
        "twin": np.r_[noise(1, 55), [0] * 5],
    }
    rates = write(weekly(ili=noise(0)), "truth.csv")
    short, full = (
        load_dataset(DataSettings(queries=write(weekly(**pd.DataFrame(columns)[:n])), truth=rates))
        for n in (55, 60)
    )
    assert short.names == full.names
    np.testing.assert_array_equal(short.values, full.values[:55])


def test_a_weekly_truth_is_averaged_for_monthly_queries(write):
    monthly = write("Month,flu\n2019-01,5\n2019-02,6\n")
    rates = write(weekly(ili=np.arange(12.0)), "truth.csv")
    dataset = load_dataset(DataSettings(queries=monthly, truth=rates))
    assert (dataset.frequency, dataset.truth.tolist()) == ("monthly", [2, 6.5])


def test_no_overlap_names_both_ranges(write):
    rates = write(weekly("2001-01-06", ili=[1, 2]), "truth.csv")
    with pytest.raises(InputError, match=r"2019-01-05.*2001-01-06"):
        load_dataset(DataSettings(queries=write(weekly(a=[1, 2])), truth=rates))


def test_a_second_load_comes_from_the_cache_without_arrow(write):
    files = str(write(weekly(a=noise(1)))), str(write(weekly(ili=noise(0)), "truth.csv"))
    script = (
        "import sys; from core.data.series.dataset import DataSettings, load_dataset;"
        "load_dataset(DataSettings(queries=sys.argv[1], truth=sys.argv[2]));"
        "print(*sorted({'pyarrow'} & set(sys.modules)))"
    )
    runs = [subprocess.check_output([sys.executable, "-c", script, *files]) for _ in range(2)]
    assert [run.split() for run in runs] == [[b"pyarrow"], []]


def test_inspect(cli, write):
    path = write("Title\ndate,=flu,flat\n2020-01-12,<1,2\n2020-01-05,,2\n")
    assert cli("inspect", path, "--format", "csv").out == (
        "date,'=flu,flat\n2020-01-11,,2.0\n2020-01-18,0.5,2.0\n"
    )
    document = json.loads(cli("inspect", path, "--format", "json").out)
    assert (document["periods"], document["series"][0]["missing"]) == (2, 1)
    text = cli("inspect", path).out
    assert all(part in text for part in ("row 2", "Sunday", "half the bound", "constant"))
    stacked = cli("inspect", write(LONG), "--where", "region=South", "--where", "age=0-4")
    assert "118" in stacked.out
    assert cli("inspect").code == 2


def test_a_dataset_keeps_the_truth_beyond_its_queries(write):
    files = {"queries": write(weekly("2019-01-19", a=[1, 2]))}
    files["truth"] = write(weekly(ili=[1, 2, 3, 4, 5]), "truth.csv")
    for _ in ("read", "cached"):
        dataset = load_dataset(DataSettings(**files))
        assert dataset.truth.tolist() == [3, 4]
        assert dataset.figures.values[:, 0].tolist() == [1, 2, 3, 4, 5]
        np.testing.assert_array_equal(dataset.figures.ends[2:4], dataset.ends)
