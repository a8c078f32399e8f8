"""Ending the app on a signal, such as that of a dropped connection."""

import asyncio
import os
import signal
import threading
from typing import Any

from textual.app import App

from flutui.app.state.jobs import Jobs

INTERRUPTED = 130
# A terminal that has gone can block the app's own exit for ever.
_PATIENCE_SECONDS = 2


def exit_on_signals(app: App[Any], jobs: Jobs) -> None:
    """In place of KeyboardInterrupt, which can leave Textual's threads running for ever."""

    def give_up() -> None:
        jobs.wind_down()
        os._exit(INTERRUPTED)

    def handle(*_: object) -> None:
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            raise KeyboardInterrupt from None
        loop.call_soon_threadsafe(lambda: app.exit(return_code=INTERRUPTED))
        timer = threading.Timer(_PATIENCE_SECONDS, give_up)
        timer.daemon = True
        timer.start()

    for number in signal.valid_signals():
        if signal.getsignal(number) is signal.default_int_handler:
            signal.signal(number, handle)
