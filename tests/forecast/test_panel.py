"""The panel's snapshots, the forecast table, and a total that agrees with its parts."""

import numpy as np
import pandas as pd
import pytest

from core import Engine, Study
from core.forecast_table import ForecastTable
from core.metrics.intervals import LEVELS
from core.nowcast import nowcast_regions
from core.panel.panel import Panel
from core.review import review
from tests.simulated import simulate

DATA = simulate(years=2.4)


def counts():
    rng = np.random.default_rng(0)
    sizes = {"Texas": 90, "Ohio": 40, "Utah": 9}
    columns = {name: rng.poisson(size * DATA.truth) for name, size in sizes.items()}
    table = pd.DataFrame(columns, pd.Index(DATA.ends, name="week ending"), dtype=float)
    return table.assign(US=table.sum(axis=1))


def panel_of(table, **settings):
    engine, study = Engine(), Study(truth=table, regions="all", **settings)
    return Panel({name: engine.region(name).archive(study) for name in table})


@pytest.mark.parametrize("delay", [1, 3])
def test_a_snapshot_holds_the_figures_that_were_due_and_no_others(delay):
    table = counts()
    table.iloc[:20, 1] = np.nan
    snapshot = panel_of(table, truth_delay=delay).as_of(DATA.ends[60])
    table.iloc[61 - delay :] = np.nan
    np.testing.assert_array_equal(snapshot.figures, table)
    np.testing.assert_array_equal(snapshot.final_figures(), table)


def test_a_region_that_had_not_begun_is_not_in_a_snapshot():
    table = counts()
    table.iloc[:70, 2] = np.nan
    assert np.isnan(panel_of(table).as_of(DATA.ends[60]).figures[:, 2]).all()


@pytest.mark.parametrize("surge", [1, 4])
def test_a_total_is_the_sum_of_its_parts_at_every_horizon(tmp_path, surge):
    table = counts()[:-1].drop(columns="US")
    table.iloc[-2:, 0] *= surge
    table["US"] = table.sum(axis=1)
    study = DATA.study(tmp_path).changed(truth=table, regions="all", horizon=3)
    found = nowcast_regions(Engine(), study).found
    estimates = pd.DataFrame({name: each.table.estimate for name, each in found.items()})
    assert len(estimates) == 4
    assert estimates["US"].tolist() == pytest.approx(estimates.drop(columns="US").sum(axis=1))
    total = found["US"].table
    assert (total.lower < total.estimate).all() and (total.estimate < total.upper).all()
    assert total.quantiles[:, 11] == pytest.approx(total.estimate)


def test_so_it_is_in_the_outlooks_backtest():
    study = Study(truth=counts(), regions="all", horizon=2, test_from=DATA.ends[-5].item())
    medians = review(Engine(), study).of().table.long().query("quantile == 0.5")
    table = medians.pivot(index=["origin", "date"], columns="region", values="value")
    assert (table["US"] == table.drop(columns="US").sum(axis=1)).all()


def test_the_long_table_has_a_row_for_each_quantile():
    days = np.array(["2025-01-04", "2025-01-11"], "M8[D]")
    quantiles = np.outer([1, 10], LEVELS)
    keys = {"region": "Oak", "origin": days[0], "model": "fusion"}
    table = ForecastTable.of(quantiles, date=days, horizon=[0, 1], estimate=[0.5, 5], **keys)
    long = ForecastTable.joined([table[:1], table[1:], ForecastTable.joined([])]).long()
    assert list(long) == ["region", "origin", "date", "horizon", "model", "quantile", "value"]
    assert long.query("horizon == 1 and quantile == 0.25")["value"].item() == 2.5
