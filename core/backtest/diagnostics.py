"""What a user must be told about a run: why it cannot go on, and what to be wary of."""

import numpy as np

from core.backtest.experiment import Experiment
from core.backtest.known import Archive
from core.backtest.results import Backtest
from core.concepts.ranking import Ground, Ranking, best_first
from core.data.notes import NOTE, counted
from core.data.series.dataset import NO_QUERIES
from core.data.series.outages import OUTAGES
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


def notes(experiment: Experiment, backtest: Backtest) -> tuple[str, ...]:
    read = dict.fromkeys(
        fact
        for reading in experiment.dataset.readings
        for label, fact in (*reading.facts, *reading.overall)
        if label in (OUTAGES, NOTE) and fact not in reading.warnings
    )
    own = *_optimism(experiment), *_typos(experiment.archive), *experiment.ranking.notes
    return *own, *read, *_guarded(experiment, backtest)


def input_warnings(experiment: Experiment, ranking: Ranking) -> tuple[str, ...]:
    readings = experiment.dataset.readings
    return (
        *_doubted(experiment.archive),
        *_misfit(experiment, ranking),
        *ranking.warnings,
        *dict.fromkeys(warning for reading in readings for warning in reading.warnings),
    )


def _doubted(archive: Archive) -> list[str]:
    if (beyond := archive.beyond) and beyond.doubt:
        is_later = beyond.dataset.ends[beyond.doubt.rows[-1]] > archive.dataset.ends[-1]
        archive = beyond if is_later else archive
    if not (doubt := archive.doubt):
        return []
    witnesses = "the queries and " * bool(archive.dataset.names) + "the figures before it"
    found = (
        f"The official figure for {archive.dataset.ends[doubt.row]} is {figure(doubt.reported)}, "
        f"where {witnesses} imply about {figure(doubt.expected)}."
    )
    if doubt.revisions:
        return [
            f"{found} It looks incomplete, so it is estimated, as are those just before it. Keep "
            "each report, and flutui will learn how they fill in."
        ]
    if doubt.followers:
        return [
            f"{found} Those after it are as far off. The estimates are made without them. Check "
            "them."
        ]
    return [f"{found} The estimates are made without it. Check it."]


def _typos(archive: Archive) -> list[str]:
    ends = archive.dataset.ends
    found = {
        each.dataset.ends[row]: each.reported[row]
        for each in filter(None, [archive.beyond, archive])
        for row in each.typos
        if each is archive or each.dataset.ends[row] not in ends
    }
    if not found:
        return []
    shown = (f"{figure(found[end])} on {end}" for end in sorted(found)[-3:])
    return [
        f"Left out {counted(len(found), 'official figure')} far from those before and after"
        f"{', most recently' * (len(found) > 3)}: {', '.join(shown)}."
    ]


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


def _guarded(experiment: Experiment, backtest: Backtest) -> list[str]:
    if not backtest.guard_actions:
        return []
    dataset, count = experiment.dataset, len(backtest.guard_actions)
    worst = max(backtest.guard_actions, key=lambda act: abs(act.value) / (abs(act.limited_to) or 1))
    return [
        f"Held back {counted(count, 'spiking value')}, most of all "
        f"'{dataset.names[worst.column]}' on {dataset.ends[worst.row]} "
        f"({figure(worst.value)} to {figure(worst.limited_to)})."
    ]
