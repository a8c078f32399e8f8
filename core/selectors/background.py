"""A sample of all the queries, which shows the traffic that they share."""

from zlib import crc32

import numpy as np

from core.data.table import Dataset
from core.support.memo import Memo

_BACKGROUND_QUERIES = 200
_samples = Memo[np.ndarray](2)


def background_columns(dataset: Dataset) -> np.ndarray:
    """A sample of the queries, drawn by name so that the files' order has no say."""
    return _samples(dataset, lambda: _drawn(dataset))


def _drawn(dataset: Dataset) -> np.ndarray:
    draws = np.fromiter((crc32(name.encode(errors="replace")) for name in dataset.names), int)
    return np.sort(draws.argsort(kind="stable")[:_BACKGROUND_QUERIES])
