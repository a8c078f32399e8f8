"""Every output where there are no official figures: the search index, and borrowed regions."""

import json
import re

import numpy as np
import pytest

import flutui
from tests.regional import regional_data, regional_study
from tests.simulated import arguments, simulate

pytestmark = pytest.mark.filterwarnings("error")


def pages(folder):
    texts = [file.read_text() for file in folder.iterdir() if file.suffix in (".html", ".txt")]
    said = " ".join(" ".join(texts).split())
    assert not re.search(r"\b(nan|inf|None)\b(?! in)", said)
    return said


@pytest.fixture
def index(tmp_path):
    return arguments(simulate(years=3.45).study(tmp_path).changed(truth=None))


def test_batch_gives_the_index_of_every_period_and_no_errors(cli, index, tmp_path):
    done = cli(
        "--batch", *index, "--test-from", "2012-08-01", "--format=json", "--out", tmp_path / "o"
    )
    document = json.loads(done.out)
    assert (document["unit"], document["metrics"], document["unscored"]) == ("index", None, [])
    assert document["estimates"][0]["date"] == "2012-08-04" and len(document["estimates"]) > 40
    assert all(
        each["estimate"] >= 0 and each["unusual"] in (True, False) for each in document["estimates"]
    )
    for said in (document["verdict"], pages(tmp_path / "o"), cli("--batch", *index).out):
        assert "Nothing has checked" in said and "MAE" not in said and "Accuracy" not in said


def test_a_horizon_plays_no_part_in_the_backtest_of_an_index(cli, tmp_path):
    study = simulate(years=3.45).study(tmp_path).changed(truth=None, horizon=4)
    done = cli("--batch", *arguments(study), "--format=json", "--out", tmp_path / "o")
    document, run = json.loads(done.out), flutui.backtest(study)
    assert (done.code, document["unit"]) == (0, "index") and "outlook" not in document
    assert len(run.estimates) == len(document["estimates"]) > 0
    assert all("--horizon can play no part" in said for said in (done.err, " ".join(run.warnings)))


def test_a_nowcast_of_the_index_says_that_it_is_no_rate(cli, index, tmp_path):
    document = json.loads(cli("nowcast", *index, "--format=json", "--out", tmp_path / "o").out)
    newest = document["estimates"][-1]["estimate"]
    assert re.search(f"The search index (is|was) {newest:.0f}", document["headline"])
    assert document["last_official"] is None and "It is not a rate" in pages(tmp_path / "o")
    assert "Nothing has checked" in cli("nowcast", *index).out
    refused = cli("nowcast", *index, "--format=hubverse", "--location=US", "--target=wk inc ili")
    assert refused.code == 2 and "needs official figures" in refused.err


def test_a_borrowed_region_is_marked_and_kept_out_of_scores_and_hub_files(cli, tmp_path):
    data = dict(list(regional_data(years=2.42).items())[:3])
    *others, lacking = data
    data[lacking].truth[:] = np.nan
    words = arguments(regional_study(data, tmp_path).changed(test_from=None, test_to=None))
    for command in ("nowcast", "--batch"):
        document = json.loads(
            cli(command, *words, "--format=json", "--out", tmp_path / command.strip("-")).out
        )
        regions = document["regions"]
        assert [name for name, each in regions.items() if each["borrowed"]] == [lacking]
        assert document["metrics"]["n"] == sum(regions[name]["metrics"]["n"] for name in others)
        assert (
            "borrowed" in pages(tmp_path / command.strip("-"))
            and "borrowed" in cli(command, *words).out
        )
    done = cli("nowcast", *words, "--format=hubverse", "--target=wk inc ili")
    assert others[0] in done.out and lacking not in done.out and lacking in done.err
