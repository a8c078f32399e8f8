"""Make docs/screenshot.png from the real app on the sample.

Usage: python docs/screenshot.py. It needs rsvg-convert, and looks best with the Fira Code font.
"""

import asyncio
import html
import os
import re
import subprocess
import tempfile
from pathlib import Path

from core.study.file import sample_study
from flutui.app.workbench import Workbench

RUN = re.compile(r'<text class="(\S+)" x="(\S+)" y="(\S+)" textLength="(\S+)"[^>]*>([^<]+)</text>')


async def screen() -> str:
    app = Workbench(sample_study())
    async with app.run_test(size=(120, 36)) as pilot:
        while not app.focused or app.jobs.running:
            await pilot.pause(0.1)
        await pilot.press("c", *"-cabin fever", "enter")
        while app.jobs.running:
            await pilot.pause(0.1)
        await pilot.pause(0.2)
        return app.export_screenshot()


def on_cells(run: re.Match[str]) -> str:
    """Place each character by itself, since rsvg-convert ignores a run's width."""
    style, left, top, width, characters = *run.groups()[:4], html.unescape(run[5])
    step = float(width) / len(characters)
    return "".join(
        f'<text class="{style}" x="{float(left) + at * step}" y="{top}">{html.escape(each)}</text>'
        for at, each in enumerate(characters)
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as state:
        os.environ["FLUTUI_STATE_DIR"] = state
        svg = RUN.sub(on_cells, asyncio.run(screen()))
    image = Path(__file__).with_name("screenshot.png")
    subprocess.run(["rsvg-convert", "--output", image], input=svg.encode(), check=True)
