"""What a user must be told about a run: why it cannot go on, and what to be wary of."""

import numpy as np

from core.backtest.experiment import Experiment
from core.backtest.results import Backtest
from core.concepts.ranking import Ground, Ranking, best_first
from core.data.dates.periods import period_numbers
from core.data.notes import NOTE, counted
from core.data.series.dataset import NO_QUERIES
from core.data.series.outages import OUTAGES
from core.data.table import Dataset
from core.panel.archive import Archive
from core.selectors.guard import guard_notes
from core.support.errors import InputError
from core.support.text import figure

_SUGGESTED = 6


def require_queries(experiment: Experiment, ranking: Ranking) -> None:
    """Refuse filters that leave no fold anything to fit."""
    folds = range(len(experiment.schedule.folds))
    if not experiment.model.uses_queries or any(len(experiment.columns(at)) for at in folds):
        return
    if not experiment.dataset.names:
        if experiment.model.uses_truth:
            return
        raise InputError(NO_QUERIES)
    r = np.array([each[ranking.on_topic] for each in experiment.correlations])
    if not ranking.on_topic.any():
        best = ranking.z[ranking.grounds == Ground.BELOW_CUTOFF].max(initial=-np.inf)
        reason = (
            f"The concept threshold of {ranking.cutoff_z:g} keeps no query: the closest in meaning "
            f"has {best:.2f}. Lower --min-z, or change the concept."
            if np.isfinite(best)
            else "Every query is forced out, ruled out by a negative word or far from the concept. "
            "Check --exclude, --negative and --embeddings."
        )
    elif np.isnan(r).all():
        reason = (
            "No kept query can be used: in the training periods the truth is constant, or every "
            "query is constant or nearly empty. Bring other series, or a later --test-from."
        )
    else:
        reason = (
            f"The correlation threshold (r > {experiment.plan.min_r}) keeps no query: the best "
            f"on-topic one has r = {np.nanmax(r):.2f}. Lower --min-r, or use --min-r off."
        )
    raise InputError(" ".join([*_misfit(experiment, ranking), reason]))


def warnings(experiment: Experiment, ranking: Ranking, backtest: Backtest) -> tuple[str, ...]:
    return *input_warnings(experiment, ranking), *backtest.warnings


def file_notes(dataset: Dataset) -> dict[str, None]:
    return dict.fromkeys(
        fact
        for reading in dataset.readings
        for label, fact in (*reading.facts, *reading.overall)
        if label in (OUTAGES, NOTE) and fact not in reading.warnings
    )


def file_warnings(dataset: Dataset) -> dict[str, None]:
    return dict.fromkeys(warning for reading in dataset.readings for warning in reading.warnings)


def notes(experiment: Experiment, backtest: Backtest) -> tuple[str, ...]:
    read = file_notes(experiment.dataset)
    figures = *_typos(experiment.archive), *_weekly_reports(experiment.archive)
    own = *_optimism(experiment), *figures, *experiment.ranking.notes
    return *own, *read, *guard_notes(backtest.guard_actions, experiment.dataset)


def input_warnings(experiment: Experiment, ranking: Ranking) -> tuple[str, ...]:
    return (
        *_unused_trust(experiment.archive),
        *_doubted(experiment.archive),
        *_misfit(experiment, ranking),
        *ranking.warnings,
        *file_warnings(experiment.dataset),
    )


def doubt_sentence(archive: Archive) -> str:
    """For a headline: the doubtful figure and what may be wrong with it, or else nothing."""
    if not (doubt := archive.doubt):
        return ""
    (first, _), (last, value) = map(archive.figure_at, (doubt.row, doubt.rows[-1]))
    shown = _exact(value)
    if doubt.fault == "stopped":
        verb = "may have" if doubt.is_believed else "seems to have"
        about = "" if archive.figure_at(doubt.row)[1] == value else "about "
        return f"Reporting {verb} stopped: every figure from {first} on is {about}{shown}."
    if doubt.fault == "batched":
        return f"The figure for {last}, {shown}, looks like a late report of all since {first}."
    if not doubt.is_believed:
        return f"The figure for {last}, {shown}, looks {doubt.fault}, so it was not taken as final."
    if doubt.reported > doubt.expected and archive.chance_wrong(doubt.row + 1):
        return f"The figure for {last}, {shown}, is a sudden rise, and in doubt until the next one."
    return f"The figure for {last}, {shown}, may be wrong or incomplete."


def _doubted(archive: Archive) -> list[str]:
    if not (doubt := archive.doubt):
        return []
    if doubt.is_believed:
        effect = "The estimates start from it, and their intervals allow for a fault."
    elif doubt.fault == "batched":
        effect = "It is shared out among those periods."
    elif doubt.fault == "incomplete":
        effect = (
            "It is estimated, as are those just before it. Keep each report, and flutui will learn "
            "how they fill in."
        )
    else:
        effect = f"The estimates are made without {'them' if len(doubt.rows) > 1 else 'it'}."
    is_one = doubt.fault in ("wrong", "incomplete")
    expected = f" About {figure(doubt.expected)} was expected." if is_one else ""
    day, _ = archive.figure_at(doubt.rows[-1])
    return [f"{doubt_sentence(archive)}{expected} {effect} If it is right, add --trust {day}."]


def _unused_trust(archive: Archive) -> list[str]:
    figures = archive.dataset.figures
    known = np.flatnonzero(np.isfinite(figures.values[:, 0]))
    return [
        f"--trust {day} has no effect: that period has no official figure."
        for day in archive.timing.trust
        if period_numbers(np.array(day, "M8[D]"), figures.ends[0], figures.frequency) not in known
    ]


def _typos(archive: Archive) -> list[str]:
    if not (count := len(archive.typos)):
        return []
    shown = (
        f"{_exact(value)} on {end}" for end, value in map(archive.figure_at, archive.typos[-3:])
    )
    return [
        f"Left out {counted(count, 'official figure')} far from those before and after"
        f"{', most recently' * (count > 3)}: {', '.join(shown)}. --trust DATE keeps one."
    ]


def _weekly_reports(archive: Archive) -> list[str]:
    """Daily figures that now come on one day of the week."""
    dataset, reported = archive.dataset, archive.reported
    row = np.flatnonzero(np.isfinite(dataset.truth))[-1]
    if dataset.truth[row] == reported[row]:
        return []
    return [
        "Reporting has become weekly, so each report is shared among its seven days. The week to "
        f"{dataset.ends[row]} has {_exact(reported[row])}."
    ]


def _exact(value: float) -> str:
    return figure(value) if value % 1 else f"{value:,.0f}"


def _optimism(experiment: Experiment) -> list[str]:
    scored, archive = experiment.schedule.scored, experiment.archive
    if not (count := np.count_nonzero(scored < archive.first_replayed)):
        return []
    which = "The figures come" if count == len(scored) else f"{count:,} tested figures come"
    return [f"{which} from one later report, not as first reported, so the accuracy is optimistic."]


def _misfit(experiment: Experiment, ranking: Ranking) -> list[str]:
    if ranking.fits:
        return []
    r = experiment.correlations[0]
    best = best_first(r)[: min(_SUGGESTED, np.count_nonzero(r > 0))]
    words = ", ".join(experiment.dataset.names[column].replace("_", " ") for column in best)
    advice = f' The best-correlated ones could be your concept words: --positive "{words}".'
    effect = "" if np.isfinite(ranking.cutoff) else ", so it filters nothing"
    return [
        f"The concept ({', '.join(ranking.concept.positive)}) does not fit these queries{effect}. "
        f"They may be in another language or about another disease.{advice if words else ''}"
    ]
