"""The history of runs."""

from dataclasses import dataclass, replace

import numpy as np

from core.backtest.results import Result
from core.metrics.scores import Metrics
from core.study.edits import describe_change
from core.study.settings import Study

OPTIMISM = (
    "A setting picked by watching the test seasons has an optimistic score. "
    "Confirm it on seasons that you have not looked at."
)


@dataclass(frozen=True)
class Run:
    """What is kept of a result. The engine gives the rest again from the study."""

    number: int
    study: Study
    change: str
    model: str
    region: str
    """The one on screen, whose figures these are. Empty in a study without regions."""
    fitted: int
    """How many queries the model was given in the latest season."""
    metrics: Metrics
    scope: tuple[str, bytes]
    """What was scored. Only runs of the same scope have comparable errors."""


class Runs:
    def __init__(self) -> None:
        self.all: tuple[Run, ...] = ()
        self.current: Run | None = None
        self.previous: Run | None = None
        self._version = -1
        self._is_new = False

    def record(self, study: Study, result: Result, version: int, region: str) -> None:
        """Runs of one `version` of the document are a word being typed: only the last is kept."""
        if version != self._version:
            self.previous = self.current
        elif self._is_new:
            self.all = self.all[:-1]
        self._version = version
        run = Run(
            len(self.all) + 1,
            study,
            describe_change(self.previous.study, study) if self.previous else "start",
            str(result.study.model),
            region,
            len(result.seasons[-1].selection.columns) if result.seasons else 0,
            result.metrics,
            (result.dataset.truth_name, result.dataset.truth[result.scored].tobytes()),
        )
        same = next((each for each in self.all if each.study == study), None)
        self._is_new = same is None
        self.current = replace(run, number=same.number, change=same.change) if same else run
        place = self.current.number
        self.all = (*self.all[: place - 1], self.current, *self.all[place:])


def worst_rows(result: Result, rows: np.ndarray) -> np.ndarray:
    """The scored `rows`, largest error first."""
    errors = np.abs(result.backtest.estimate[rows] - result.dataset.truth[rows])
    return rows[np.argsort(-errors, kind="stable")]
