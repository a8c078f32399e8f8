"""What the tabs share."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Generic, TypeVar

from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.widget import Widget

from core.support.progress import Monitor
from flutui.app.widgets.view import Text, View, plain

Outcome = TypeVar("Outcome")
Paragraph = Content | tuple[Content, Content]
"""Text, or a label and text that hangs beside it."""
_NARROWEST = 20


class Tab(Container, View):
    last_focused: Widget | None = None
    notice = record = Content()
    """What a tab that does not show the study's result puts in the lines below it."""

    def shows_result(self) -> bool:
        """Whether the study's metrics, warnings and problem go below this tab."""
        return True

    def stops(self) -> list[Widget]:
        """What the Tab key visits."""
        widgets = self.walk_children(Widget)
        return [each for each in widgets if each.can_focus and not each.has_class("search")]

    def focus_on(self, widget: Widget | None = None) -> None:
        self.screen.set_focus(widget or self.last_focused or self.stops()[0])

    def hidden(self) -> None:
        """Called when another tab takes its place."""

    def rerun(self) -> None:
        """Do the tab's own work again."""


class WorkTab(Tab, Generic[Outcome]):
    """A tab with a job of its own, which runs while the tab shows and its inputs are new."""

    outcome: Outcome | None = None
    problem = ""
    _finished = True

    def inputs(self) -> Hashable:
        """What the work depends on, or None if there is nothing to do yet."""
        raise NotImplementedError

    def begin(self) -> Callable[[Monitor], Outcome]:
        """The work for the current inputs. It runs on another thread."""
        raise NotImplementedError

    def draw(self) -> None:
        raise NotImplementedError

    @property
    def busy(self) -> bool:
        return self.id in self.store.jobs.running

    def redraw(self) -> None:
        if self.differs("inputs", inputs := self.inputs()) and inputs is not None:
            self.problem, self._finished = "", False
            failed = partial(setattr, self, "problem")
            self.store.jobs.start(str(self.id), "Working", self.begin(), self._finish, failed)
        if not (self._finished or self.busy or self.problem):
            self.problem = "Cancelled. Press ctrl+r to run again."
        self.draw()

    def on_region(self, *inputs: Hashable) -> Hashable:
        """The inputs of work that is done for the region on screen."""
        return (self.store.region, *inputs) if self.store.has_region else None

    def titled(self, title: str, by_region: bool = True) -> Content:
        """The title with any region, marked while the outcome is that of earlier inputs."""
        title += f": {self.store.region}" if by_region and self.store.region else ""
        return plain(title if self._finished or self.outcome is None else f"{title} (stale)")

    def _finish(self, outcome: Outcome) -> None:
        self.outcome, self._finished = outcome, True

    def hidden(self) -> None:
        if self.busy:
            self.store.jobs.cancel(str(self.id))
            self.rerun()

    def rerun(self) -> None:
        self.differs("inputs")

    def status(self, *lines: Paragraph) -> list[Paragraph]:
        """The lines, after any problem."""
        problem = [plain(f"Error: {' '.join(self.problem.split())}", "$text-error")]
        return [*problem * bool(self.problem), *lines]


class TextPane(VerticalScroll, View):
    ALLOW_MAXIMIZE = True
    DEFAULT_CLASSES = "pane"

    def __init__(self, title: str, id: str) -> None:
        self._text = Text()
        self._lines: Sequence[Paragraph] = ()
        super().__init__(self._text, id=id)
        self.border_title = title

    def show(self, lines: Sequence[Paragraph]) -> None:
        self._lines, width = lines, self.size.width - 3
        shown = []
        for line in lines:
            label, text = line if isinstance(line, tuple) else (Content(), line)
            first, *rest = text.wrap(max(width - len(label), _NARROWEST)) or [text]
            shown += [label + first, *(each.pad_left(len(label)) for each in rest)]
        self._text.show(Content("\n").join(shown))

    def on_resize(self) -> None:
        self.show(self._lines)


def labelled(pairs: Sequence[tuple[str, str]]) -> list[tuple[Content, Content]]:
    width = max((len(label) for label, _ in pairs), default=0)
    return [(plain(f"{label:<{width}}  ", "dim"), plain(text)) for label, text in pairs]


def warning_lines(warnings: tuple[str, ...]) -> list[Content]:
    return [plain(f"! {warning}", "$text-warning") for warning in warnings]
