"""Moved to `core.concepts.ranking`."""

from core.concepts.ranking import reasons

__all__ = ["reasons"]
