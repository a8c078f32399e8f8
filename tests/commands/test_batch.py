import csv
import io
import json
from html.parser import HTMLParser

import pytest

from core.engine import Engine
from core.study.file import save_study
from tests.simulated import NAMES, arguments, simulate

HOSTILE = ("[/b] flu", "=1+1 flu", "<script>alert(1)</script> flu", "flu \x1b[31m\x07")


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_the_json_has_the_documented_shape_and_the_engines_numbers(cli, simulated_study):
    outcome = cli("--batch", *arguments(simulated_study), "--format", "json")
    document, result = strict_json(outcome.out), Engine().run(simulated_study)
    assert (outcome.code, document["format"]) == (0, 1)
    assert document["metrics"]["mae"] == result.metrics.mae
    assert {"n", "r", "mae", "mape", "mse", "rmse"} <= document["metrics"].keys()
    assert list(document["baselines"]) == ["correlation_only", "naive", "seasonal"]
    assert all(
        {"mae", "p", "significant"} <= each.keys() for each in document["baselines"].values()
    )
    scores = [each["score"] for each in document["queries"]]
    assert (len(scores), scores) == (len(NAMES), sorted(scores, reverse=True))
    assert list(document["queries"][0]) == [
        "query",
        "score",
        "z",
        "on_topic",
        "relevance",
        "reason",
    ]
    assert list(document["folds"][0]) == ["name", "candidates", "metrics", "weights", "filtered"]
    assert list(document["estimates"][0])[:5] == ["date", "truth", "estimate", "lower", "upper"]
    assert len(document["estimates"]) == result.metrics.n
    assert document["estimates"][-1]["date"] == str(simulate().ends[-1])
    assert (document["study"]["model"], document["study"]["min_r"]) == ("kernel-ridge", 0.3)


def test_the_sample_runs_from_any_folder_and_says_it_is_simulated(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = cli("--batch")
    assert outcome.code == 0
    assert all(word in outcome.out for word in ("imulated", "overall", "last known value"))


def test_flags_beat_the_study_file_which_beats_the_defaults(cli, simulated_study, tmp_path):
    file = tmp_path / "study.toml"
    cli("--batch", *arguments(simulated_study), "--model=ridge", "--min-r=0.1", "--save", file)
    study = strict_json(cli("--batch", "--min-r", "0.5", file, "--format", "JSON").out)["study"]
    assert (study["model"], study["min_r"], study["truth_delay"]) == ("ridge", 0.5, 1)


def test_the_batch_command_repeats_a_study(cli, simulated_study, tmp_path):
    study = simulated_study.changed(
        negative=(), min_z=-0.5, exclude=["flu symptoms", "cough"], unguarded=True, window=150
    )
    save_study(study, tmp_path / "study.toml")
    from_file = cli("--batch", tmp_path / "study.toml", "--format", "json")
    assert (from_file.code, from_file) == (0, cli("--batch", *arguments(study), "--format", "json"))


def test_users_text_stays_text_everywhere(cli, tmp_path):
    data = simulate().changed(names=(*HOSTILE, *NAMES[len(HOSTILE) :]))
    outcome = cli("--batch", *arguments(data.study(tmp_path)), "--out", tmp_path / "out")
    assert "[/b] flu" in outcome.out
    assert "\x1b" not in outcome.out + outcome.err
    queries = [
        row[0] for row in csv.reader(io.StringIO((tmp_path / "out/queries.csv").read_text()))
    ]
    assert "'=1+1 flu" in queries

    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update([tag, *dict(attributes)])
    parser.handle_data = texts.append
    parser.feed((tmp_path / "out/report.html").read_text())
    assert HOSTILE[2] in texts
    assert "svg" in tags
    assert not tags & {"script", "src", "href"}


def test_the_exported_estimates_are_those_on_stdout(cli, simulated_study, tmp_path):
    outcome = cli("--batch", *arguments(simulated_study), "--format=csv", "--out", tmp_path / "out")
    assert outcome.out == (tmp_path / "out/estimates.csv").read_text()
    assert outcome.out.startswith("date,truth,estimate,lower,upper,")


def test_an_export_never_replaces_an_input(cli, simulated_study):
    (queries,) = simulated_study.queries
    before = queries.read_bytes()
    outcome = cli("--batch", *arguments(simulated_study), "--out", queries.parent)
    assert (outcome.code, queries.read_bytes()) == (2, before)


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        (["--truth", "missing.csv"], "missing.csv"),
        (["--positive", " , "], "positive"),
        (["--min-r", "0.999"], "keeps no query"),
        (["--min-r", "high"], "expected a number"),
        (["--modle", "gp"], "Did you mean '--model'"),
        (["--test-from", "01/02/2015"], "YYYY-MM-DD"),
        (["other.toml"], "not both"),
    ],
)
def test_bad_input_gives_one_message_and_exit_code_2(cli, simulated_study, extra, cause):
    outcome = cli("--batch", *arguments(simulated_study), *extra)
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err


def test_a_mistyped_command_gets_a_suggestion(cli):
    assert "Did you mean 'nowcast'?" in cli("nowcats", "study.toml").err


def test_the_app_says_when_it_has_no_terminal(cli):
    outcome = cli()
    assert (outcome.code, "--batch" in outcome.err) == (2, True)


def test_sweep_and_compare_print_each_format(cli, simulated_study):
    sweep = ["sweep", *arguments(simulated_study), "--r-grid", "0.3,0.999"]
    rows = strict_json(cli(*sweep, "--format", "json").out)["rows"]
    assert {"min_r", "min_z", "candidates", "selected", "metrics"} <= rows[0].keys()
    assert len(cli(*sweep, "--format", "csv").out.splitlines()) == 5
    assert "earlier seasons only" in " ".join(cli(*sweep).out.split())

    compare = ["compare", *arguments(simulated_study), "--models", "ridge,naive"]
    models = strict_json(cli(*compare, "--format", "json").out)["models"]
    assert [model["name"] for model in models] == ["ridge", "naive"]
    assert len(cli(*compare, "--format", "csv").out.splitlines()) == 3
    assert "peak_timing" in cli(*compare).out
