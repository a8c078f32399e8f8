"""Moved to `as_of`."""

from core.backtest.known.as_of import MOST_BEHIND

__all__ = ["MOST_BEHIND"]
