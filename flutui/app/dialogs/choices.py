"""Choosing a model from the list of all of them."""

from collections.abc import Callable

from core.regressors import MODELS, model_named
from core.study.settings import DEFAULT_MODEL
from flutui.app.dialogs.pickers import Picker, ask
from flutui.app.widgets.sheet import Sheet
from flutui.app.widgets.view import View


def pick_model(view: View, title: str, current: str, then: Callable[[str], object]) -> None:
    names = list(MODELS)
    sheet = Sheet.of(["model", ""], ((name, model_named(name).summary) for name in names))
    ask(view, Picker(title, sheet, start=names.index(current)), lambda row: then(names[row]))


def choose_model(view: View) -> None:
    store = view.store
    current = store.study.model or DEFAULT_MODEL

    def use(name: str) -> None:
        if name != current:
            store.edit(store.study.changed(model=name))

    pick_model(view, "Model", current, use)
