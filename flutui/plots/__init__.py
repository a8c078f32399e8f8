"""Line charts in characters, for the app and the commands. Nothing here imports Textual."""

from flutui.plots.text import estimates_text, lines_text

__all__ = ["estimates_text", "lines_text"]
