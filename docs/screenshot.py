"""Make docs/screenshot.png from the real app on the sample.

Usage: python docs/screenshot.py. It needs rsvg-convert, and looks best with the Fira Code font.
"""

import asyncio
import os
import subprocess
import tempfile
from pathlib import Path

from core.study_file import sample_study
from flutui.app.workbench import Workbench


async def screen() -> str:
    app = Workbench(sample_study())
    async with app.run_test(size=(120, 36)) as pilot:
        while not app.focused or app.jobs.running:
            await pilot.pause(0.1)
        await pilot.press("<", "<")
        await pilot.pause(0.2)
        return app.export_screenshot()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as state:
        os.environ["FLUTUI_STATE_DIR"] = state
        svg = asyncio.run(screen()).replace("<svg ", '<svg xml:space="preserve" ', 1)
    image = Path(__file__).with_name("screenshot.png")
    subprocess.run(["rsvg-convert", "--output", image], input=svg.encode(), check=True)
