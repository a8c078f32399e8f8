"""Driving the app as a user would: real keys in, the screen's text out."""

import asyncio
import threading
import time
from contextlib import asynccontextmanager

from textual.events import Key
from textual.keys import _character_to_key

from core.engine import Engine
from flutui.app.workbench import Workbench

PATIENCE = 60
"""Seconds after which a wait counts as a hang."""


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def store(self):
        return self.app.store

    @property
    def pipeline(self):
        return self.store.pipeline

    @property
    def study(self):
        return self.store.study

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def prose(self):
        """The screen's words, whichever way they were wrapped."""
        return " ".join(self.text.replace("│", " ").split())

    def pane(self, name):
        return self.app.screen.query_one(f"#{name}")

    def column(self, pane, title="query"):
        grid = self.pane(pane).grid
        values = next(each.values for each in grid.sheet.columns if each.title == title)
        return [values[row] for row in grid.rows]

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.settle()

    async def type(self, text, *keys):
        await self.press(*text, *keys)

    async def command(self, name, *keys):
        """Run an action from the palette."""
        await self.press("ctrl+p")
        await self.answer(name)
        await self.press(*keys)

    def burst(self, keys):
        """Send keys all at once, as a slow link delivers them."""
        for key in keys:
            single = len(key) == 1
            self.app.post_message(Key(_character_to_key(key), key) if single else Key(key, None))

    async def answer(self, text):
        """Replace the text of the focused field, and accept it."""
        self.app.focused.value = str(text)
        await self.press("enter")

    async def click_on(self, words, times=1):
        lines = self.text.split("\n")
        y = next(y for y, line in enumerate(lines) if words in line)
        await self.pilot.click(offset=(lines[y].index(words) + 1, y), times=times)
        await self.settle()

    async def until(self, condition):
        give_up = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < give_up, self.text
            await self.pilot.pause(0.005)
        await self.painted()

    async def painted(self):
        for _ in range(2):
            await self.pilot.pause(0)
            refreshed = asyncio.Event()
            self.app.call_after_refresh(refreshed.set)
            await asyncio.wait_for(refreshed.wait(), PATIENCE)

    async def settle(self):
        await self.pilot.pause(0)
        while self.app.jobs.running and self.app.return_code is None:
            await asyncio.sleep(0.005)
        await self.painted()
        assert "Unexpected failure" not in self.pipeline.problem + self.text


@asynccontextmanager
async def running(study, path=None, size=(120, 40), recover=False):
    async with Workbench(study, path, recover).run_test(size=size) as pilot:
        driver = Driver(pilot)
        await driver.until(lambda: pilot.app.focused)
        await driver.settle()
        yield driver


class Gate:
    """Holds the next fit, deaf to its monitor, as one inside a library call is."""

    def __init__(self, monkeypatch):
        self.entered, self.opened, self.left = (threading.Event() for _ in range(3))
        run = Engine.review

        def held(engine, study, monitor):
            if self.entered.is_set():
                return run(engine, study, monitor)
            monitor.step("Fitting", 0.5)
            self.entered.set()
            self.opened.wait(PATIENCE)
            try:
                return run(engine, study)
            finally:
                self.left.set()

        monkeypatch.setattr(Engine, "review", held)
