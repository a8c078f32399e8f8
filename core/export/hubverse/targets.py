"""Which of a hub's targets a study may fill, and how its figures become the target's units."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from core.data.notes import listing, quoted
from core.data.series.subjects import subject_of
from core.data.table import PERIOD_NAMES, PERIODS_PER_YEAR, Dataset
from core.export.hubverse.settings import ALL
from core.export.hubverse.tasks import Round, Task
from core.support.errors import InputError
from core.support.settings import suggestion

Datasets = Mapping[str, Dataset]
"""One study's, by region."""

_UNIT_NAMES = {
    "count": "a count",
    "percent": "a percentage",
    "proportion": "a proportion from 0 to 1",
    "per-100000": "a rate per 100,000",
    "unknown": "in no stated unit",
}
_SHARES = {"percent": 100, "proportion": 1}
_PER = 100_000
# Figures that stay under these may well be a share of all visits.
_HIGHEST_PROPORTION, _HIGHEST_PERCENTAGE = 0.25, 15
# A hub's season is not this round's if it begins longer after the round than this.
_SEASON_LEAD_DAYS = 120


def with_plain_unit(datasets: Datasets) -> Datasets:
    """With no stated unit, figures that stay too small for percentages all year are proportions."""
    first = next(iter(datasets.values()))
    periods = max(np.isfinite(each.figures.values).sum() for each in datasets.values())
    has_a_year = periods >= PERIODS_PER_YEAR[first.frequency]
    if first.unit == "unknown" and has_a_year and _highest(datasets) <= _HIGHEST_PROPORTION:
        return {name: replace(each, unit="proportion") for name, each in datasets.items()}
    return datasets


def chosen_tasks(
    round: Round, studies: Mapping[str, Datasets], wanted: Sequence[str]
) -> tuple[dict[str, list[Task]], list[str]]:
    """Each study's tasks, and a warning for each study or target that is left out.

    A target that is named must be filled. With no name, each study fills the one by horizon that
    it fits. `ALL` adds those that follow from that one, such as its peak.
    """
    names = [name for name in wanted if name.casefold() != ALL]
    named = list({task.target: task for task in (_named(round, n) for n in names)}.values())
    wants_all, is_alone = len(names) < len(wanted), len(studies) == 1
    chosen, warnings = {}, []
    for title, datasets in studies.items():
        try:
            chosen[title] = _own_tasks(round, datasets, named, wants_all)
        except InputError as error:
            if is_alone:
                raise
            warnings.append(left_out(title, error))
    filled = [task for tasks in chosen.values() for task in tasks]
    for task in (each for each in (round.tasks if wants_all else named) if each not in filled):
        reasons = dict.fromkeys(misfit(round, task, each) for each in studies.values())
        reason = " ".join(filter(None, reasons)) or f"No study is of {quoted(task.target)}."
        if task in named:
            raise InputError(reason)
        warnings.append(f"Not written: {reason}")
    if not chosen:
        raise InputError("\n".join(["No study fits the hub.", *warnings]))
    return chosen, warnings


def left_out(title: str, error: InputError) -> str:
    return f"{title} is left out of the hub's file. {error}"


def misfit(round: Round, task: Task, datasets: Datasets) -> str:
    """Why the study cannot fill the task, or nothing if it can."""
    first, target = next(iter(datasets.values())), quoted(task.target)
    if task.kind is None:
        kinds = listing(task.outputs)
        return (
            f"{target} takes {kinds} output, and is none of the targets that flutui estimates: "
            "a figure by horizon, FluSight's trend, the peak's week and the peak's size."
        )
    if not any(each.has_figures for each in datasets.values()):
        return f"{target} needs official figures, and a search index has none. Add --truth."
    if task.period != (period := PERIOD_NAMES[first.frequency]):
        return f"{target} is by {task.period}, and these data by {period}."
    # People call any count 'cases'.
    ours = replace(first.subject, measure=first.subject.measure.removeprefix("cases"))
    if not ours.agrees_with(theirs := subject_of(task.target)):
        return (
            f"{target} is {theirs}, and the truth is {first.subject}. If it is not, head its "
            "column with what it is."
        )
    if task.kind == "peak week":
        first_day, *_, last_day = (*task.peak_dates, task.peak_dates[-1])
        if round.day > last_day or (first_day - round.day).days > _SEASON_LEAD_DAYS:
            return f"{target} lists {first_day} to {last_day}, which is not this round's season."
        return ""
    return _unit_misfit(task, datasets)


def factor(task: Task, dataset: Dataset) -> float | None:
    """What turns the region's figures into the task's unit. None if that cannot be done."""
    ours, theirs = dataset.unit, "count" if task.kind == "trend" else task.unit
    people = dataset.place.population
    if task.kind == "trend" and not people:
        return None
    if ours == theirs or theirs == "unknown" or task.kind == "peak week":
        return 1
    if ours in _SHARES and theirs in _SHARES:
        return _SHARES[theirs] / _SHARES[ours]
    if people and {ours, theirs} == {"count", "per-100000"}:
        return _PER / people if ours == "count" else people / _PER
    # Rates seldom say what they are. A share could be either kind, and a count would be whole.
    return 1 if (ours, theirs) == ("unknown", "per-100000") else None


def _highest(datasets: Datasets) -> float:
    return max(float(np.nanmax(each.figures.values, initial=0)) for each in datasets.values())


def _unit_misfit(task: Task, datasets: Datasets) -> str:
    ours, target = next(iter(datasets.values())).unit, quoted(task.target)
    is_guess = (ours, task.unit) == ("unknown", "per-100000")
    is_unlikely = is_guess and not _HIGHEST_PERCENTAGE < _highest(datasets) <= _PER
    if not is_unlikely and any(factor(task, each) for each in datasets.values()):
        return ""
    theirs = "count" if task.kind == "trend" else task.unit
    if ours == theirs:
        return f"{target} is defined per 100,000 people. Give each region's with --population FILE."
    advice = "If it is not, say what it is with --unit."
    if ours == "unknown":
        advice = "Say what it is with --unit."
    elif {ours, theirs} == {"count", "per-100000"}:
        advice = f"{advice} If it is, --population FILE converts it."
    return f"{target} is {_UNIT_NAMES[theirs]}, and the truth is {_UNIT_NAMES[ours]}. {advice}"


def _named(round: Round, name: str) -> Task:
    tasks = {each.target.casefold(): each for each in round.tasks}
    if name.casefold() in tasks:
        return tasks[name.casefold()]
    known = [each.target for each in round.tasks]
    raise InputError(
        f"Round {round.name} has no target {quoted(name)}.{suggestion(name, known)} "
        f"--target can choose among {listing(known)}, or {ALL}."
    )


def _own_tasks(round: Round, datasets: Datasets, named: list[Task], wants_all: bool) -> list[Task]:
    if named and not wants_all:
        offered = named
    else:
        offered = [e for e in round.tasks if wants_all or e.kind == "figure"] or list(round.tasks)
    if not offered:
        raise InputError(f"Round {round.name} has no target.")
    reasons = [misfit(round, task, datasets) for task in offered]
    fitting = [task for task, reason in zip(offered, reasons, strict=True) if not reason]
    if not fitting:
        raise InputError("\n".join(reasons))
    # One truth is of one thing, however many targets its name and unit leave open.
    figures = [task for task in fitting if task.kind == "figure"]
    if len(figures) > 1:
        figures = _likeliest(figures, named, next(iter(datasets.values())))

    def follows(task: Task) -> bool:
        subjects = (subject_of(each.target) for each in figures)
        return task.kind != "figure" and all(map(subject_of(task.target).agrees_with, subjects))

    return [task for task in fitting if task in figures or follows(task)]


def _likeliest(tasks: list[Task], named: list[Task], dataset: Dataset) -> list[Task]:
    words = [set(task.target.casefold().split()) for task in tasks]
    ours = set(dataset.truth_name.casefold().replace("_", " ").split()) - set.intersection(*words)
    guesses = (
        [task for task in tasks if task in named],
        [task for task in tasks if task.unit == dataset.unit],
        [task for task, own in zip(tasks, words, strict=True) if own & ours],
    )
    if found := next((each for each in guesses if len(each) == 1), None):
        return found
    raise InputError(
        "Several of the hub's targets could be meant, and one truth can fill only one. --target "
        f"can choose among {listing(task.target for task in tasks)}."
    )
