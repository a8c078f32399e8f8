"""Finding one's way: the help for the focused pane, the command palette and the warnings."""

from textual.content import Content

from core.export.verdict import verdict
from core.metrics.scores import Metrics
from flutui.app.dialogs.pickers import Picker, Reader, ask
from flutui.app.state.effect import has_scores
from flutui.app.state.store import Store
from flutui.app.widgets.table import Sheet
from flutui.app.widgets.view import View, actions_at, plain
from flutui.output import table_text

_SCORES = (
    "r is the correlation with the truth, MAE the average error, MAPE the percentage error and "
    "RMSE the root mean squared error. p tests the difference from this run (Diebold-Mariano)."
)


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


def run_report(store: Store) -> list[Content]:
    """Every problem, warning and note, then the scores under their usual names."""
    lines = [plain(line, "$text-error") for line in store.pipeline.problem.splitlines()]
    lines += [plain(f"! {warning}") for warning in store.warnings]
    lines = lines or [plain("There are no warnings.")]
    result = store.pipeline.result
    lines += [plain(note, "dim") for note in result.notes] if result else []
    if result and not result.is_checked:
        lines.append(plain(result.unchecked))
    elif result and has_scores(result):
        runs: list[tuple[str, Metrics, float | None]] = [("this run", result.metrics, None)]
        runs += [
            (each.label, each.metrics, each.difference.p) for each in result.baselines.values()
        ]
        rows = ((name, own.r, own.mae, own.mape, own.rmse, p) for name, own, p in runs)
        table = table_text("", ["", "r", "MAE", "MAPE", "RMSE", "p"], rows).splitlines()
        lines += [
            plain(verdict(result)),
            Content("\n").join(map(plain, table)),
            plain(_SCORES, "dim"),
        ]
    return lines
