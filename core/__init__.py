"""The flutui engine. It knows nothing of the terminal."""

__version__ = "1.0.0"
