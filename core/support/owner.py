"""Telling whether two runs are of the same study, though its downloads and settings change.

Names prove little: `county_20173.csv` and `county_20091.csv` are two places, and `ILINet (1).csv`
may be next week's download or another state's. So the figures decide wherever they overlap.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

Inputs = tuple[tuple[Path, ...], ...]
"""Files by role, such as the queries and the truth."""
Series = Mapping[str, tuple[np.ndarray, np.ndarray]]
"""Each one's dates and values, by name."""

_SAMPLED_SERIES, _SAMPLED_PERIODS = 3, 156
_LEAST_OVERLAP = 8
# The median relative difference that revisions may explain. Two places differ by more.
_REVISION = 0.05
_DATE = re.compile(
    r"(?<!\d)((19|20)\d\d([-_.]?w\d\d?|[-_.]\d\d?|\d\d)([-_.:t]\d\d?|\d\d)*"
    r"|\d\d?[-_.]\d\d?[-_.](19|20)\d\d|w(ee)?k[-_ ]?\d\d?)(?!\d)",
    re.IGNORECASE,
)
_COPY_NUMBER = re.compile(r" ?\(\d+\)")


@dataclass(frozen=True)
class FigureSample:
    """What a study's files hold. Empty if they cannot be read."""

    series: Series = field(default_factory=dict)
    digest: str = ""
    """Of the file's bytes, which stay the same when a setting changes how they are read."""
    is_relative: bool = False
    """Whether each download has a scale of its own, as those of Google Trends do."""

    def sample(self) -> dict[str, Any]:
        """The last periods of the largest series, as JSON."""
        recent = {}
        for name, (dates, values) in self.series.items():
            rows = np.flatnonzero(np.isfinite(values))[-_SAMPLED_PERIODS:]
            recent[name] = dates[rows], values[rows]
        largest = sorted(recent, key=lambda name: -recent[name][1].sum())[:_SAMPLED_SERIES]
        return {"digest": self.digest, "series": {name: _dated(*recent[name]) for name in largest}}

    def agree_with(self, sample: dict[str, Any]) -> bool | None:
        """None if too few periods overlap to tell."""
        if self.digest and self.digest == sample["digest"]:
            return True
        if not (self.series and sample["series"]):
            return None
        if not (shared := self.series.keys() & sample["series"].keys()):
            return False
        gaps = np.concatenate([self._gaps(name, sample["series"][name]) for name in shared])
        return bool(np.median(gaps) <= _REVISION) if len(gaps) >= _LEAST_OVERLAP else None

    def _gaps(self, name: str, earlier: dict[str, float]) -> np.ndarray:
        """Relative differences. Periods that are zero in both say nothing, and are left out."""
        now = _dated(*self.series[name])
        pairs = np.array([(earlier[day], now[day]) for day in earlier if day in now]).reshape(-1, 2)
        pairs = pairs[np.isfinite(pairs).all(axis=1) & pairs.any(axis=1)]
        if self.is_relative and (totals := np.abs(pairs).sum(axis=0)).all():
            pairs = pairs / totals
        return np.ptp(pairs, axis=1) / np.abs(pairs).max(axis=1)


@dataclass(frozen=True)
class Owner:
    """The work that a file is written for."""

    job: str
    subject: str = ""
    """The settings that say which series or place it is about."""
    inputs: Inputs = ()
    study_file: Path | None = None
    """Given only when the subject is the file's own."""
    read: Callable[[Inputs], FigureSample] = lambda inputs: FigureSample()
    """Reads these inputs, or an earlier run's, with the study's settings."""

    def record(self, folder: Path) -> dict[str, Any]:
        return self.names(folder) | {"figures": self._figures.sample()}

    def names(self, folder: Path) -> dict[str, Any]:
        """The record without figures. Paths are relative to `folder`, so a project can move."""

        def relative(paths: Iterable[Path | None]) -> list[str]:
            return [os.path.relpath(_absolute(path), folder) for path in paths if path]

        return {
            "job": self.job,
            "subject": self.subject,
            "inputs": [relative(group) for group in self.inputs],
            "study_file": relative([self.study_file]),
        }

    def matches(self, earlier: dict[str, Any], folder: Path) -> bool:
        """The same study file, or else the same subject and figures.

        Where the figures cannot tell, it takes a file of the same name in every role.
        """
        now = self.names(folder)
        if now["job"] != earlier["job"]:
            return False
        if now["study_file"] and earlier["study_file"]:
            files = earlier["study_file"], now["study_file"]
            return files[0] == files[1] or (
                _share_a_name(*files, folder) and self._agrees(earlier, folder) is not False
            )
        if now["subject"] != earlier["subject"]:
            return False
        if (agrees := self._agrees(earlier, folder)) is not None:
            return agrees
        roles = zip(earlier["inputs"], now["inputs"], strict=False)
        return all(_share_a_name(*role, folder) for role in roles)

    def _agrees(self, earlier: dict[str, Any], folder: Path) -> bool | None:
        same_files = earlier["inputs"] == self.names(folder)["inputs"]
        if "figures" in earlier:
            # Each download of searches is a fresh sample, and a rare query's can be far off.
            is_resampled = same_files and self._figures.is_relative
            return is_resampled or self._figures.agree_with(earlier["figures"])
        inputs = tuple(tuple(folder / path for path in role) for role in earlier["inputs"])
        return same_files or self._figures.agree_with(self.read(inputs).sample())

    @cached_property
    def _figures(self) -> FigureSample:
        return self.read(self.inputs)


def _dated(dates: np.ndarray, values: np.ndarray) -> dict[str, float]:
    return dict(zip(dates.astype(str).tolist(), values.tolist(), strict=True))


def _share_a_name(earlier: list[str], now: list[str], folder: Path) -> bool:
    """Dates in names do not count. A file that is gone has moved, if its name is in use now."""

    def undated(paths: Iterable[str]) -> set[str]:
        return {_DATE.sub("", path) for path in paths}

    def bare(paths: Iterable[str]) -> set[str]:
        return undated(_COPY_NUMBER.sub("", Path(path).name) for path in paths)

    gone = (path for path in earlier if not (folder / path).exists())
    return earlier == now or bool(undated(earlier) & undated(now) or bare(gone) & bare(now))


def _absolute(path: Path) -> Path:
    """A last part that is a link stays: 'latest.csv' is one input, wherever it points."""
    return path.parent.resolve() / path.name
