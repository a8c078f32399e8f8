"""Moved to `files`."""

from core.support.files import ZIP_MAGIC, Stream, decompressing, open_stream

__all__ = ["ZIP_MAGIC", "Stream", "decompressing", "open_stream"]
