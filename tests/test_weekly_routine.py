"""What cron runs each Monday: it mails nothing, and users' text stays text in all it writes."""

import csv
import json

import numpy as np
import pandas as pd
import pytest

from tests.regional import regional_data

DATA = regional_data()
PLACES = "Texas", "Ohio"


def download(folder, stop, places, keeps_reports):
    """The files of the Monday after period `stop`. Each Trends download has its own scale."""
    ends = DATA["Texas"].ends[:stop]
    day, rates = ends[-1] + 2, []
    for place, data in zip(places, DATA.values(), strict=False):
        values = DATA["Texas"].values[:stop, :4]
        names = [f"{name}: ({place})" for name in data.names[:4]]
        table = pd.DataFrame((100 * values / values.max()).round(1), ends - 6, names)
        name = day if keeps_reports else f"({stop})"
        path = folder / "downloads" / f"multiTimeline {len(rates)} {name}.csv"
        table.to_csv(path, index_label="Week")
        figures = {"week ending": ends[:-1], "region": place, "rate": data.truth[: stop - 1]}
        rates.append(pd.DataFrame(figures))
    name = f"ili-{day}.csv" if keeps_reports else "ili.csv"
    pd.concat(rates).to_csv(folder / "truth" / name, index=False)
    return day


@pytest.fixture
def study(tmp_path, simulated_study):
    for name in ("downloads", "truth"):
        (tmp_path / name).mkdir()
    (tmp_path / "downloads/notes.txt").write_text("Download these every Monday.")
    (tmp_path / "weekly.toml").write_text(
        'queries = ["downloads"]\ntruth = "truth"\npositive = ["flu"]\nnegative = ["pizza"]\n'
        f"embeddings = {json.dumps(str(simulated_study.embeddings))}\n"
    )
    return tmp_path / "weekly.toml"


@pytest.mark.parametrize("keeps_reports", [False, True])
@pytest.mark.parametrize("count", [1, 2])
def test_the_routine_mails_nothing(cli, study, tmp_path, keeps_reports, count):
    for stop in range(172, 175):
        day = download(tmp_path, stop, PLACES[:count], keeps_reports)
        regions = ["--regions", "all"] * (count > 1)
        outcome = cli("nowcast", study, "--as-of", day, "--out", tmp_path / "latest", *regions)
        assert (outcome.code, outcome.err) == (0, "")
        assert str(day - 2) in (tmp_path / "latest/nowcast.csv").read_text()


def test_a_day_past_the_files_hides_only_figures_that_were_not_due(cli, study, tmp_path):
    day = download(tmp_path, 172, PLACES[:1], keeps_reports=False)
    for later, last in ((-7, day - 16), (0, day - 9), (70, day - 9)):
        words = "--truth", tmp_path / "truth", "--as-of", day + np.timedelta64(later, "D")
        assert f"ending {last}" in " ".join(cli("nowcast", *words).out.split())


@pytest.mark.parametrize("job", ["nowcast", "--batch"])
def test_the_names_of_regions_stay_text(cli, study, tmp_path, job):
    download(tmp_path, 172, ["=1+1<script>\x1b[2J", "../../up"], keeps_reports=False)
    outcome = cli(job, study, "--regions", "all", "--out", tmp_path / "a/b/out")
    assert outcome.code == 0 and "=1+1<script>" in outcome.out
    assert "\x1b" not in outcome.out + outcome.err
    for path in filter(lambda each: each.is_file(), (tmp_path / "a").rglob("*")):
        text = path.read_text()
        assert path.parent.name == "out" and "\x1b" not in text
        assert path.suffix != ".html" or "<script" not in text
        if path.suffix == ".csv":
            assert not any(row[0].startswith("=") for row in csv.reader(text.splitlines()))
