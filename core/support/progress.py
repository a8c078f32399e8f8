"""How long work reports progress and learns that it should stop."""

from collections.abc import Callable
from dataclasses import dataclass

from core.support.errors import Cancelled


@dataclass(frozen=True)
class Monitor:
    report: Callable[[str, float | None], None] = lambda label, fraction: None
    should_stop: Callable[[], bool] = lambda: False

    def step(self, label: str, fraction: float | None = None) -> None:
        """Report the share of the work that is done, or raise `Cancelled`."""
        if self.should_stop():
            raise Cancelled
        self.report(label, fraction)


SILENT = Monitor()
