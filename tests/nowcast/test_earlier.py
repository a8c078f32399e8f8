import datetime as dt

import pytest

from core.engine import Engine
from core.nowcast import nowcast
from core.nowcast.earlier import earlier_estimate
from tests.nowcast.test_nowcast import run, waiting
from tests.revised import counts, reports_of, with_reports
from tests.simulated import simulate


def looking_back(study):
    engine = Engine()
    return earlier_estimate(nowcast(engine, study).result, engine.dataset(study))


@pytest.mark.parametrize(("pending", "model"), [(1, "fusion"), (3, "fusion"), (2, "ridge")])
def test_it_is_what_a_run_on_last_weeks_files_gave(tmp_path, pending, model):
    then = run(waiting(pending, stop=179), tmp_path / "then", model=model)
    now = waiting(pending, stop=180).study(tmp_path / "now", model=model)
    assert looking_back(now) == pytest.approx(then.estimates[-1].estimate)


def test_with_report_dates_it_is_what_as_of_gives(tmp_path):
    data = counts(simulate(years=2.45))
    study = with_reports(data, reports_of(data, 110), tmp_path)
    then = nowcast(Engine(), study.changed(as_of=data.ends[-2].item() + dt.timedelta(1)))
    assert looking_back(study) == pytest.approx(then.estimates[-1].estimate)


def test_there_is_none_with_nothing_pending(tmp_path):
    assert looking_back(waiting(0, stop=100).study(tmp_path)) is None
