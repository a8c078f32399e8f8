"""Moved to `core.concepts.meaning`."""

from core.concepts.meaning import TRANSLATIONS

__all__ = ["TRANSLATIONS"]
