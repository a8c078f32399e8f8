"""The Textual app.

Panes tell the `Store` what the user wants. It hands the study to the `Pipeline`, which runs the
engine through `Jobs`, and the panes redraw from both.
"""

import os

# Textual reads this on import. At its default of 60, a new ranking waits 16 ms to be painted.
os.environ.setdefault("TEXTUAL_FPS", "250")
