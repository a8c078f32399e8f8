"""Fitting the outlook to what was known on a day: the regions' figures, and any lent ones."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from core.backtest.known import Archive
from core.data.series.regions import load_regions
from core.data.settings import DataSettings
from core.data.table import Table
from core.outlook.examples import Examples
from core.outlook.lending import lent_to
from core.outlook.panel import Panel
from core.outlook.signals import Signals
from core.outlook.starts import Start
from core.study.settings import Study
from core.study.timing import TimingSettings
from core.support.errors import InputError
from core.support.memo import Memo
from core.support.progress import Monitor
from core.support.threads import one_thread

if TYPE_CHECKING:
    from core.outlook.model import Model

_LEAST_STEPS = 4
"""It always learns this far ahead, so that asking for fewer periods changes none of them."""
_SHORT_YEARS = 4
"""With less history than this, lending ten seasons cut the error on US flu by a quarter."""
_LEAST_EXAMPLES = 12
# An edit to a concept changes where the outlook starts, and not what it has learned.
_models: "Memo[Model]" = Memo(2)


@dataclass(frozen=True, eq=False)
class Learned:
    model: "Model"
    warnings: tuple[str, ...]


def learn(
    starts: Sequence[Start], study: Study, ahead: int, day: np.datetime64 | None, monitor: Monitor
) -> Learned:
    """For up to `ahead` periods. The lent series is read as it stood on `day`, or today."""
    own = Panel.of([start.lesson for start in starts])
    newest = max(start.course.ends[-1] for start in starts)
    lent = _lent_tables(study, day, newest, monitor)
    panels = [own, lent_to(own, Panel.of(lent))] if lent else [own]
    years, steps = sum(each.history for each in panels), max(-(-ahead // own.stride), _LEAST_STEPS)
    monitor.step("Learning how seasons go", 0)

    def fit() -> "Model":
        from core.outlook.model import Model

        examples = Examples.of([Signals.of(each) for each in panels], steps)
        if len(examples.changes) < _LEAST_EXAMPLES or len(set(examples.folds)) < 2:
            raise InputError(
                "Too little history for an outlook. Bring a longer series, or lend it the "
                "seasons of a related one with --learn-from FILE."
            )
        with one_thread():
            return Model.fit(examples, own.per_year, years)

    digest = hashlib.sha256(b"".join(p.ends.tobytes() + p.values.tobytes() for p in panels))
    return Learned(_models((digest.digest(), steps), fit), _warnings(study, panels, years))


def _lent_tables(
    study: Study, day: np.datetime64 | None, newest: np.datetime64, monitor: Monitor
) -> list[Table]:
    """No period is later than our own newest: it would give away what happened next."""
    if study.learn_from is None:
        return []
    try:
        datasets = load_regions(DataSettings(truth=study.learn_from), monitor=monitor).datasets
    except InputError as error:
        raise InputError(
            f"--learn-from needs one series for each region, with no option to choose it. {error}"
        ) from error
    timing = study.part(TimingSettings).changed(as_of=day.item() if day else study.as_of)
    tables = []
    for dataset in datasets.values():
        try:
            table = Archive(dataset, timing).whole_truth()
        except InputError:
            continue  # It had no figures yet.
        stop = int(np.searchsorted(table.ends, newest, "right"))
        if np.isfinite(values := table.values[:stop]).any():
            values = values - min(np.nanmin(values), 0)
            tables.append(replace(table, ends=table.ends[:stop], values=values))
    return tables


def _warnings(study: Study, panels: list[Panel], years: float) -> tuple[str, ...]:
    found, advice = [], "Lend it the seasons of a longer, related series with --learn-from FILE."
    if study.learn_from:
        advice = "Give --learn-from a longer series."
        if len(panels) == 1:
            found.append(f"{study.learn_from.name} has no figures early enough to learn from.")
    if years < _SHORT_YEARS:
        found.append(
            f"The outlook's history is short: {years:.1f} years show little of how seasons rise "
            f"and fall. {advice}"
        )
    return tuple(found)
