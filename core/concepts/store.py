"""Moved to `core.concepts.concept`."""

from core.concepts.concept import all_concepts, delete_concept, find_concept, save_concept

__all__ = ["all_concepts", "delete_concept", "find_concept", "save_concept"]
