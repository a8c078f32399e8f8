"""Keeping on disk whatever grows with the number of posts. The files have no name, so even a
killed run leaves none behind."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO

import numpy as np

PAIR = np.dtype([("key", np.uint64), ("value", np.int64)])
MOST_PAIRS_HELD = 2**19
_SPLIT_BITS = 5
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def write_pairs(file: IO[bytes], keys: np.ndarray, values: np.ndarray) -> None:
    pairs = np.empty(len(keys), PAIR)
    pairs["key"], pairs["value"] = keys, values
    file.write(pairs.tobytes())


def pair_groups(file: IO[bytes], used_bits: int = 0) -> Iterator[np.ndarray]:
    """The file's pairs in groups that fit in memory: a key's are together, in written order."""
    size = file.tell() // PAIR.itemsize
    file.seek(0)
    if size <= MOST_PAIRS_HELD or used_bits + _SPLIT_BITS > 64:
        yield np.frombuffer(file.read(), PAIR)
        return
    with ExitStack() as stack:
        parts = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(2**_SPLIT_BITS)]
        while block := file.read(MOST_PAIRS_HELD * PAIR.itemsize):
            pairs = np.frombuffer(block, PAIR)
            homes = (pairs["key"] * _MIXER) << np.uint64(used_bits) >> np.uint64(64 - _SPLIT_BITS)
            stops = np.bincount(homes := homes.astype(np.uint8), minlength=len(parts)).cumsum()
            by_home = np.split(pairs.take(homes.argsort(kind="stable")), stops[:-1])
            for part, own in zip(parts, by_home, strict=True):
                part.write(own.tobytes())
        for part in parts:
            yield from pair_groups(part, used_bits + _SPLIT_BITS)
