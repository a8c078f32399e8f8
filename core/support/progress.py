"""How long work reports progress and learns that it should stop."""

from collections.abc import Callable
from dataclasses import dataclass

from core.support.errors import Cancelled
from core.support.threads import is_abandoned


@dataclass(frozen=True)
class Monitor:
    report: Callable[[str, float | None], None] = lambda label, fraction: None
    should_stop: Callable[[], bool] = lambda: False
    announce: Callable[[str], None] = lambda sentence: None
    """For what is rare and worth saying even where no progress is shown."""

    def step(self, label: str, fraction: float | None = None) -> None:
        """Report the share of the work that is done, or raise `Cancelled`."""
        if self.should_stop() or is_abandoned():
            raise Cancelled
        self.report(label, fraction)

    def quiet(self) -> "Monitor":
        """For a part of the work, which stops with the whole but reports nothing itself."""
        return Monitor(should_stop=self.should_stop)


SILENT = Monitor()
