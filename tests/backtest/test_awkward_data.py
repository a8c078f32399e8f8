"""Whatever the series, every model gives finite, ordered estimates or one clear refusal."""

import numpy as np
import pytest

from core.engine import Engine
from core.export.report import report_html
from core.regressors import MODELS
from core.support.errors import InputError
from tests.simulated import simulate

ROWS = np.arange(156)
CASES = {
    "one query": lambda d: d.changed(values=d.values[:, [0, 12]], names=("flu", "pizza")),
    "standardised truth": lambda d: d.changed(truth=(d.truth - 2) / 1.5),
    "standardised queries": lambda d: d.changed(values=(d.values - 40) / d.values.std(axis=0)),
    "rare counts": lambda d: d.changed(truth=np.floor(d.truth / 3), values=np.floor(d.values / 60)),
    "huge units": lambda d: d.changed(truth=d.truth * 1e9, values=d.values * 1e12),
    "tiny units": lambda d: d.changed(truth=d.truth * 1e-7, values=d.values * 1e-10),
    "winter only": lambda d: d.changed(truth=np.where((ROWS - 10) % 52 > 30, np.nan, d.truth)),
    "a long outage": lambda d: d.changed(
        values=np.where((ROWS // 8 == 15)[:, None], np.nan, d.values)
    ),
    "a late truth": lambda d: d.changed(truth=np.where(ROWS > 140, np.nan, d.truth)),
    "flat at first": lambda d: d.changed(truth=np.where(ROWS < 110, 1, d.truth)),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("model", MODELS)
def test_estimates_are_sound(tmp_path, model, case):
    data = CASES[case](simulate(years=3))
    last = np.flatnonzero(np.isfinite(data.truth))[-1]
    first = data.ends[last - (3 if model in ("argo", "fusion", "ar") else 45)].item()
    engine = Engine()
    try:
        result = engine.run(data.study(tmp_path, model=model, test_from=first))
    except InputError as error:
        assert (case, "constant" in str(error)) == ("flat at first", True)
        return
    rows, backtest = np.concatenate([result.scored, result.pending]), result.backtest
    assert np.isfinite(backtest.quantiles[rows]).all()
    assert (np.diff(backtest.quantiles[rows]) >= 0).all()
    assert (backtest.lower[rows] <= backtest.estimate[rows]).all()
    assert np.abs(backtest.estimate[rows]).max() < 3 * np.nanmax(data.truth)
    assert all(np.isfinite(share.percent) for share in engine.shares(result, rows[-1]))
    assert "nan" not in report_html(result)
