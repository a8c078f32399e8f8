"""Every region of a study, with its queries matched to it in any spelling."""

import numpy as np
import pandas as pd
import pytest

from core.data.series.dataset import load_dataset
from core.data.series.places import Places
from core.data.series.regions import load_regions
from core.data.settings import DataSettings
from core.support.errors import InputError
from tests.data.test_series import noise, weekly

RATES = {"Texas": noise(0), "New York": noise(1)}
FLU = {"Texas": noise(2), "New York": noise(3)}


def long(series, label="state", name="value", spelled=None):
    parts = [
        weekly(**{label: text, name: values}).splitlines()
        for text, values in zip(spelled or series, series.values(), strict=True)
    ]
    return "\n".join([parts[0][0], *(line for part in parts for line in part[1:])])


@pytest.fixture
def load(write, tmp_path):
    def load(files, regions=("all",), **chosen):
        for name, text in ({"truth/t.csv": weekly(**RATES)} | files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            if text:
                write(text, name)
        queries = [tmp_path / "q"] * (tmp_path / "q").exists()
        return load_regions(
            DataSettings(queries=queries, truth=tmp_path / "truth", **chosen), regions
        )

    return load


@pytest.mark.parametrize(
    ("regions", "text", "expected"),
    [
        *((["TX", "NY"], text, "TX") for text in ("tx", "Texas", "US-TX", "48")),
        (["06", "11", "US"], "District of Columbia", "11"),
        (["6", "48"], "California", "6"),
        (["06", "11", "US"], "United States", "US"),
        (["%ILI tx", "%ILI ny"], "Texas", "%ILI tx"),
        (["SP", "PA", "RR"], "State of Pará", "PA"),
        (["SP", "PA", "RR"], "Pennsylvania", None),
        (["Bayern", "Hessen"], "Bavaria", "Bayern"),
        (["Georgia", "Texas", "Ohio"], "GA", "Georgia"),
        (["Georgia", "Texas", "Ohio"], "GE", None),
        (["Germany", "France"], "DE", "Germany"),
        (["TX", "Texas"], "48", None),
        (["Area 1", "Area 2"], "Alabama", None),
        (["New York", "Texas"], "New York City", None),
        (["Texas"], "Texsa", None),
    ],
)
def test_spellings_of_a_region(regions, text, expected):
    assert Places(regions).find(text) == expected


def test_places_in_the_names_of_files():
    places = Places(["Virginia", "Oregon", "Texas"])
    assert places.named_in("flu_West_Virginia") == "West Virginia"
    assert places.named_in("downloads/TX/multiTimeline (41)") == "TX"
    assert places.named_in("time_series_US-TX_20040101-0000") == "US TX"
    assert places.named_in("cold_or_flu") is None


QUERIES = {
    "files": {"q/TX.csv": weekly(flu=noise(2)), "q/flu_new_york.csv": weekly(flu=noise(3))},
    "folders": {"q/48/x.csv": weekly(flu=noise(2)), "q/36/x.csv": weekly(flu=noise(3))},
    "labels": {"q/x.csv": long(FLU, "geo", "flu", ["US-TX", "US-NY"])},
    "labels with any heading": {"q/x.csv": long(FLU, "estado", "flu")},
    "trends": {"q/x.csv": weekly(**{f"flu: ({at})": values for at, values in FLU.items()})},
}
TRUTHS = {
    "wide": {},
    "long": {"truth/t.csv": long(RATES)},
    "files": {"truth/t.csv": ""} | {f"truth/ili_{at}.csv": weekly(ili=RATES[at]) for at in RATES},
}


@pytest.mark.parametrize("truth", TRUTHS)
@pytest.mark.parametrize("queries", QUERIES)
def test_every_layout_gives_the_same_datasets(load, queries, truth):
    files = QUERIES[queries] | TRUTHS[truth] | {"q/zz.csv": weekly(cough=noise(4))}
    for found in (load(files), load(files)):
        assert ({*found.datasets}, found.problems, found.warnings) == ({*RATES}, {}, ())
        for region, dataset in found.datasets.items():
            assert dataset.names == ("flu", "cough") and dataset.values.flags.f_contiguous
            np.testing.assert_allclose(dataset.values, np.c_[FLU[region], noise(4)], 1e-6)
            np.testing.assert_array_equal(dataset.truth, RATES[region])


def test_bad_missing_and_unknown_regions_stop_no_other(load):
    rates = RATES | {"Ohio": noise(5), "Utah": np.nan}
    files = {f"q/{name}.csv": weekly(flu=noise(2)) for name in ("TX", "FL", "Gotham", "US")}
    files |= {"q/NY.csv": weekly(flu=[*noise(3), "oops"]), "truth/t.csv": weekly(**rates)}
    found = load(files)
    assert found.datasets["Texas"].names == ("flu", "flu (US)")
    assert found.datasets["Ohio"].names == ("flu (US)",)
    assert "oops" in found.problems["New York"] and "no values" in found.problems["Utah"]
    assert "matches 'q/Gotham'" in found.warnings[0]
    assert found.datasets["FL"].names == ("flu", "flu (US)")
    assert not found.datasets["FL"].has_figures


@pytest.mark.parametrize("layout", ["long truth", "long queries", "wide truth", "wide queries"])
def test_a_bad_cell_in_a_shared_file_stops_only_its_region(load, layout):
    series = RATES if "truth" in layout else FLU
    series = series | {"Texas": ["1.2.3", *series["Texas"][1:]]}
    if layout == "wide queries":
        series = {f"flu: ({region})": values for region, values in series.items()}
    text = long(series) if "long" in layout else weekly(**series)
    found = load({"truth/t.csv" if "truth" in layout else "q/all.csv": text})
    assert list(found.datasets) == ["New York"]
    assert "row 2 has '1.2.3'" in found.problems["Texas"]


def test_chosen_regions_and_those_without_queries(load):
    assert [each.names for each in load({}).datasets.values()] == [(), ()]
    found = load({"q/TX.csv": weekly(flu=noise(2))}, ["NY", "48", "Texsa"])
    assert [each.names for each in found.datasets.values()] == [(), ("flu",)]
    assert found.warnings == ("No queries were found for 'New York'.",)
    assert "Did you mean 'Texas'" in found.problems["Texsa"]
    with pytest.raises(InputError, match="no region 'Ohio'"):
        load({}, ["Ohio"])
    with pytest.raises(InputError, match="--where age=0"):
        load({}, where="age=0")


def test_real_regions_equal_studies_of_one(reference):
    folder = reference / "data/dengue"
    settings = DataSettings(queries=folder / "searches.parquet", truth=folder / "cases.parquet")
    found = load_regions(settings)
    assert list(found.datasets) == pd.read_parquet(settings.truth).state.unique().tolist()
    ours, alone = found.datasets["RR"], load_dataset(settings.changed(where="state=RR"))
    np.testing.assert_array_equal(ours.values, alone.values)
    np.testing.assert_equal(vars(ours.reports), vars(alone.reports))
    np.testing.assert_equal(vars(ours.figures.reports), vars(alone.figures.reports))
