import datetime as dt

from core.data.series.dataset import load_dataset
from core.study.file import open_study


def test_the_example_comes_with_a_study(cli, serve, tmp_path):
    assert cli("fetch", "example", "--base-url", serve((200, "Sign in"))[0]).code == 1
    assert not (tmp_path / "flutui-example").exists()
    correlate = "# Google Correlate\nDate,target,flu\n2011-01-02,1,2\n2011-01-09,2,-1\n"
    url, _ = serve((200, correlate), (200, "YEAR,WEEK,% WEIGHTED ILI\n2011,1,2.5\n2011,2,3\n"))
    assert cli("fetch", "example", "--base-url", url).code == 0
    study = open_study(tmp_path / "flutui-example" / "study.toml")
    dataset = load_dataset(study)
    assert (dataset.names, dataset.truth.tolist()) == (("flu",), [2.5, 3])
    assert study.test_from == dt.date(2010, 8, 1)
