"""Moved to `cluster`."""

from core.support.cluster import in_another_process

__all__ = ["in_another_process"]
