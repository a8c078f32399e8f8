"""Moved to `core.data.series.reader`."""

from core.data.series.reader import inspect

__all__ = ["inspect"]
