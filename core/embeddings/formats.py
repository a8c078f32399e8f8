"""Reading word-vector files, told apart by their content. Pickles are never opened."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.files import atomic_writer
from core.progress import Monitor

EXPORT_FORMAT = 1
_VOCABULARY_FILE = "vocabulary.txt"


@dataclass(frozen=True)
class VectorTable:
    words: Sequence[str]
    vectors: np.ndarray
    general_words: Sequence[str] = ()
    """Only an exported file names its own."""


def companion_files(path: Path) -> list[Path]:
    """The vocabulary that stands beside a CSV of bare numbers."""
    beside = sorted(path.parent.glob(_VOCABULARY_FILE + "*"))[:1]
    return beside if ".csv" in path.name.lower() else []


def read_vectors(path: Path, monitor: Monitor) -> VectorTable:
    return _read_exported(path)


def write_exported(table: VectorTable, path: Path) -> None:
    """NumPy's archive format, which opens without gensim and is the same on every run."""
    words, general = (
        np.frombuffer("\n".join(each).encode(), np.uint8)
        for each in (table.words, table.general_words)
    )
    with atomic_writer(path) as file:
        np.savez(file, format=EXPORT_FORMAT, vectors=table.vectors, words=words, general=general)


def _read_exported(path: Path) -> VectorTable:
    with np.load(path, allow_pickle=False) as archive:
        if archive["format"] != EXPORT_FORMAT:
            raise ValueError("it was exported by a newer flutui")
        words, general = (archive[name].tobytes().decode().split() for name in ("words", "general"))
        return VectorTable(words, archive["vectors"], general)
