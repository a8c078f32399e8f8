"""The stages from a study to what Explore shows of one region. Each runs as a job."""

import datetime as dt
from dataclasses import dataclass

from core.backtest.results import Result
from core.concepts.ranking import Ranking
from core.data.table import Dataset
from core.embeddings.space import QuerySpace
from core.engine import Engine
from core.study.settings import Study
from core.support.progress import Monitor
from flutui.app.state.replay import earlier_days


@dataclass(frozen=True, eq=False)
class Read:
    dataset: Dataset
    today: Dataset | None
    """The data as it now stands, if `dataset` is that of an earlier day."""
    days: tuple[dt.date, ...]
    """Those that can be looked back to."""


@dataclass(frozen=True, eq=False)
class Ranked:
    dataset: Dataset
    space: QuerySpace
    ranking: Ranking


def read(engine: Engine, study: Study, shown: Study, monitor: Monitor) -> Read:
    """`shown` is the study on the day that is looked back to."""
    dataset = engine.archive(shown, monitor).dataset
    today = engine.archive(study.changed(as_of=None), monitor).dataset if shown.as_of else None
    return Read(dataset, today, earlier_days(engine.dataset(study, monitor), study))


def rank(engine: Engine, study: Study, monitor: Monitor, by_text: bool = False) -> Ranked | None:
    """None if there are no queries."""
    dataset = engine.archive(study, monitor).dataset
    if not dataset.names:
        return None
    space = engine.space(study, monitor)
    return Ranked(
        dataset, space, (engine.text_ranking if by_text else engine.ranking)(study, monitor)
    )


def fit(engine: Engine, study: Study, monitor: Monitor) -> Result:
    """With no queries, the only run is the nowcast's."""
    has_queries = engine.dataset(study, monitor).names
    return (engine.review if has_queries else engine.latest)(study, monitor)
