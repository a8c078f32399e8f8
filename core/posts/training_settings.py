"""Moved to `core.posts.settings`."""

from core.posts.settings import TrainSettings

__all__ = ["TrainSettings"]
