"""A run's settings in a few labelled lines, for the top of the text output and the report."""

from core.backtest.results import Result
from core.data.table import PERIOD_NAMES


def summary(result: Result) -> list[tuple[str, str]]:
    study, dataset, ranking = result.study, result.dataset, result.ranking
    period = PERIOD_NAMES[dataset.frequency]
    kept = f"{int(ranking.on_topic.sum()):,} of {len(dataset.names):,} queries on topic"
    if study.min_z != "off":
        kept += f", {ranking.criterion}"
    correlated = "any correlation" if study.min_r == "off" else f"correlation over {study.min_r}"
    season, selection = list(result.backtest.selections.items())[-1]
    fitted = f"{len(selection.columns):,} fitted in {season}"
    window = "all the past" if study.window == "all" else f"the last {study.window} {period}s"
    refit = period if study.refit == "step" else study.refit
    return [
        ("Truth", f"{dataset.truth_name}, in {study.truth.name if study.truth else 'its table'}"),
        ("Data", f"{len(dataset.ends):,} {period}s ending {dataset.ends[0]} to {dataset.ends[-1]}"),
        ("Positive", ", ".join(ranking.concept.positive)),
        ("Negative", ", ".join(ranking.concept.negative) or "none"),
        ("Filters", f"{kept}; {correlated}; {fitted}"),
        ("Model", f"{study.model}, refitted each {refit} on {window}"),
        ("Test", f"{study.test_from} to {study.test_to}; seasons start on {study.season_start}"),
    ]
