"""Regions whose queries or figures do not end when the others' do."""

import numpy as np
import pytest

from core.engine import Engine
from core.export.bulletin import full_bulletin
from core.nowcast import nowcast, nowcast_regions
from tests.regional import regional_data, regional_study


@pytest.fixture
def data():
    return dict(list(regional_data().items())[:4])


def cut_searches(study, region, weeks):
    file = study.queries[0] / f"{region}.csv"
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:-weeks]))


@pytest.mark.parametrize("weeks", [1, 20])
def test_old_or_missing_searches_leave_an_estimate_from_the_figures(data, tmp_path, weeks):
    newest, engine = data["Ohio"].ends[-1].item(), Engine()
    study = regional_study(data, tmp_path, as_of=(data["Ohio"].ends[-1] + 2).item(), horizon=2)
    cut_searches(study, "Ohio", weeks)
    (study.queries[0] / "Utah.csv").unlink()
    regional = nowcast_regions(engine, study)
    for name, each in regional.found.items():
        assert [period.horizon for period in each.periods] == [0, 1, 2]
        assert each.estimates[0].date == newest and each.last_truth == pytest.approx(
            data[name].truth[-2]
        )
    assert "from the official figures alone" in regional.found["Ohio"].stale[0]
    bulletin = full_bulletin(engine, regional)
    checks = {each.name: [check.label for check in each.checks] for each in bulletin.regions}
    assert (checks["Ohio"], checks["Utah"]) == (["old searches"], ["no searches"])
    assert any("outlook for 2 weeks later" in sentence for sentence in bulletin.summary)
    assert len(engine.region("Ohio").run(study).dataset.names) > 0


def test_a_region_behind_in_both_has_one_figure_for_its_pending_week(data, tmp_path):
    data["Ohio"].truth[-2:] = np.nan
    study, ohio = regional_study(data, tmp_path), Engine().region("Ohio")
    cut_searches(study, "Ohio", 1)
    earlier, newest = nowcast(ohio, study).estimates
    assert newest.date == data["Ohio"].ends[-1].item()
    assert ohio.run(study).backtest.estimate[-1] == earlier.estimate


def test_one_region_shows_its_newest_figure_when_its_searches_are_older(data, tmp_path):
    study = regional_study(data, tmp_path)
    cut_searches(study, "Ohio", 20)
    found = nowcast(Engine().region("Ohio"), study.changed(regions="Ohio"))
    assert not found.estimates and found.last_date == data["Ohio"].ends[-2].item()


def test_a_mistyped_date_takes_only_its_own_regions_outlook(data, tmp_path):
    study = regional_study(data, tmp_path, horizon=2)
    with study.truth.open("a") as file:
        print(data["Ohio"].ends[-1] + 40 * 7, "Ohio", 2, sep=",", file=file)
    found = nowcast_regions(Engine(), study).found
    assert [name for name, each in found.items() if not each.outlook] == ["Ohio"]
    assert "stands alone" in found["Ohio"].warnings[-1]
    assert found["Ohio"].estimates[-1].date == found["Utah"].estimates[-1].date


def test_a_name_with_a_comma_can_be_picked(data, tmp_path):
    study = regional_study({"Bonaire, Saba": data["Ohio"], "Aruba": data["Utah"]}, tmp_path)
    regions = Engine().regions(study.changed(regions="Bonaire, Saba, Aruba"))
    assert list(regions.datasets) == ["Bonaire, Saba", "Aruba"] and not regions.problems
