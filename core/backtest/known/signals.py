"""Moved to `as_of`."""

from core.backtest.known.as_of import signal_delays

__all__ = ["signal_delays"]
