"""Finding one's way: the help for the focused pane, the command palette and the warnings."""

from textual.content import Content

from core.backtest.results import Result
from core.export.verdict import verdict
from core.metrics.scores import Metrics
from core.support.text import figure
from flutui.app.dialogs.pickers import Picker, Reader, ask
from flutui.app.widgets.keys import actions_at
from flutui.app.widgets.sheet import Sheet
from flutui.app.widgets.view import View, plain


def show_help(view: View) -> None:
    screen = view.screen
    keys: dict[object, list[Content]] = {}
    for node, binding in actions_at(screen):
        if shown := " ".join(view.keys_shown(binding).values()):
            line = plain(f"{shown:<10} ", "bold $primary") + plain(binding.tooltip)
            keys.setdefault(node, []).append(line)
    parts = []
    for node in screen.focused.ancestors_with_self if screen.focused else [screen]:
        if isinstance(node, View) and node.HELP:
            title, _, about = node.HELP.partition("\n")
            lines = [plain(title, "bold"), plain(" ".join(about.split()))]
            parts.append(Content("\n").join([*lines, *keys.get(node, []), Content()]))
    view.app.push_screen(Reader("Help", *parts))


def show_palette(view: View) -> None:
    actions = [
        (node, binding)
        for node, binding in actions_at(view.screen)
        if binding.action != "palette"
        if node.check_action(binding.action.partition("(")[0], ())
    ]
    rows = [
        (f"{binding.description}: {binding.tooltip}", " ".join(view.keys_shown(binding).values()))
        for _, binding in actions
    ]

    async def run(row: int) -> None:
        node, binding = actions[row]
        await view.app.run_action(binding.action, node)

    ask(view, Picker("Commands", Sheet.of(["action", "key"], rows)), run)


def show_warnings(view: View) -> None:
    store = view.store
    problem = [plain(line, "$text-error") for line in view.pipeline.problem.splitlines()]
    notes = [*problem, *(plain(f"! {warning}") for warning in store.warnings)]
    notes = notes or [plain("There are no warnings.")]
    if result := view.pipeline.result:
        notes += [*(plain(note, "dim") for note in result.notes), _figures(result)]
    view.app.push_screen(Reader("About this run", Content("\n\n").join(notes)))


def _figures(result: Result) -> Content:
    """The scores under their usual names, and each baseline's test."""

    def line(label: str, metrics: Metrics, test: str = "") -> Content:
        scores = metrics.r, metrics.mae, metrics.mape, metrics.rmse
        return plain(f"{label:<18}{''.join(f'{figure(each):>9}' for each in scores)}{test:>9}")

    heading = "".join(f"{name:>9}" for name in ("r", "MAE", "MAPE", "RMSE", "p"))
    lines = [plain(verdict(result)), Content()]
    lines += [plain(" " * 18 + heading, "bold"), line("this run", result.metrics)]
    for each in result.baselines.values():
        lines.append(line(each.label, each.metrics, figure(each.difference.p, 2)))
    key = (
        "r is the correlation with the truth, MAE the average error, MAPE the percentage error and "
        "RMSE the root mean squared error. p tests the difference from this run (Diebold-Mariano)."
    )
    return Content("\n").join([*lines, Content(), plain(key, "dim")])
