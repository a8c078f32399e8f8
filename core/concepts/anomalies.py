"""Moved to `core.concepts.tracking`."""

from core.concepts.tracking import tracking_of as anomalies_of
from core.concepts.tracking import worth_measuring

__all__ = ["anomalies_of", "worth_measuring"]
