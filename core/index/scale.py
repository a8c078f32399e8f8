"""Put the search index into the truth's units, from a few figures or from other regions'."""

from itertools import product

import numpy as np
from scipy.special import softmax, stdtrit

from core.index.search_index import USUAL_PEAK
from core.metrics.intervals import LEVELS
from core.regressors.transforms import Log

LEAST_FIGURES = 8
HANDOVER = 26, 52
"""The index's share of the estimate falls to none between these counts of figures."""
REACH = 4
"""Before that it is a half just after a figure, and all of it this many periods on."""
BASELINE, SATURATION = 0.1, 0.8
"""What the rate is with no searches, as a share of its usual rise; and how far searches outrun it
at a peak, when they make the news. A few figures are too few to learn either from."""
SPREADS, NOISES = (0.15, 0.3, 0.6), (0.08, 0.2, 0.5)
"""Standard deviations in logs, of lasting errors and of a figure's own. The figures weigh each."""
POWER_SPREAD, EXTRAPOLATION_SPREAD = 0.15, 0.6
"""The rate is expected to be in proportion to the index, give or take this much in the power:
among the figures, and above the highest of them."""
MEMORY = 5
"""The weeks, and at least the periods, over which an error lasts."""
OWN_POWER, SHARED_BASELINE = 0.5, 0.3
"""How much of a region's lead in the index over the other regions shows in its rate, and the
`BASELINE` by which they are compared."""
REGION_SPREAD = 0.5
"""In logs: how far regions' rates are expected to differ. It counts as two regions' evidence."""


def index_share(figures: int, distances: np.ndarray | int = REACH) -> np.ndarray:
    """Its share beside a fitted model, with this many figures, so many periods after the last."""
    by_distance = np.interp(distances, [1, REACH], [0.5, 1])
    return np.asarray(np.interp(figures, HANDOVER, [1, 0]) * by_distance)


def scaled_quantiles(
    index: np.ndarray, truth: np.ndarray, rows: np.ndarray, per_year: float
) -> np.ndarray:
    """The rate's quantiles in these periods, from the figures in `truth` that are not NaN.

    It is a Gaussian process regression of the log rate on the log index, averaged over a grid of
    its parameters. An estimate starts from the newest figure and drifts towards what the index
    alone says, and its interval widens with the distance from the figures, in time and in level.
    """
    known = np.flatnonzero(np.isfinite(truth))
    log, count, every = Log.of(truth[known]), len(known), np.append(known, rows)
    logs, peaks = log(truth[known]), index[every] / USUAL_PEAK
    spread, noise = np.array([*product(SPREADS, NOISES)]).T[:, :, None]
    inputs = np.log(peaks / (1 + SATURATION * peaks) + BASELINE)
    seen, wanted = np.split(inputs - inputs[:count].mean(), [count])
    lasting = np.exp(-np.abs(known[:, None] - every) / (MEMORY * max(per_year / 52, 1)))
    # The 1 leaves the level free, and the product of the inputs gives the power its spread.
    covariances = spread[:, None] ** 2 * lasting + noise[:, None] ** 2 * np.eye(count, len(every))
    covariances += 1 + POWER_SPREAD**2 * np.outer(seen, np.append(seen, wanted))
    within, between = covariances[..., :count], covariances[..., count:]

    residuals = np.tile(logs - logs.mean() - seen, (len(spread), 1))[..., None]
    solved = np.linalg.solve(within, np.concatenate([residuals, between], axis=-1))
    duals, gains = solved[..., :1], solved[..., 1:]
    posterior = softmax(-((duals * residuals).sum(axis=(1, 2)) + np.linalg.slogdet(within)[1]) / 2)
    means = logs.mean() + wanted + (duals * between).sum(axis=1)
    priors = 1 + (POWER_SPREAD * wanted) ** 2 + spread**2 + noise**2
    # The figures cannot show how the rate follows the index above their own highest level.
    priors += (EXTRAPOLATION_SPREAD * (wanted - seen.max()).clip(0)) ** 2
    mean = posterior @ means
    variance = posterior @ (priors - (gains * between).sum(axis=1) + (means - mean) ** 2)
    return log.undo(_t_quantiles(mean, variance, count))


def borrowed_quantiles(
    index: np.ndarray, indices: np.ndarray, figures: np.ndarray, newest: np.ndarray
) -> np.ndarray:
    """A region's rate in each period, from its index and from the regions that have figures.

    The last three are (periods, lenders): their indices, the newest figure of each that was known
    in the period, and the index of that figure's period. Each figure is brought up to date by its
    own index. The estimate is their mean in logs, moved by how far this region's index stands from
    theirs, and its interval is the spread among them. It is NaN where no lender has a figure.
    """
    own, now, then = (
        np.log(each / USUAL_PEAK + SHARED_BASELINE) for each in (index, indices, newest)
    )
    counted = np.isfinite(figures + now + then)
    counts = counted.sum(axis=1).clip(1)
    # A shift that follows the lenders' mean so far keeps zeros finite, and sees nothing later.
    totals = np.cumsum([np.where(counted, np.abs(figures), 0).sum(axis=1), counts], axis=1)
    shift = (0.15 * totals[0] / totals[1] + 1e-9)[:, None]
    logs = np.log(figures.clip(0) + shift) + now - then + OWN_POWER * (own[:, None] - now)
    mean = np.where(counted.any(axis=1), np.nansum(logs, axis=1) / counts, np.nan)
    squares = np.nansum((logs - mean[:, None]) ** 2, axis=1)
    variance = (squares + 2 * REGION_SPREAD**2) / (counts + 1) * (1 + 1 / counts)
    return np.maximum(np.exp(_t_quantiles(mean, variance, counts[:, None] + 4)) - shift, 0)


def _t_quantiles(mean: np.ndarray, variance: np.ndarray, freedom: np.ndarray | int) -> np.ndarray:
    return np.asarray(mean[:, None] + np.sqrt(variance)[:, None] * stdtrit(freedom, LEVELS))
