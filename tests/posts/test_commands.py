import json
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import lasso_path

from benchmarks.posts import same_counts
from benchmarks.stock_count import on_nltk
from core.data.series.reader import read_queries
from core.data.settings import ReadSettings
from core.data.table import DAY
from core.posts.cross_region import PENALTY_COUNT, PENALTY_DEPTH
from core.posts.estimates import stacked_datasets
from core.study.settings import Study
from core.support.progress import SILENT
from core.support.text import csv_text
from sample_data import epidemic, posts

ROOT = Path(__file__).parents[2]
REGIONS = ["North", "South", "East", "West"]


@pytest.fixture(scope="module")
def few_posts(tmp_path_factory):
    posts.write_posts(folder := tmp_path_factory.mktemp("posts"), 3000)
    return folder / "posts.csv.gz"


def test_counts_equal_nltk_with_count_vectorizer(cli, few_posts, tmp_path):
    ours, stock = tmp_path / "ours.parquet", tmp_path / "stock.parquet"
    assert cli("count", few_posts, "--min-count", 20, "--keep-repeats", "--out", ours).code == 0
    on_nltk(few_posts, 20, stock)
    assert same_counts(ours, stock)


def test_a_cluster_gives_the_same_table(cli, few_posts):
    distributed = pytest.importorskip("distributed")
    options = {"processes": False, "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, host="127.0.0.1", **options) as cluster:
        words = ["count", few_posts, "--seeds", "flu", "--max-words", 2]
        assert cli(*words, "--scheduler", cluster.scheduler_address).out == cli(*words).out != ""


@pytest.mark.parametrize("name", ["counts.csv", "counts.csv.gz", "counts.parquet"])
@pytest.mark.parametrize("period", ["day", "week", "month"])
def test_the_table_reads_back_whatever_its_terms(cli, tmp_path, name, period):
    words = "region date week year month day state id value total query partial version time"
    days = np.datetime64("2024-01-01") + DAY * np.arange(100)
    rows = [(d, t, r) for d in days for t in (words, "flu") for r in ("=North, upper", "South")]
    (file := tmp_path / "posts.csv").write_text(csv_text(["time", "text", "area"], rows))
    options = ["--period", period, "--max-words", 1, "--keep-repeats", "--out", tmp_path / name]
    assert "15 terms" in cli("count", file, *options).out
    table = read_queries([tmp_path / name], ReadSettings(where="region=South"))
    assert table.values.shape[1] == 15
    assert (table.values == 0.5).all()
    rates = csv_text(["period ending", "rate"], zip(table.ends, range(1, 101), strict=False))
    (truth := tmp_path / "rates.csv").write_text(rates)
    stacked = stacked_datasets(Study(queries=tmp_path / name, truth=truth), None, SILENT)
    assert [each.names for each in stacked.values()] == [table.names] * 3
    assert table.ends[0] == np.datetime64(
        {"day": "2024-01-01", "week": "2024-01-06"}.get(period, "2024-01-31")
    )


def test_count_never_writes_over_or_among_its_input(cli, few_posts):
    for source, out in [(few_posts, few_posts), (few_posts.parent, few_posts.parent)]:
        assert "change the input" in cli("count", source, "--out", out).err


@pytest.fixture
def regional(tmp_path):
    """Counts of two useful terms and three idle ones, and each region's rates."""
    rng, ends = np.random.default_rng(0), epidemic.week_ends("2022-01-01", "2023-06-30")
    rates = epidemic.illness(ends, rng)[:, None] * rng.lognormal(0, 0.2, (len(ends), 4))
    # Noise that fell nearer to zero would be read as outages.
    counts = rates[:, :, None] * [1, 0.5, 0, 0, 0] + rng.uniform(10, 29, (len(ends), 4, 5))
    rows = ([end, r, *counts[t, i]] for t, end in enumerate(ends) for i, r in enumerate(REGIONS))
    header = ["week_ending", "region", "flu", "fever", "ski", "pizza", "snow"]
    (tmp_path / "counts.csv").write_text(csv_text(header, rows))
    rows = ([end, *row] for end, row in zip(ends, rates, strict=True))
    (tmp_path / "rates.csv").write_text(csv_text(["week_ending", *map(str.upper, REGIONS)], rows))
    return ["regions", tmp_path / "counts.csv", "--truth", tmp_path / "rates.csv"], counts, rates


def test_a_cell_of_the_table_by_scikit_learn(cli, regional):
    words, counts, rates = regional
    table = json.loads(cli(*words, "--format", "json").out)
    x, y = counts[:, 0], rates[:, 0]
    standard = (x - x.mean(0)) / x.std(0), y - y.mean()
    largest = np.abs(standard[1] @ standard[0]).max() / len(y)
    alphas = largest * np.geomspace(1, PENALTY_DEPTH, PENALTY_COUNT)
    path = lasso_path(*standard, alphas=alphas, tol=1e-10)[1].T[1:]

    def r(region, weights):
        return np.corrcoef(counts[:, region] / x.std(0) @ weights, rates[:, region])[0, 1]

    best = max(path, key=lambda weights: r(1, weights))
    north, south = map(table["regions"].index, ["NORTH", "SOUTH"])
    assert table["r"][north][south] == pytest.approx((r(2, best) + r(3, best)) / 2, abs=1e-4)
    assert table["r"][north][north] is None
    assert "tested on the column" in cli(*words, "--model", "ols").out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "gp"], "Add --estimates"),
        (["--fit-to", "2022-01-20"], "needs 3 regions"),
        (["--min-r", "0.99"], "Lower --min-r"),
        (["--estimates", "--model", "argo"], "past rates"),
    ],
)
def test_regions_names_the_way_out(cli, regional, options, message):
    done = cli(*regional[0], *options)
    assert (done.code, message in done.err) == (2, True)


def test_the_documented_walk_through_recovers_the_planted_effect(cli, tmp_path, monkeypatch):
    page = (ROOT / "docs/posts.md").read_text("utf-8").partition("## Walk-through")[2]
    script = re.search(r"```sh\n(.*?)```", page, re.DOTALL)[1].replace("\\\n", "")
    (tmp_path / "sample_data").symlink_to(ROOT / "sample_data")
    monkeypatch.chdir(tmp_path)
    generate, *commands = filter(None, (shlex.split(line, True) for line in script.splitlines()))
    monkeypatch.setattr(sys, "argv", generate[2:])
    posts.main()
    for _, *words in commands:
        done = cli(*words)
        assert done.code == 0, done.err
    impact = json.loads(cli(*commands[-1][1:], "--format", "json").out)
    cli("regions", "demo/study.toml", "--estimates", "--fit-to", "2023-10-31", "--out", "saved")
    by_file = cli("impact", "saved/estimates.csv", *commands[-1][3:], "--format", "json")
    assert impact["theta"] == pytest.approx(json.loads(by_file.out)["theta"])
    assert impact["significant"]
    assert impact["theta_lower"] < epidemic.PLANTED_EFFECT < impact["theta_upper"]


def test_the_effect_found_from_posts_is_unbiased(cli, tmp_path):
    """One simulation is off by about 0.05, from regional drift and from having few posts a week."""
    ends, effects = epidemic.week_ends("2021-08-07", "2024-07-27"), []
    terms, weekly_posts = ["flu", "fever", "cough", "headache", "sore throat", "snow"], 200
    for seed in range(24):
        rng, folder = np.random.default_rng(seed), tmp_path / str(seed)
        illness = epidemic.regional_illness(ends, rng)
        ill = rng.binomial(weekly_posts, np.minimum(0.004 + illness / 110, 1))
        wintry = rng.binomial(weekly_posts, 0.15 * epidemic.yearly(ends, 5, 45)[:, None], ill.shape)
        shares = np.dstack([*(rng.binomial(ill, 0.3) for _ in terms[1:]), wintry]) / weekly_posts
        index = pd.MultiIndex.from_product(
            [ends, epidemic.REGIONS], names=["week_ending", "region"]
        )
        counts, truth = folder / "counts.csv", folder / "ili.csv"
        folder.mkdir()
        pd.DataFrame(shares.reshape(len(index), -1), index, terms).to_csv(counts)
        pd.Series(illness.mean(axis=1), index.levels[0], name="rate").to_csv(truth)
        fit = ["--estimates", "--fit-to", "2023-10-31", "--min-z", "off", "--out", folder]
        vectors = ROOT / "sample_data/vectors.npz"
        assert cli("regions", counts, "--truth", truth, "--embeddings", vectors, *fit).code == 0
        start, end = epidemic.CAMPAIGN
        design = ["--treated", ",".join(epidemic.TREATED), "--start", start, "--end", end]
        done = cli("impact", folder / "estimates.csv", *design, "--format", "json")
        effects.append(json.loads(done.out)["theta"])
    assert np.std(effects) < 0.06
    # Three standard errors of the mean.
    assert np.mean(effects) == pytest.approx(epidemic.PLANTED_EFFECT, abs=0.03)
