import pytest

from core import Engine
from tests.regional import regional_data, regional_study
from tests.simulated import arguments


def test_the_text_has_each_regions_baselines_and_fits_a_terminal(tmp_path, cli):
    study = regional_study(regional_data(), tmp_path, test_from="2013-01-01")
    lines = cli("--batch", *arguments(study)).out.splitlines()
    baselines = Engine().region("Ohio").run(study).baselines.values()
    shown = next(line for line in lines if "Ohio" in line).split()[-3:]
    errors = [each.metrics.mae for each in baselines]
    assert list(map(float, shown)) == pytest.approx(errors, rel=0.01)
    assert max(map(len, lines)) <= 80
