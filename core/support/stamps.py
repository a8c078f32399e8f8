"""Moved to `memo`."""

from core.support.memo import looking_once, stamps

__all__ = ["looking_once", "stamps"]
