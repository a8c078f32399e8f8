"""Doing one job for each region of a study, so that no region's trouble stops the rest."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import median
from typing import Generic, TypeVar

import numpy as np

from core.data.series.regions import Regions
from core.support.errors import FlutuiError
from core.support.memo import looking_once
from core.support.progress import Monitor
from core.support.threads import map_threads, one_thread

Outcome = TypeVar("Outcome")

_MANY_REGIONS, _TIMED_REGIONS = 40, 5
# A job as quick as this is nearly all Python, so threads would only fight over its lock.
_QUICK_SECONDS = 0.01


@dataclass(frozen=True, eq=False)
class Regional(Generic[Outcome]):
    found: dict[str, Outcome]
    """By each region's name as the truth spells it."""
    problems: dict[str, str]
    """Why each of the other regions has nothing."""
    warnings: tuple[str, ...]
    """About the study as a whole. Each region has its own too."""


def side_by_side(
    job: Callable[[str], Outcome], regions: Regions, monitor: Monitor, label: str
) -> Regional[Outcome]:
    """On threads, since NumPy does most of the work. If no region works, the first says why."""

    def attempt(name: str) -> Outcome | FlutuiError:
        try:
            return job(name)
        except FlutuiError as error:
            return error
        except np.linalg.LinAlgError:
            return FlutuiError("The model cannot be fitted to these figures.")

    names, found, failures = list(regions.datasets), {}, {}
    with one_thread(), looking_once():
        for done, (name, outcome) in enumerate(zip(names, _outcomes(attempt, names), strict=True)):
            monitor.step(f"{label} {name}", (done + 1) / len(names))
            if isinstance(outcome, FlutuiError):
                failures[name] = outcome
            else:
                found[name] = outcome
    if failures and not found:
        raise next(iter(failures.values()))
    problems = regions.problems | {name: str(error) for name, error in failures.items()}
    return Regional(found, problems, regions.warnings)


def _outcomes(job: Callable[[str], Outcome], names: list[str]) -> Iterator[Outcome]:
    """Of many regions, the first few show whether their jobs are long enough for threads."""
    timed, seconds = _TIMED_REGIONS if len(names) >= _MANY_REGIONS else 0, []
    for name in names[:timed]:
        began = time.perf_counter()
        yield job(name)
        seconds.append(time.perf_counter() - began)
    is_quick = seconds and median(seconds) < _QUICK_SECONDS
    yield from (map if is_quick else map_threads)(job, names[timed:])
