"""Putting files together: downloads made again, other places, and copies of the truth."""

import datetime as dt
import os

import numpy as np
import pandas as pd
import pytest

from core.data.series.dataset import load_dataset
from core.data.series.reader import read_queries, read_truth
from core.data.settings import DataSettings
from core.engine import Engine
from core.export.tables import summary
from core.support.errors import InputError
from tests.data.test_series import noise, weekly
from tests.simulated import arguments, simulate


def read(*paths):
    return read_queries(paths, DataSettings())


def warnings(table):
    return [warning for reading in table.readings for warning in reading.warnings]


def test_the_newer_download_stands_and_the_older_only_extends_it_backwards(write):
    # The older one's last week was unfinished: it must not even set the scale.
    old = write(weekly(flu=[20, 40, 100, 7], cough=[1, 2, 3, 4]), "z.csv")
    new = write(weekly("2019-01-12", flu=[10, 25, 50, 100]), "a.csv")
    os.utime(new, (1e9, 1e9))
    for table in (read(old, new), read(new, old)):
        assert table.values[:, table.names.index("flu")].tolist() == [5, 10, 25, 50, 100]
        assert not warnings(table) and table.reports is None
    with pytest.raises(InputError, match="overlapping"):
        read(old, write(weekly("2019-03-02", flu=[5, 100])))


@pytest.mark.parametrize(
    "names", [("x", "x (1)"), ("x (9)", "x (10)"), ("mar", "may"), ("z 2019-01-21", "z 22.01.2019")]
)
def test_of_two_that_end_together_the_date_or_the_name_tells_the_newer(write, names):
    new = write(weekly(flu=[1, 2, 9]), f"{names[1]}.csv")
    old = write(weekly(flu=[1, 2, 3]), f"{names[0]}.csv")
    assert read(new, old).values[-1, 0] == read(old, new).values[-1, 0] == 9


def test_revised_counts_keep_their_scale_and_parts_go_end_to_end(write):
    write(weekly(views=[5, 60, 70, 10, 1]), "all/a.csv")
    write(weekly("2019-01-12", views=[60, 70, 12, 8, 9]), "all/b.csv")
    folder = write(weekly("2019-02-16", views=[3, 4]), "all/c.csv").parent
    assert read(folder).values[:, 0].tolist() == [5, 60, 70, 12, 8, 9, 3, 4]


def test_a_period_that_had_not_ended_when_downloaded_is_left_out(write):
    text = weekly(flu=[1, 2, 3])  # The last week ends on 19 January.
    assert len(read(write(text, "flu-2019-01-14.csv")).ends) == 2
    assert len(read(write(text, "flu-2019-01-21.csv")).ends) == 3
    assert len(read(write(text, "since-2019-01-05.csv")).ends) == 3
    rates = write(weekly(ili=[4, 5]), "truth.csv")
    for day, weeks in ((14, 2), (21, 3)):
        saved = dt.datetime(2019, 1, day, 7).timestamp()
        os.utime(path := write(text), (saved, saved))
        dataset = load_dataset(DataSettings(queries=path, truth=rates))
        assert (len(dataset.ends), warnings(dataset)) == (weeks, [])


def seasons(seed, count=60):
    return noise(seed, count) + 20 * np.sin(np.arange(count) / 8 + seed) ** 4


@pytest.mark.parametrize("names", [("AK", "TX"), ("flu_Alaska", "flu_Texas"), ("north", "south")])
def test_files_for_different_places_are_refused_by_name(write, names):
    first, second = (write(weekly(flu=seasons(n)), f"{name}.csv") for n, name in enumerate(names))
    with pytest.raises(InputError, match=f"{names[0]}.csv and .*{names[1]}.csv"):
        read(first, second)


def test_names_and_labels_tell_places_apart_however_alike_their_values(write):
    longer = weekly(flu=seasons(0, 61))
    with pytest.raises(InputError, match="named after different places"):
        read(write(weekly(flu=seasons(0)), "OK.csv"), write(longer, "TX.csv"))
    files = [write(weekly(geo=geo, flu=seasons(0)), f"x ({len(geo)}).csv") for geo in ("a", "bb")]
    with pytest.raises(InputError, match="for 'a' and 'bb'"):
        read(*files)
    files = [write(weekly(**{f"flu: ({at})": seasons(0)}), f"{at}.csv") for at in ("Ohio", "Utah")]
    assert read(*files).names == ("flu: (Ohio)", "flu: (Utah)")
    with pytest.raises(InputError, match="different places"):
        read(files[0], write(longer, "TX.csv"))


def test_the_file_for_the_place_of_the_truth_is_chosen(write):
    write(weekly(flu=seasons(0)), "all/AK.csv")
    write(weekly(cough=seasons(2)), "all/other.csv")
    folder = write(weekly(flu=seasons(1)), "all/TX.csv").parent
    rates = write(weekly(Alaska=noise(3), Texas=noise(4)), "truth.csv")
    dataset = load_dataset(DataSettings(queries=folder, truth=rates, truth_column="Texas"))
    assert dataset.names == ("flu", "cough")
    np.testing.assert_allclose(dataset.values[:, 0], seasons(1), 1e-6)


def test_batches_may_share_a_term_on_their_own_scales(write):
    first = write(weekly(flu=(seasons(0) * 3).round(), a=noise(1), b=noise(2)), "symptoms.csv")
    second = write(weekly(flu=(seasons(0) / 3).round(), c=noise(3), d=noise(4)), "remedies.csv")
    assert read(first, second).names == ("flu", "a", "b", "c", "d")


def test_a_truth_downloaded_again_is_revised_quietly_but_two_places_are_refused(write):
    write(weekly(region="Texas", ili=[1, 2, 3]), "truth/ILINet.csv")
    again = write(weekly(region="Texas", ili=[1, 2, 4, 5]), "truth/ILINet (1).csv")
    table = read_truth(again.parent, DataSettings())
    assert (table.values[:, 0].tolist(), warnings(table)) == ([1, 2, 4, 5], [])
    write(weekly("2020-01-04", region="Utah", ili=[1, 2]), "truth/ILINet (2).csv")
    with pytest.raises(InputError, match="'Texas' and 'Utah'"):
        read_truth(again.parent, DataSettings())


def test_dated_truths_of_two_names_are_not_taken_for_revisions(write):
    write(weekly(ili=noise(0, 9)), "truth/uphill-2019-03-08.csv")
    folder = write(weekly(ili=noise(1, 10)), "truth/downhill-2019-03-15.csv").parent
    with pytest.raises(InputError, match="other values for most"):
        read_truth(folder, DataSettings())


REPORT = {"ili": noise(0), "children": noise(5), "visits": noise(6)}
REVISED = np.r_[noise(0, 55), noise(0)[55:] * 0.9]
COPIES = {
    "a week older": weekly(**pd.DataFrame(REPORT)[:-1]),
    "all revised": weekly(**REPORT | {"ili": noise(0) * (1 + noise(7) / 200)}),
    "the last weeks": weekly("2020-01-25", **pd.DataFrame(REPORT)[55:]),
    "other headings": weekly(percent=REVISED.round(1), young=noise(5), total_patients=noise(6)),
    "another region": weekly(ili=noise(8), total_patients=noise(9)),
}


@pytest.mark.parametrize("copy", COPIES)
def test_no_column_of_another_copy_of_the_truth_is_a_query(write, copy):
    write(COPIES[copy], "all/last week.csv")
    folder = write(weekly(flu=noise(0) + noise(1) / 9), "all/trends.csv").parent
    rates = write(weekly(**REPORT), "truth.csv")
    dataset = load_dataset(DataSettings(queries=folder, truth=rates))
    assert (dataset.names, warnings(dataset)) == (("flu",), [])


def test_a_revised_or_late_copy_goes_but_the_queries_beside_it_stay(write):
    sparse = np.where(noise(0) > 6.5, noise(0) * 9 + noise(1), 0)
    late = np.r_[[np.nan] * 40, noise(0)[40:]]
    path = write(weekly(scaled=np.r_[7, noise(0)[1:]] * 30, late=late, sparse=sparse))
    dataset = load_dataset(DataSettings(queries=path, truth=write(weekly(ili=noise(0)), "t.csv")))
    assert dataset.names == ("sparse",)
    assert "'scaled', 'late'" in warnings(dataset)[0]


def test_one_long_download_does_not_disable_the_short_ones(tmp_path):
    usual = simulate()
    start = len(usual.ends) * 11 // 20
    values = usual.values.copy()
    values[:start, 1:] = np.nan
    settings = {"model": "elastic-net", "test_from": str(usual.ends[-30])}
    mixed = Engine().run(usual.changed(values=values).study(tmp_path, **settings))
    values[:start] = np.nan
    short = Engine().run(usual.changed(values=values).study(tmp_path, **settings))
    fitted = mixed.seasons[-1].selection.columns
    assert len(fitted) > 1 and f"{len(fitted)} fitted" in dict(summary(mixed))["Filters"]
    np.testing.assert_allclose(mixed.backtest.estimate[-30:], short.backtest.estimate[-30:], 0.02)


def test_the_weekly_routine_raises_no_warning(tmp_path, cli):
    usual, today = simulate(years=4), np.datetime64(dt.date.today())
    saturday = today - np.timedelta64(today.item().isoweekday() % 7 + 1, "D")
    usual = usual.changed(ends=usual.ends + (saturday - usual.ends[-1]))
    study, folder = usual.study(tmp_path), tmp_path / "downloads"
    folder.mkdir()
    rates, searches = (pd.read_csv(path, index_col=0) for path in (study.truth, *study.queries))
    for weeks_ago, copy in ((2, ""), (1, " (1)"), (0, " (2)")):
        window = searches[2 - weeks_ago : len(searches) - weeks_ago]
        (100 * window / window.max().max()).round().to_csv(folder / f"multiTimeline{copy}.csv")
        rates[: -1 - weeks_ago].to_csv(folder / f"ILINet{copy}.csv")
    words = arguments(study.changed(queries=folder, truth=folder / "ILINet (2).csv"))
    outcome = cli("nowcast", *words)
    assert (outcome.code, outcome.err) == (0, "")
    assert str(usual.ends[-1]) in outcome.out
