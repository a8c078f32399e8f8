"""A job for every region of a study. A study that names no regions has one."""

from collections.abc import Callable

from core.backtest.regional import Outcome, Regional, side_by_side
from core.backtest.results import Result
from core.engine import Engine
from core.study.settings import Study
from core.support.memo import looking_once
from core.support.progress import SILENT, Monitor


@looking_once()
def each_region(
    job: Callable[[Engine, Monitor], Outcome],
    engine: Engine,
    study: Study,
    monitor: Monitor = SILENT,
) -> Regional[Outcome]:
    """`job` gets each region's own engine."""
    regions = engine.regions(study, monitor)
    if not study.regions:
        return Regional(dict.fromkeys(regions.datasets, job(engine, monitor)), {}, ())
    return side_by_side(
        lambda name: job(engine.region(name), monitor), regions, monitor, "Finished"
    )


def run_regions(engine: Engine, study: Study, monitor: Monitor = SILENT) -> Regional[Result]:
    return each_region(lambda own, watcher: own.run(study, watcher), engine, study, monitor)
