"""How the app looks, on a result written by hand so that no model's change can move it.

After a deliberate change, run `pytest tests/app/test_snapshots.py --snapshot-update` and look.
"""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from core.backtest.results import Share
from core.concepts.ranking import Ground, Ranking
from core.data.series.regions import Regions
from core.data.table import DAY, Dataset, Table
from core.metrics.scores import Metrics
from core.metrics.significance import Difference
from core.panel.archive import Archive
from core.study.settings import Study
from core.support.errors import InputError
from flutui.app.workbench import Workbench
from tests.app.driver import Driver

NAMES = ("flu", "flu symptoms", "fever", "cough", "flu jab", "heating oil", "ski", "pizza")
SCORES = np.array([2.9, 2.8, 2.5, 2.4, 2.2, 1.6, 1.5, 1.1])
WEEKS = np.arange(104)
TRUTH = 1 + np.maximum(0, 7 - 0.63 * np.abs(WEEKS % 52 - 24)) * (1 + 0.31 * (WEEKS > 51))
SHARES = [
    Share(0, "flu", 0.42, 60),
    Share(1, "flu symptoms", 0.21, 30),
    Share(3, "cough", -0.07, -10),
]
METRICS = Metrics(104, 0.913, 0.188, 12.2, 0.09, 0.3, 0.91)


class Record(SimpleNamespace):
    """Stands in for a result, with only the fields that the screen reads."""

    __eq__, __hash__ = object.__eq__, object.__hash__


class FixedEngine:
    def __init__(self):
        ends = np.datetime64("2012-08-04") + 7 * DAY * WEEKS
        values = np.outer(TRUTH + WEEKS % 3, SCORES)
        ili = Table(ends, "weekly", ("ILI",), TRUTH[:, None])
        data = Dataset(ends, "weekly", NAMES, values, truth=TRUTH, truth_name="ILI", figures=ili)
        space = Record(
            warm=lambda: None, similarities=lambda _, words: 0.8 / (1 + np.arange(len(words)))
        )
        study = Study(model="kernel-ridge", min_r=0.3)
        ranking = Ranking(
            concept=study.resolved_concept(),
            scores=SCORES,
            z=(SCORES - 2.1) / 0.6,
            order=np.arange(len(NAMES)),
            cutoff=2.0,
            cutoff_z=-0.17,
            rule="μ - 0.2σ",
            grounds=np.where(SCORES > 2, Ground.ABOVE_CUTOFF, Ground.BELOW_CUTOFF),
            missing_words=("gp",),
            fits=True,
            notes=(),
            warnings=(),
        )
        seasons = tuple(
            Record(
                name=name,
                rows=rows,
                metrics=METRICS,
                selection=Record(columns=np.arange(4), weights=np.array([0.41, 0.23, 0, -0.05])),
                correlations=np.array([0.9, 0.88, 0.7, 0.6, 0.1, 0.5, 0.4, 0]),
                filtered=(Record(column=5, query="heating oil", weight=0.162, percent=21.2),),
            )
            for name, rows in [("2012/13", WEEKS[:52]), ("2013/14", WEEKS[52:])]
        )
        estimate = 0.83 * TRUTH + 0.11
        rival = Record(
            label="correlation only",
            estimate=1.21 * TRUTH,
            metrics=Metrics(104, 0.8, 0.214, 15, 0.1, 0.4),
            difference=Difference(-0.026, 0.21, 0.03, 0.879, 0.71, 1.09),
        )
        archive = Archive(data, study)
        result = Record(
            study=study,
            dataset=archive.dataset,
            archive=archive,
            ranking=ranking,
            rankings=dict.fromkeys(["2012/13", "2013/14"], ranking),
            backtest=Record(
                estimate=estimate,
                lower=0.7 * estimate,
                upper=1.4 * estimate,
                news_effect=0 * estimate,
            ),
            scored=WEEKS,
            pending=WEEKS[:0],
            metrics=METRICS,
            seasons=seasons,
            notes=(),
            plan=Record(model="kernel-ridge"),
            is_checked=True,
            index=None,
            unit="percent",
            baselines={"correlation_only": rival},
            warnings=("Left out of the concept, with no vector: 'gp'.",),
        )
        self.shares, self.blame = lambda *_: SHARES, lambda *_: ""
        self.dataset, self.archive, self.space, self.ranking, self.review = (
            lambda *_, stage=stage: stage for stage in (data, archive, space, ranking, result)
        )
        self.text_ranking = self.ranking
        self.regions = lambda *_: Regions({"ILI": data}, {}, ())

    def latest(self, *_):
        raise InputError("Nothing to estimate.")


@pytest.mark.parametrize(
    ("size", "keys", "words"),
    [
        pytest.param((120, 40), [], "heating oil", id="wide"),
        pytest.param(
            (80, 24),
            [":", *"theme", "enter", "down", "enter", "down"],
            "error 0.188",
            id="narrow-light",
        ),
        pytest.param(
            (80, 24), [":", *"plot", "enter", *"ascii", "enter", "tab"], "** from", id="ascii"
        ),
        pytest.param((120, 40), ["enter"], "Kept: its score", id="detail"),
    ],
)
def test_screen(snap_compare, monkeypatch, size, keys, words):
    async def use(pilot):
        app = Driver(pilot)
        await app.until(lambda: pilot.app.focused)
        await app.settle()
        await app.press(*keys)
        shown.append(app.text)

    shown, engine = [], FixedEngine()
    monkeypatch.setattr("flutui.app.state.pipeline.Engine", lambda **_: engine)
    app = Workbench(Study(queries=(Path("england.csv"),)))
    matches = snap_compare(app, terminal_size=size, run_before=use)
    assert words in shown[0], "a crashed app would match its own snapshot"
    assert matches
