"""Real files against a separate reading with pandas, epiweeks and calamine."""

import numpy as np
import pandas as pd
import pytest
from epiweeks import Week
from python_calamine import CalamineWorkbook

from core.data.series.outages import without_outages
from core.data.series.reader import read_panel, read_queries, read_truth
from core.data.settings import DataSettings
from core.support.errors import InputError


def sheet_rows(path, name):
    return (
        CalamineWorkbook.from_path(path)
        .get_sheet_by_name(name, load_merged_cells=False)
        .to_python()
    )


def assert_agrees(table, ends, expected):
    expected = pd.DataFrame(expected).set_axis(pd.DatetimeIndex(ends))
    assert expected.index.isin(pd.DatetimeIndex(table.ends)).all()
    placed = expected.reindex(pd.DatetimeIndex(table.ends)).to_numpy(float)
    np.testing.assert_allclose(table.values, placed, rtol=1e-12)


@pytest.mark.parametrize(
    ("pattern", "skipped", "first_column", "to_end"),
    [
        ("data/us-national/correlate-*.csv", 11, 1, 6),
        ("data/us-national/trends.csv", 0, 0, 0),
        ("data/us-national/GFT.csv", 11, 0, 6),
        ("data/us-states/*.csv.gz", 0, 0, 6),
        ("data/us-states/ili.csv", 0, 0, 6),
        ("formats/truth/GFT_us.txt", 11, 0, 6),
        ("formats/queries/trends_*weekly*.csv", 2, 0, 6),
        ("formats/queries/trends_en_daily.csv", 2, 0, 0),
        ("formats/queries/trends_*monthly*.csv", 2, 0, "month"),
        ("formats/queries/trends_title*.csv", 0, 0, "month"),
        ("formats/queries/time_series_*.csv", 0, 0, "month"),
    ],
)
def test_wide_files(reference, pattern, skipped, first_column, to_end):
    paths = list(reference.glob(pattern))
    assert paths
    for path in paths:
        frame = pd.read_csv(path, skiprows=skipped, index_col=0, skipinitialspace=True, dtype=str)
        shift = pd.offsets.MonthEnd(0) if to_end == "month" else pd.Timedelta(days=to_end)
        cells = frame.iloc[:, first_column:].to_numpy(object)
        cells[(cells == "<1") | (cells == "<\xa01")] = 0.5
        if path.name in ("GFT.csv", "ili.csv"):
            # These hold rates, a few of which would be outages if they were queries.
            cells = without_outages(cells.astype(float))
        assert_agrees(
            read_queries([path], DataSettings()), pd.to_datetime(frame.index) + shift, cells
        )


@pytest.mark.parametrize(
    ("name", "region", "column"),
    [
        ("data/us-national/ILINet.csv", "X", "% WEIGHTED ILI"),
        ("formats/truth/ILINet_hhs.csv.gz", "Region 4", "% WEIGHTED ILI"),
        ("formats/truth/ILINet_states.csv.gz", "Texas", "%UNWEIGHTED ILI"),
    ],
)
def test_ilinet(reference, name, region, column):
    frame = pd.read_csv(reference / name, skiprows=1).query("REGION == @region")
    ends = [Week(*week).enddate() for week in frame[["YEAR", "WEEK"]].to_numpy().tolist()]
    rates = pd.to_numeric(frame[column], errors="coerce").mask(frame["TOTAL PATIENTS"] == 0)
    assert_agrees(read_truth(reference / name, DataSettings(where=f"REGION={region}")), ends, rates)


def test_other_truths(reference):
    frame = pd.read_csv(path := reference / "data/england/England_ILIrates.csv")
    ends = pd.to_datetime(frame.ISOWeekEndDate, dayfirst=True)
    assert_agrees(read_truth(path, DataSettings()), ends, frame.RatePer100000)

    frame = pd.read_csv(path := reference / "formats/truth/FluNetInteractiveReport.csv", skiprows=3)
    assert_agrees(
        read_truth(path, DataSettings(truth_column="ALL_INF")), frame.EDATE, frame.ALL_INF
    )

    frame = pd.read_csv(path := reference / "formats/truth/cdcfluview_R_export.csv")
    ends = pd.to_datetime(frame.week_start) + pd.Timedelta(days=6)
    rates = frame.weighted_ili.where(frame.total_patients > 0)
    assert_agrees(read_truth(path, DataSettings()), ends, rates)

    chosen = {"countryname": "Austria", "indicator": "ILIconsultationrate", "age": "total"}
    frame = pd.read_csv(path := reference / "formats/truth/ecdc_erviss.csv.gz")
    frame = frame[(frame[list(chosen)] == pd.Series(chosen)).all(axis=1)]
    table = read_truth(path, DataSettings(where=[f"{k}={v}" for k, v in chosen.items()]))
    assert_agrees(table, pd.to_datetime(frame.yearweek + "-7", format="%G-W%V-%u"), frame.value)


def test_long_files(reference):
    frame = pd.read_parquet(path := reference / "formats/queries/health_trends_long.parquet")
    ended = pd.to_datetime(frame.date) + pd.Timedelta(days=6) <= pd.to_datetime(frame.retrieved)
    means = frame[ended].query("location == 'US-CA'").groupby("date").value.mean()
    table = read_queries([path], DataSettings(where="location=US-CA"))
    assert table.names == ("Naloxone",)
    assert_agrees(table, pd.to_datetime(means.index) + pd.Timedelta(days=6), means)

    frame = pd.read_csv(path := reference / "formats/queries/google_symptoms.csv")
    frame = frame.query("sub_region_1 == 'Maine'")
    table = read_queries([path], DataSettings(where="sub_region_1=Maine"))
    ends = pd.to_datetime(frame.date) + pd.Timedelta(days=6)
    assert_agrees(table, ends, frame[[f"symptom:{name}" for name in table.names]])
    assert len(table.names) == 422

    table = read_panel(path := reference / "data/panels/california_prop99.csv", DataSettings())
    frame = pd.read_csv(path, sep=";").pivot(index="Year", columns="State", values="PacksPerCapita")
    assert_agrees(table, [f"{year}-12-31" for year in frame.index], frame[list(table.names)])


def test_ukhsa_workbooks(reference):
    path, sheet = reference / "formats/truth/ukhsa_2023_w4.ods", "Figure_31&32__Primary_care"
    with pytest.raises(InputError, match="--sheet"):
        read_truth(path, DataSettings())
    table = read_truth(path, DataSettings(sheet="primary care", truth_column="ILI rate"))
    rows = sheet_rows(path, sheet)[7:]
    ends = [(Week(2022, 4, "iso") + step).enddate() for step in range(52)]
    assert_agrees(table, ends, [row[1] for row in rows])

    path = reference / "formats/truth/phe_2018-19_strict.xlsx"
    rows = sheet_rows(path, "RCGP")[8:]
    rates = {
        Week(year + (row[0] < 40), int(row[0]), "iso").enddate(): row[column]
        for column, year in enumerate((2010, 2018, 2019), 1)
        for row in rows
        if row[column] != ""
    }
    assert_agrees(read_truth(path, DataSettings(sheet="RCGP")), list(rates), list(rates.values()))
