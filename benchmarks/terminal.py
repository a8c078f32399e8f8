"""The real `flutui` process on a pseudo-terminal, with keys going in and paints coming out."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Sequence

ESTIMATED = r"^ From searches alone: error(?![^\n]*stale)"
"""The line of scores, when it does not say that it is stale."""
_CURSOR_MOVE = re.compile(r"\x1b\[(\d+);(\d+)H")
_ESCAPE = re.compile(r"\x1b\[[\d;?<>=$]*[ -/]*[@-~]")


class Terminal:
    """A context manager that kills the process on the way out."""

    def __init__(
        self, words: Sequence[object], state_folder: object, size: tuple[int, int] = (120, 40)
    ) -> None:
        (columns, rows), (self._near, far) = size, pty.openpty()
        fcntl.ioctl(far, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        kind = {"TERM": "xterm-256color", "COLUMNS": str(columns), "LINES": str(rows)}
        self._output, self._began = b"", time.perf_counter()
        self._lines = [" " * columns] * rows
        """The screen when the last keys were sent."""
        self.process = subprocess.Popen(
            [sys.executable, "-m", "flutui", *map(str, words)],
            stdin=far,
            stdout=far,
            stderr=far,
            env=os.environ | kind | {"FLUTUI_STATE_DIR": str(state_folder)},
            start_new_session=True,
        )
        os.close(far)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self._near)

    @property
    def painted(self) -> str:
        """The screen's text. A character counts as one cell."""
        return "\n".join(self._screen())

    def _screen(self) -> list[str]:
        lines = self._lines.copy()
        _, *moves = _CURSOR_MOVE.split(self._output.decode(errors="replace"))
        for row, column, sent in zip(moves[::3], moves[1::3], moves[2::3], strict=True):
            y, x, text = int(row) - 1, int(column) - 1, _ESCAPE.sub("", sent)
            lines[y] = lines[y][:x] + text + lines[y][x + len(text) :]
        return lines

    def send(self, keys: str) -> None:
        self._lines, self._output, self._began = self._screen(), b"", time.perf_counter()
        os.write(self._near, keys.encode())

    def wait_for(self, pattern: str, patience: float = 30) -> float:
        """The seconds from the last keys, or from the start, until a match has been painted."""
        arrived = time.perf_counter()
        while not re.search(pattern, self.painted, re.MULTILINE | re.DOTALL):
            if not self._read(self._began + patience - time.perf_counter()):
                raise TimeoutError(f"{pattern!r} was never painted after:\n{self.painted[-3000:]}")
            arrived = time.perf_counter()
        return arrived - self._began

    def rest(self, seconds: float) -> int:
        """Wait until nothing has been sent for this long. Returns the bytes that came first."""
        before = len(self._output)
        while self._read(seconds):
            pass
        return len(self._output) - before

    def _read(self, patience: float) -> bool:
        size = len(self._output)
        try:
            while select.select([self._near], [], [], max(patience, 0))[0]:
                chunk, patience = os.read(self._near, 2**16), 0
                if not chunk:
                    break
                self._output += chunk
        except OSError:
            pass  # The process has ended.
        return len(self._output) > size
