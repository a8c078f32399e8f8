"""Looking back at what would have been said on an earlier day. It is no edit of the study."""

import datetime as dt
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from core.data.table import DAY, Dataset
from core.study.settings import Study


@dataclass
class Replay:
    basis: Hashable = None
    """The data that is looked back on. Other data has other days."""
    day: dt.date | None = None
    """The day looked back to, if any."""
    days: tuple[dt.date, ...] = ()
    """Those that can be, oldest first."""

    @property
    def steps_back(self) -> int:
        return sum(each >= self.day for each in self.days) if self.day else 0

    def applied_to(self, study: Study) -> Study:
        return study.changed(as_of=self.day) if self.day else study

    def stepped(self, step: int) -> dt.date | None:
        """The day so many reports later. None is the study's own."""
        back = min(max(self.steps_back - step, 0), len(self.days))
        return self.days[-back] if back else None


def earlier_days(source: Dataset, study: Study) -> tuple[dt.date, ...]:
    """The report dates on which less was known than now or, with one report, a day a period."""
    reports = source.figures.reports
    days = reports.days if reports else source.ends + study.report_days * DAY
    now = np.datetime64(study.as_of) if study.as_of else max(days[-1], source.ends[-1])
    return tuple(days[(days >= source.ends[0]) & (days < now)].tolist())
