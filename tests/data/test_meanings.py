"""What is known of a truth beside its figures: unit, subject, place, total and signals."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from core.data.series.dataset import load_dataset
from core.data.series.places import readable_names
from core.data.series.regions import load_regions
from core.data.settings import DataSettings
from core.support.errors import InputError
from tests.data.test_figures import ENDS, csv, epidemic

COUNTS, SHARES = epidemic(0), epidemic(1) / 3000


def stacked(heading="location", name="value", **series):
    parts = (pd.DataFrame({"date": ENDS, heading: at, name: each}) for at, each in series.items())
    return csv(pd.concat(parts))


@pytest.mark.parametrize(
    ("file", "columns", "unit", "subject"),
    [
        ("t", {"pct_ed_visits_influenza": SHARES}, "percent", "flu emergency visits"),
        (
            "t",
            {"target": "wk inc covid hosp", "value": COUNTS},
            "count",
            "COVID-19 hospital admissions",
        ),
        (
            "t",
            {"target": "rsv prop ed visits", "value": SHARES},
            "proportion",
            "RSV emergency visits",
        ),
        ("t", {"RatePer100000": COUNTS, "disease": "Influenza-like illness"}, "per-100000", "ILI"),
        ("target-ed-visits-prop", {"value": SHARES}, "proportion", "emergency visits"),
        ("flu-prop", {"value": SHARES * 100}, "unknown", "flu"),
        ("flu_and_rsv", {"rate": COUNTS}, "unknown", ""),
    ],
)
def test_unit_and_subject(write, file, columns, unit, subject):
    settings = DataSettings(truth=write(csv(date=ENDS, **columns), f"{file}.csv"))
    for dataset in (load_dataset(settings), load_dataset(settings)):
        assert (dataset.unit, str(dataset.subject)) == (unit, subject)


def test_a_given_unit_stands_unless_it_cannot_be_right(write):
    settings = DataSettings(truth=write(csv(date=ENDS, value=COUNTS)), unit="per-100000")
    assert load_dataset(settings).unit == "per-100000"
    with pytest.raises(InputError, match="at most 1"):
        load_dataset(settings.changed(unit="proportion"))


@pytest.mark.parametrize(
    ("codes", "names"),
    [
        (["05", "48", "US"], ["Arkansas", "Texas", "United States"]),
        (["SP", "RR", "PA"], ["São Paulo", "Roraima", "Pará"]),
        (["DE", "FR", "IT", "NL"], ["Germany", "France", "Italy", "Netherlands"]),
        (["1", "2", "4"], ["1", "2", "4"]),
        (["%ILI tx", "%ILI ny"], ["Texas", "New York"]),
        (["A", "B"], ["A", "B"]),
    ],
)
def test_names_for_codes(codes, names):
    assert list(readable_names({code: (code,) for code in codes}, False).values()) == names


def test_populations_from_a_file_in_any_spelling_or_from_a_column(write):
    truth = write(stacked(**{"48": COUNTS, "39": epidemic(2), "49": epidemic(3)}))
    sizes = write("fips;name;Population\nx;Texas;31.000.000\ny;Ohio;12.000.000\n", "p.csv")
    found = load_regions(DataSettings(truth=truth, population=sizes))
    assert [each.place.population for each in found.datasets.values()] == [31e6, 12e6, None]
    assert "'49'" in found.warnings[0]
    alone = load_dataset(DataSettings(truth=truth, where="location=48", population=sizes)).place
    assert (alone.name, alone.population) == ("Texas", 31e6)
    own = write(csv(date=ENDS, cases=COUNTS, population=5000), "own.csv")
    assert load_dataset(DataSettings(truth=own)).place.population == 5000


@pytest.mark.parametrize(
    ("name", "extra", "chosen", "expected"),
    [
        ("US", 0, ["all"], ("US", True)),
        ("US", 500, ["all"], ("US", False)),
        ("US", 0, ["US", "TX"], ("US", False)),
        ("Whole", 0, ["all"], ("Whole", True)),
        ("CA", 1, ["all"], (None, False)),
    ],
)
def test_the_total(write, name, extra, chosen, expected):
    parts = {"TX": COUNTS, "OH": epidemic(2)}
    truth = write(stacked(**parts, **{name: sum(parts.values()) + extra}))
    found = load_regions(DataSettings(truth=truth), chosen)
    assert (found.total, found.adds_up) == expected
    assert found.datasets[name].place.is_total == (found.total == name)


@pytest.mark.parametrize("chosen", [["all"], ["TX", "OH"]])
def test_national_queries_serve_the_states_beside_a_national_row(write, tmp_path, chosen):
    (tmp_path / "us-data").mkdir()
    national = write(csv(date=ENDS, fever=epidemic(4)), "us-data/searches.csv")
    own = write(stacked("state", "cough", Texas=epidemic(5), Ohio=epidemic(6)), "states.csv")
    truth = write(stacked(TX=COUNTS, OH=epidemic(2), US=epidemic(3)))
    found = load_regions(DataSettings(queries=[national, own], truth=truth), chosen)
    assert found.datasets["TX"].names == found.datasets["OH"].names == ("cough", "fever")


def test_queries_with_no_figures(write):
    queries = write(stacked("state", "cough", Texas=epidemic(5), Ohio=epidemic(6)), "q.csv")
    alone = load_dataset(DataSettings(queries=queries, where="state=Ohio"))
    assert (alone.has_figures, len(alone.truth)) == (False, len(ENDS))
    assert list(load_regions(DataSettings(queries=queries)).datasets) == ["Texas", "Ohio"]
    truth = write(stacked(TX=COUNTS, UT=epidemic(2)))
    found = load_regions(DataSettings(queries=queries, truth=truth)).datasets
    assert {name: each.has_figures for name, each in found.items()} == {
        "TX": True,
        "UT": True,
        "Ohio": False,
    }


def test_empty_figures_are_none_but_a_faulty_one_is_a_problem(write):
    queries = write(stacked("state", "cough", Texas=epidemic(5), Ohio=epidemic(6)), "q.csv")
    truth = write(csv(date=ENDS, TX=np.nan, OH=["1.2.3", *COUNTS[1:]], UT=epidemic(2)))
    found = load_regions(DataSettings(queries=queries, truth=truth))
    assert (found.datasets["TX"].has_figures, list(found.problems)) == (False, ["OH"])


def test_a_subfolder_that_is_not_read_is_named(write, tmp_path):
    (tmp_path / "q/more").mkdir(parents=True)
    write(csv(date=ENDS, flu=COUNTS), "q/a.csv")
    write(csv(date=ENDS, cough=SHARES), "q/more/b.csv")
    assert "date: 'more'" in str(load_dataset(DataSettings(queries=tmp_path / "q")).readings)


@pytest.mark.parametrize("names", [("TX", "OH"), ("north", "south")])
def test_with_no_truth_files_name_the_regions(write, names):
    files = [write(csv(date=ENDS, flu=epidemic(n)), f"q_{at}.csv") for n, at in enumerate(names)]
    assert tuple(load_regions(DataSettings(queries=files)).datasets) == names
    with pytest.raises(InputError, match="No query file names a region"):
        load_regions(DataSettings(queries=write(csv(date=ENDS, flu=COUNTS), "searches.csv")))


def test_a_column_of_levels_is_asked_about(write):
    levels = {"us": "nation", "tx": "state", "ny": "state", "1": "hhs", "2": "hhs"}
    rows = (
        pd.DataFrame({"date": ENDS, "geo_type": level, "geo_value": at, "value": SHARES})
        for at, level in levels.items()
    )
    settings = DataSettings(truth=write(csv(pd.concat(rows))))
    with pytest.raises(InputError, match="--where geo_type=state or --where geo_type=hhs"):
        load_regions(settings)
    assert load_regions(settings.changed(where="geo_type!=hhs")).total == "us"


def test_a_signal_with_a_column_for_each_region(write):
    signal = write(csv(date=ENDS, Texas=SHARES, Ohio=SHARES + 1, Utah=SHARES + 2), "visits.csv")
    truth = write(csv(date=ENDS, TX=COUNTS, OH=epidemic(2)))
    (alone,) = load_dataset(DataSettings(truth=truth, truth_column="OH", signal=signal)).signals
    (among,) = load_regions(DataSettings(truth=truth, signal=signal)).datasets["OH"].signals
    assert alone.names == among.names == ("visits",)
    np.testing.assert_allclose([alone.values[:, 0], among.values[:, 0]], [SHARES + 1] * 2)


def test_signals_go_to_their_regions(write):
    truth = write(stacked(**{"48": COUNTS, "39": epidemic(2)}))
    days = pd.date_range("2021-06-01", periods=40, freq="3D")
    signals = [
        write(stacked("state", Texas=SHARES, Utah=SHARES + 1), "visits.csv"),
        write(csv(date=days, flu=SHARES[:40], rsv=SHARES[1:41], population=9), "water.csv"),
    ]
    settings = DataSettings(truth=truth, signal=signals)
    found = load_regions(settings).datasets
    assert [each.names[0] for each in found["48"].signals] == ["visits", "flu", "rsv"]
    assert [each.names[0] for each in found["39"].signals] == ["flu", "rsv"]
    assert "'visits' has no rows" in str(found["39"].readings)
    alone = load_dataset(settings.changed(where="location=48", signal_column="rsv"))
    visits, water = alone.signals
    np.testing.assert_allclose(visits.values[:, 0], SHARES)
    assert (water.names, water.frequency, str(water.ends[0])) == (("rsv",), "daily", "2021-06-01")


@pytest.mark.parametrize(
    ("text", "chosen", "message"),
    [
        (csv(date=ENDS, x=COUNTS / 7), {}, "copy of the truth"),
        (csv(date=pd.date_range("2022", periods=20, freq="MS"), x=SHARES[:20]), {}, "monthly"),
        (csv(date=ENDS, x=SHARES), {"signal_column": "y"}, "No signal file has values"),
        (csv(date=ENDS, x=SHARES), {"signal_where": "a=b"}, "No signal file has a column"),
        (stacked(TX=SHARES, OH=SHARES + 1), {}, "--signal-where location=TX"),
    ],
    ids=["copy", "slow", "column", "where", "several"],
)
def test_signals_that_are_refused(write, text, chosen, message):
    truth, signal = write(csv(date=ENDS, cases=COUNTS)), write(text, "s.csv")
    with pytest.raises(InputError, match=message):
        load_dataset(DataSettings(truth=truth, signal=signal, **chosen))


def test_a_measurement_among_the_queries_gets_a_note(queries):
    read = queries(csv(date=ENDS, nssp_pct=SHARES, **{"wastewater smell": COUNTS}))
    assert "such as 'nssp_pct' with --signal" in str(read.readings)


def test_parquet_decimals_and_the_index_of_pandas(queries):
    values = [Decimal("1.500"), Decimal("0.000"), Decimal("12.250"), None]
    frame = pd.DataFrame({"date": ENDS[:4], "flu": values}, [7, 3, 9, 3])
    read = queries(frame.to_parquet())
    assert read.names == ("flu",)
    np.testing.assert_array_equal(read.values[:, 0], [1.5, 0, 12.25, np.nan])
