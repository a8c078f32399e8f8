"""A run in one plain line: where it stands against its strongest baseline."""

import math

from core.backtest.results import Result
from core.metrics.scores import Metrics
from core.metrics.significance import Difference
from core.support.text import figure

# A sound 90% interval seldom holds less than this, even over one season of like errors.
_LEAST_COVERAGE = 0.75
_LEAST_PERIODS = 8
LEAST_NEWS = 0.02
"""A smaller news effect is not worth mentioning."""
_STANDINGS = {"clearly ahead": "Clearly ahead of", "clearly behind": "Clearly behind"}


def verdict(result: Result) -> str:
    parts = standing(result), interval_remark(result.metrics), tuning_remark(result)
    return result.unchecked or " ".join(filter(None, parts))


def standing(result: Result) -> str:
    """Empty when there is no baseline to compare with."""
    # With signals, a run without one source measures that source, and is no baseline to beat.
    others = [
        each
        for name, each in result.baselines.items()
        if not (result.study.signal and "without_" in name)
        # A concept that filters nothing out leaves the run as its own baseline.
        if each.difference.mae_change != 0 and not math.isnan(each.difference.ratio)
    ]
    if not others:
        return ""
    strongest = max(others, key=lambda each: each.difference.ratio)
    words = _STANDINGS.get(strongest.difference.verdict, "No clear difference from")
    ratio, bounds = figure(strongest.difference.ratio), ratio_bounds(strongest.difference)
    return f"{words} '{strongest.label}': {ratio} times its error{bounds}."


def interval_remark(metrics: Metrics) -> str:
    """Empty unless the interval held far less often than it should."""
    if metrics.n < _LEAST_PERIODS or not metrics.coverage < _LEAST_COVERAGE:
        return ""
    return f"The 90% interval held only {metrics.coverage:.0%} of the time: it is too narrow."


def tuning_remark(result: Result) -> str:
    return result.study.tuning_remark(result.dataset.ends[result.scored].tolist())


def ratio_bounds(difference: Difference) -> str:
    """Such as ' (1.90 to 5.00)', or nothing when there are too few periods."""
    if math.isnan(difference.ratio_lower):
        return ""
    return f" ({figure(difference.ratio_lower)} to {figure(difference.ratio_upper)})"
