import json
import re
from dataclasses import replace
from html import unescape

import numpy as np

from core.engine import Engine
from core.export.verdict import interval_remark, standing
from tests.simulated import arguments, simulate


def test_a_run_behind_a_baseline_says_so_everywhere(cli, tmp_path):
    data = simulate()
    noise = np.exp(np.random.default_rng(0).normal(0, 0.5, (len(data.ends), 1)))
    line = "--batch", *arguments(data.changed(values=data.values * noise).study(tmp_path))
    line += "--model=keywords", "--out", tmp_path / "out"
    document = json.loads(cli(*line, "--format=json").out)
    verdict, naive = document["verdict"], document["baselines"]["naive"]
    assert verdict.startswith("Clearly behind 'last known value'")
    ratio, lower, upper = map(float, re.findall(r"\d+\.\d+", verdict))
    assert ratio == round(document["metrics"]["mae"] / naive["mae"], 2)
    assert 1 < lower < ratio < upper
    assert verdict in " ".join(cli(*line).out.split())
    assert verdict in unescape((tmp_path / "out/report.html").read_text())


def test_a_ratio_whose_interval_includes_one_is_no_clear_difference(simulated_study):
    result = Engine().review(simulated_study.changed(model="keywords"))
    naive = result.baselines["naive"]

    def said(lower, ratio, upper):
        test = replace(naive.difference, ratio=ratio, ratio_lower=lower, ratio_upper=upper)
        return standing(replace(result, baselines={"naive": replace(naive, difference=test)}))

    assert said(0.9, 1.3, 1.7).startswith("No clear difference from 'last known value': 1.30")
    assert said(0.5, 0.7, 1.1).startswith("No clear difference")
    assert said(0.5, 0.7, 0.9).startswith("Clearly ahead of")


def test_an_interval_that_seldom_held_gets_a_remark(simulated_study):
    result = Engine().run(simulated_study.changed(model="keywords"))
    assert "only 36%" in interval_remark(replace(result.metrics, coverage=0.36))
    assert interval_remark(replace(result.metrics, coverage=0.85)) == ""
    assert standing(replace(result, baselines={})) == ""
