"""Moved to `core.data.series.dataset`."""

from core.data.series.dataset import dataset_of, entry_of

__all__ = ["dataset_of", "entry_of"]
