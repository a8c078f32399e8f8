"""See `core.review`."""

from core.review import Review, review

__all__ = ["Review", "review"]
