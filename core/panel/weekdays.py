"""The weekly rhythm of daily figures: closed days, weekly reports and each weekday's effect."""

import numpy as np

from core.regressors.transforms import resolution

# Zeros are a schedule after this many weeks in a row, each with at least this many cases.
_SCHEDULE_WEEKS, _BUSY_WEEK = 3, 20
_USUAL_WEEKS = 9


def scheduled_zeros(figures: np.ndarray) -> np.ndarray:
    """Of daily figures: the zeros that recur on their weekday, in weeks too busy for chance."""
    if not (figures == 0).any():
        return np.zeros(len(figures), dtype=bool)
    weekly = np.convolve(np.nan_to_num(figures), np.ones(7))[: len(figures)]
    is_odd = (figures == 0) & (weekly >= _BUSY_WEEK * resolution(figures))
    from scipy.ndimage import binary_opening

    return binary_opening(is_odd, np.arange(7 * (_SCHEDULE_WEEKS - 1) + 1) % 7 == 0)


def weeks_shared_out(figures: np.ndarray) -> np.ndarray:
    """Daily figures in which each weekly report is shared among the days that it covers.

    Such a report follows six scheduled zeros. The zeros after the newest one are no figures yet.
    """
    closed, result = scheduled_zeros(figures), figures.copy()
    closed_days = np.convolve(closed, np.ones(7))[: len(figures)]
    reports = np.flatnonzero((closed_days == 6) & (figures > 0))
    # The first report after the switch can cover fewer days.
    for row in np.union1d(reports, reports[reports > 13] - 7).tolist():
        days = 1 + int(np.append(closed[row - 6 : row][::-1], False).argmin())
        result[row - days + 1 : row + 1] = figures[row] / days
    if len(reports) and not np.nansum(rest := figures[reports[-1] + 1 :]) and len(rest) < 14:
        result[reports[-1] + 1 :] = np.nan
    return result


def without_weekdays(logs: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Daily logs, less the step that has of late been usual into each day of the week."""
    from scipy.ndimage import median_filter

    steps, usual = np.nan_to_num(np.diff(logs, prepend=np.nan)), np.zeros(len(logs))
    for weekday in range(7):
        own = days % 7 == weekday
        usual[own] = median_filter(steps[own], _USUAL_WEEKS, mode="mirror")
    # The usual steps of a week add up to its trend, which is no weekday's effect.
    effects = np.cumsum(usual)
    return logs - effects + np.convolve(np.pad(effects, (6, 0), "edge"), np.ones(7) / 7, "valid")
