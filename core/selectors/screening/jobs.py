"""The work on one file, or on queries that several files share, as a Dask worker runs it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from core.data.dates.periods import on_periods
from core.data.notes import Notes, Unrelated
from core.data.series.copies import copies
from core.data.series.downloads import Download
from core.data.series.folders import File
from core.data.series.merge import merge_queries
from core.data.settings import DataSettings
from core.data.table import Frequency
from core.selectors.correlation import correlations
from core.selectors.screening.query_file import BLOCK_VALUES, QueryFile
from core.support.cache import file_digest
from core.support.errors import InputError


@dataclass(frozen=True, eq=False)
class Piece:
    """Some queries of one file."""

    file: File
    digest: str
    positions: np.ndarray
    columns: np.ndarray
    """Where each is in the whole set."""


@dataclass(frozen=True, eq=False)
class Job:
    pieces: list[Piece]
    columns: np.ndarray
    """The rising, distinct columns of the pieces."""


class Outline(NamedTuple):
    names: tuple[str, ...]
    periods: Download
    sample: Download


def plan(files: list[Piece], wanted: np.ndarray, periods: int) -> list[Job]:
    """Jobs that read each column in the mask `wanted` once, given all the queries of each file."""
    copies = np.bincount(np.concatenate([file.columns for file in files]))
    alone = wanted & (copies == 1)
    jobs = [Job([part], part.columns) for file in files for part in _parts([file], alone)]
    shared, width = np.flatnonzero(wanted & (copies > 1)), BLOCK_VALUES // periods + 1
    for first in range(0, len(shared), width):
        columns, mask = shared[first : first + width], np.zeros(len(wanted), bool)
        mask[columns] = True
        jobs.append(Job(_parts(files, mask), columns))
    return jobs


def run_job(
    summarise: Callable[[np.ndarray], np.ndarray],
    height: int,
    settings: DataSettings,
    ends: np.ndarray,
    frequency: Frequency,
    job: Job,
) -> np.ndarray:
    """`summarise` turns a block of (periods, queries) into `height` figures for each query."""
    blocks = _blocks(job, settings)
    if sum(len(piece.columns) for piece in job.pieces) > len(job.columns):
        tables = iter([merge_queries(list(blocks), Notes())])
    else:
        tables = (block.table for block in blocks)
    summaries, done = np.empty((height, len(job.columns)), np.float32), 0
    for table in tables:
        block = np.asfortranarray(on_periods(table, ends, frequency), np.float32)
        summaries[:, done : done + block.shape[1]] = summarise(block)
        done += block.shape[1]
    return summaries


def correlate(
    truth: np.ndarray, targets: np.ndarray, guarded: bool, values: np.ndarray
) -> np.ndarray:
    """A copy of the truth gets no correlation, which keeps it out of every fit."""
    r = correlations(values, targets, guarded)
    r[:, copies(values, truth)] = np.nan
    return r


def outline(settings: DataSettings, file: tuple[File, str]) -> Outline | Unrelated:
    """What a file holds, or why it has no queries."""
    try:
        opened = QueryFile(*file, settings)
    except Unrelated as error:
        return error
    return Outline(opened.names, opened.outline(), opened.sample)


def _parts(files: list[Piece], wanted: np.ndarray) -> list[Piece]:
    kept = ((file, wanted[file.columns]) for file in files)
    return [
        replace(file, positions=file.positions[mask], columns=file.columns[mask])
        for file, mask in kept
        if mask.any()
    ]


def _blocks(job: Job, settings: DataSettings) -> Iterator[Download]:
    """Each query is named after its column, which is the same in every file that has it."""
    for piece in job.pieces:
        if file_digest(piece.file.path) != piece.digest:
            raise InputError(f"{piece.file.path} changed while it was being screened. Run again.")
        columns = map(str, piece.columns.tolist())
        for block in QueryFile(piece.file, piece.digest, settings).blocks(piece.positions):
            names = tuple(islice(columns, len(block.table.names)))
            yield block.named(names)
