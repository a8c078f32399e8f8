"""Choosing a model, a region or a horizon."""

from collections.abc import Callable
from functools import partial

from core.regressors import MODELS, model_named
from core.study.file import sample_study
from core.study.settings import DEFAULT_MODEL
from core.support.errors import InputError
from flutui.app.dialogs.pickers import Picker, Prompt, ask, choose
from flutui.app.widgets.sheet import Sheet
from flutui.app.widgets.view import View

_USUAL_HORIZON = 4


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


def choose_region(view: View) -> None:
    """In a study without regions, it offers the ways to one that has them."""
    store, names = view.store, view.store.survey.names
    if store.study.regions and store.region not in names:
        view.tell("The regions have not been read.")
        return
    if store.study.regions:
        place = names.index(store.region)
        picker = Picker("Region", Sheet.of(["region"], zip(names)), start=place)
        ask(view, picker, lambda row: store.go_to(names[row]))
        return

    def show(change: Callable[[], object]) -> None:
        change()
        view.app.call_later(view.screen.run_action, "tab('This week')")

    every = partial(store.edit, store.study.changed(regions="all"))
    sample = partial(store.open, sample_study(regional=True), None)
    options = {"Study every region in the truth file": partial(show, every)}
    options = {} if store.document.simulated else options
    options["Open the simulated sample of several regions"] = partial(show, sample)
    choose(view, "Regions", "This study has one region.", options)


def choose_horizon(view: View) -> None:
    store = view.store

    def use(text: str) -> None:
        try:
            store.edit(store.study.changed(horizon=text or _USUAL_HORIZON))
        except InputError as error:
            view.complain(str(error))

    note = (
        f"It is now {store.study.horizon}. Type 0 for no outlook, or nothing for {_USUAL_HORIZON}."
    )
    ask(view, Prompt("How many periods ahead?", note), use)
