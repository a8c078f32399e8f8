"""A newest figure that cannot be right is named and left out, and a real surge is believed."""

import numpy as np
import pytest

from core.engine import Engine
from core.nowcast import nowcast
from tests.revised import SHARES, counts
from tests.simulated import FLU, simulate

RISING = 228


def until(data, stop):
    """With queries for one week more than the truth."""
    truth = np.append(data.truth[:stop], np.nan)
    return data.changed(ends=data.ends[: stop + 1], values=data.values[: stop + 1], truth=truth)


def found(data, folder, **settings):
    return nowcast(Engine(), data.study(folder, **settings), today=data.ends[-1].item())


@pytest.mark.parametrize("model", ["fusion", "ar"])
@pytest.mark.parametrize("age", [0, 1])
@pytest.mark.parametrize("factor", [10, 0.5, 0])
def test_a_wrong_figure_is_named_and_the_estimate_is_made_without_it(tmp_path, model, factor, age):
    data, row = until(simulate(), RISING), RISING - 1 - age
    wrong, absent = data.truth.copy(), data.truth.copy()
    wrong[row] *= factor
    absent[row] = np.nan
    ours = found(data.changed(truth=wrong), tmp_path / "wrong", model=model)
    expected = found(data.changed(truth=absent), tmp_path / "absent", model=model)
    assert f"figure for {data.ends[row]}" in ours.warnings[-1]
    assert ours.estimates[-1].quantiles == pytest.approx(expected.estimates[-1].quantiles)


def test_a_surge_that_the_queries_confirm_is_believed(tmp_path):
    data = until(simulate(), 210)
    data.truth[-2] *= 3
    data.values[-2:, : len(FLU)] *= 3
    assert not Engine().archive(data.study(tmp_path)).doubt


def test_no_clean_figure_is_doubted(tmp_path):
    engine, data = Engine(), simulate(3)
    study = data.study(tmp_path)
    assert not any(engine.archive(study.changed(as_of=end.item())).doubt for end in data.ends[60:])


def test_an_incomplete_tail_is_found_from_one_report(tmp_path):
    final = counts(simulate())
    data = until(final, RISING)
    data.truth[-5:-1] = (data.truth[-5:-1] * SHARES[::-1]).round()
    ours = found(data, tmp_path)
    assert "looks incomplete" in ours.warnings[-1]
    assert ours.estimates[-2].reported == data.truth[-2]
    assert ours.estimates[-1].lower < final.truth[RISING] < ours.estimates[-1].upper
    assert ours.estimates[-1].p_rise > 0.5


def test_a_percentage_never_passes_100(tmp_path):
    data = until(simulate(), RISING)
    data.truth[:] = np.minimum(data.truth * 99 / data.truth[-2], 99.5)
    study = data.study(tmp_path)
    assert nowcast(Engine(), study).estimates[-1].upper > 100
    study.truth.write_text(study.truth.read_text().replace("rate", "% positive"))
    assert max(nowcast(Engine(), study).estimates[-1].quantiles.values()) == 100
