"""A sample of all the queries, which shows the traffic that they share."""

import threading
from zlib import crc32

import numpy as np
from cachetools import LRUCache, cached

from core.data.table import Dataset

_BACKGROUND_QUERIES = 200


@cached(LRUCache(2), condition=threading.Condition())
def background_columns(dataset: Dataset) -> np.ndarray:
    """A sample of the queries, drawn by name so that the files' order has no say."""
    draws = np.fromiter((crc32(name.encode(errors="replace")) for name in dataset.names), int)
    return np.sort(draws.argsort(kind="stable")[:_BACKGROUND_QUERIES])
