"""The work that follows each fit: every region's nowcast, then what Explore needs of each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from core.backtest.results import Result
from core.data.series.regions import Regions
from core.data.table import Dataset
from core.engine import Engine
from core.study.settings import Study
from core.support.progress import Monitor
from flutui.app.state import stages
from flutui.app.state.jobs import Jobs

if TYPE_CHECKING:
    from core.nowcast import Nowcast

NOWCASTING, PREFETCHING = "nowcast", "prefetch"
"""The lanes."""
Outcomes = dict[str, "Nowcast | str"]
"""Each region's nowcast, or why it has none."""


@dataclass(frozen=True, eq=False)
class Review:
    read: stages.Read
    ranked: stages.Ranked | None
    result: Result


class Survey:
    """A study without regions has one, whose name is empty."""

    def __init__(self, whole: Engine, jobs: Jobs, arrived: Callable[[], object]) -> None:
        self._whole, self._jobs, self._arrived = whole, jobs, arrived
        self.names: tuple[str, ...] = ()
        self.warnings: tuple[str, ...] = ()
        """About the study as a whole."""
        self.outcomes: Outcomes = {}
        """They stay until newer ones are ready."""
        self.is_fresh = False
        """Whether they are of the current settings."""
        self.reviews: dict[str, Review | None] = {}
        """Only of the current settings. None where there can be none."""
        self.first = ""
        """The region on screen. Prefetching goes round from there."""
        self.watched = False
        """Whether the nowcasts are what the user is waiting for."""
        self._studies: tuple[Study, Study] | None = None

    @property
    def running(self) -> bool:
        return bool({NOWCASTING, PREFETCHING} & self._jobs.running.keys())

    def today(self, name: str) -> Dataset | None:
        """A region's data as it now stands, while an earlier day's is shown. It may come late."""
        review = self.reviews.get(name)
        return review.read.today if review else None

    def engine(self, name: str) -> Engine:
        return self._whole.region(name) if name else self._whole

    def cover(self, regions: Regions | None, study: Study) -> None:
        """Take these as the study's regions."""
        names = [*regions.datasets, *regions.problems] if regions else []
        self.names = tuple(names) if study.regions else ("",) * len(names)
        self.warnings = regions.warnings if regions else ()
        self.outcomes = {name: self.outcomes[name] for name in self.names if name in self.outcomes}

    def reset(self) -> None:
        """The settings have changed."""
        self._jobs.cancel(NOWCASTING, PREFETCHING)
        self.is_fresh, self.reviews, self._studies = False, {}, None

    def resume(self, study: Study, shown: Study, pause: float) -> None:
        self._studies = study, shown
        if not self.running:
            self._next(pause)

    def _next(self, pause: float = 0) -> None:
        if not self._studies:
            return
        start = self.names.index(self.first) if self.first in self.names else 0
        order, (study, shown) = self.names[start:] + self.names[:start], self._studies
        if not self.is_fresh:
            work = partial(_outcomes, self._whole, shown)
            self._jobs.start(NOWCASTING, "Nowcasting", work, self._keep, self._fail, pause)
        elif due := [name for name in order if name and name not in self.reviews]:
            keep = partial(self._keep_review, due[0])
            review = partial(_review, self.engine(due[0]), study, shown)
            self._jobs.start(PREFETCHING, "", review, keep, lambda _: keep(None), pause)

    def _keep(self, outcomes: Outcomes) -> None:
        self.outcomes, self.is_fresh = outcomes, True
        self._arrived()
        self._next()

    def _fail(self, problem: str) -> None:
        self._keep(dict.fromkeys(self.names, problem))

    def _keep_review(self, name: str, review: Review | None) -> None:
        self.reviews[name] = review
        self._next()


def _outcomes(engine: Engine, study: Study, monitor: Monitor) -> Outcomes:
    """All at once, since regions learn from each other."""
    from core.nowcast import nowcast_regions

    regional = nowcast_regions(engine, study, monitor)
    found = {name if study.regions else "": each for name, each in regional.found.items()}
    return {**found, **regional.problems}


def _review(engine: Engine, study: Study, shown: Study, monitor: Monitor) -> Review:
    return Review(
        stages.read(engine, study, shown, monitor),
        stages.rank(engine, shown, monitor),
        stages.fit(engine, shown, monitor),
    )
