"""The elastic net (Eq. 1) along a path of penalties.

Minimises |y - Xw|² / 2n + α·ρ·|w|₁ + α·(1 - ρ)·|w|² / 2, scikit-learn's form with ρ = `l1_ratio`,
on centred data. Newton steps on the dual find the signs of the weights, and one linear solve then
gives the weights exactly. Only a working set of columns takes part; the rest are checked after.
"""

from collections.abc import Iterator

import numpy as np

_MAX_NEWTON_STEPS = 2000
_SLACK = 1 + 1e-9
# The dual needs some ridge. This much, relative to the l1 penalty, leaves a lasso as it is.
_LEAST_RIDGE = 1e-7
# Up to this many columns, all of them are the working set.
_NARROW = 600
# Checking every column costs about the same for this many solutions as for one.
_CHECKED_TOGETHER = 5
# A column this near to entering joins the working set, which saves checking them all again.
_NEARLY_IN = 0.95
# Past this many active columns a period, the system over the periods is the quicker to solve.
_WIDE = 1.2


def alpha_grid(
    x: np.ndarray, y: np.ndarray, l1_ratio: float = 0.5, count: int = 50, depth: float = 1e-3
) -> np.ndarray:
    """Penalties from the least that keeps no column down to `depth` times that."""
    top = np.abs(y @ x).max(initial=0) / (len(y) * l1_ratio)
    return (top or 1.0) * np.geomspace(1, depth, count)


def elastic_net_path(
    x: np.ndarray, y: np.ndarray, alphas: np.ndarray, l1_ratio: float = 0.5
) -> np.ndarray:
    """The weights for each of the falling `alphas`, as (alphas, columns)."""
    weights = np.zeros((len(alphas), x.shape[1]))
    for row, solution in zip(weights, walk_path(x, y, alphas, l1_ratio), strict=True):
        row[:] = solution
    return weights


def walk_path(
    x: np.ndarray, y: np.ndarray, alphas: np.ndarray, l1_ratio: float = 0.5
) -> Iterator[np.ndarray]:
    """`elastic_net_path` one penalty at a time, for a caller that may stop early."""
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    count, width = x.shape
    lassos = count * l1_ratio * np.asarray(alphas, dtype=float)
    ridge_ratio = (1 - l1_ratio) / l1_ratio
    if not ridge_ratio and width and y.any():
        ridge_ratio = _LEAST_RIDGE * np.linalg.norm(x) / np.sqrt(width) / np.linalg.norm(y)
    solver = _DualNewton(x, y, ridge_ratio or 1.0)
    if width <= _NARROW:
        solver.work_on(np.arange(width))
        yield from map(solver.solve, lassos)
        return

    closeness = np.abs(y @ x)
    for first in range(0, len(lassos), _CHECKED_TOGETHER):
        batch = lassos[first : first + _CHECKED_TOGETHER]
        size = min(width, 2 * solver.active_count + _NARROW // 2)
        columns = np.argpartition(closeness, -size)[-size:]
        solutions, residuals = np.zeros((len(batch), width)), np.zeros((len(batch), count))
        unproven = np.arange(len(batch))
        while len(unproven):
            solver.work_on(columns)
            for index in unproven:
                solutions[index] = solver.solve(batch[index])
                residuals[index] = solver.residual
            ratios = np.abs(residuals[unproven] @ x) / batch[unproven, None]
            if unproven[-1] == len(batch) - 1:
                closeness = ratios[-1].copy()
            ratios[:, columns] = 0
            wrong = ratios.max(axis=1) > _SLACK
            columns = np.concatenate([columns, np.flatnonzero(ratios.max(axis=0) > _NEARLY_IN)])
            unproven = unproven[wrong]
        yield from solutions


class _DualNewton:
    """Minimises |r|²/2 - y·r + |soft(Xᵀr, lasso)|² / (2·ridge) over the residual r."""

    def __init__(self, x: np.ndarray, y: np.ndarray, ridge_ratio: float) -> None:
        self._x, self._y, self._ridge_ratio = x, y, ridge_ratio
        self._solved: dict[float, np.ndarray] = {}
        self._gram = _GrowingGram(x)
        self.residual = y
        self.active_count = 0

    def work_on(self, columns: np.ndarray) -> None:
        self._columns = columns
        self._series = self._x.T[columns]
        self._targets = self._series @ self._y

    def solve(self, lasso: float) -> np.ndarray:
        ridge = lasso * self._ridge_ratio
        residual = self._first_guess(lasso)
        products = self._series @ residual
        for _ in range(_MAX_NEWTON_STEPS):
            active = (np.abs(products) > lasso).nonzero()[0]
            signs = np.sign(products[active])
            weights, aim = self._solve_signed(active, lasso * signs, ridge)
            aim_products = self._series @ aim
            strays = np.abs(aim_products)
            strays[active] = 0
            if strays.max(initial=0) <= lasso * _SLACK and (weights * signs).min(initial=0) >= 0:
                break
            move, change = aim - residual, aim_products - products
            step = _best_step(products, change, active, move @ move * ridge, lasso)
            if step < 1e-14:
                break
            residual, products = residual + step * move, products + step * change
        self.residual = self._solved[lasso] = aim
        self.active_count = len(active)
        solution = np.zeros(self._x.shape[1])
        solution[self._columns[active]] = weights
        return solution

    def _first_guess(self, lasso: float) -> np.ndarray:
        """The residual is nearly linear in the penalty, so extend the last two."""
        if lasso in self._solved:
            return self._solved[lasso]
        if len(self._solved) < 2:
            return self.residual
        newest = reversed(self._solved.items())
        (near, at_near), (far, at_far) = next(newest), next(newest)
        return at_near + (lasso - near) / (near - far) * (at_near - at_far)

    def _solve_signed(
        self, active: np.ndarray, pull: np.ndarray, ridge: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The weights and residual if exactly these columns are used, with these signs."""
        series, right = self._series[active], self._targets[active] - pull
        if len(active) <= _WIDE * len(self._y):
            weights = _solve_ridged(self._gram.among(self._columns[active]), ridge, right)
            return weights, self._y - weights @ series
        fitted = _solve_ridged(series.T @ series, ridge, right @ series)
        return (right - series @ fitted) / ridge, self._y - fitted


class _GrowingGram:
    """Inner products of the columns that have been used so far, each computed once."""

    def __init__(self, x: np.ndarray) -> None:
        count, width = x.shape
        self._x = x
        self._slots = np.full(width, -1)
        self._series, self._products = np.empty((0, count)), np.empty((0, 0))
        self._size = 0
        if width <= _NARROW // 2:
            self._slots, self._products = np.arange(width), x.T @ x

    def among(self, columns: np.ndarray) -> np.ndarray:
        slots = self._slots[columns]
        if slots.min(initial=0) < 0:
            self._add(columns[slots < 0])
            slots = self._slots[columns]
        return self._products[slots].take(slots, axis=1)

    def _add(self, columns: np.ndarray) -> None:
        old, new = self._size, self._size + len(columns)
        if new > len(self._series):
            room = new // 2 + 64
            self._series = np.pad(self._series[:old], [(0, new + room - old), (0, 0)])
            self._products = np.pad(self._products[:old, :old], (0, new + room - old))
        self._series[old:new] = self._x.T[columns]
        block = self._series[old:new] @ self._series[:new].T
        self._products[old:new, :new], self._products[:new, old:new] = block, block.T
        self._slots[columns], self._size = np.arange(old, new), new


def _solve_ridged(products: np.ndarray, ridge: float, right: np.ndarray) -> np.ndarray:
    products.ravel()[:: len(products) + 1] += ridge
    return np.linalg.solve(products.T, right)


def _best_step(
    products: np.ndarray, change: np.ndarray, active: np.ndarray, curvature: float, lasso: float
) -> float:
    """The exact line search: the dual's slope is piecewise linear in the step."""
    curvature += change[active] @ change[active]
    ends = products + change
    rising = ((products > lasso) != (ends > lasso)).nonzero()[0]
    falling = ((products < -lasso) != (ends < -lasso)).nonzero()[0]
    rates = np.concatenate([change[rising], -change[falling]])
    kinks = (lasso - np.concatenate([products[rising], -products[falling]])) / rates
    order = kinks.argsort()
    kinks, bends = kinks[order], (rates * np.abs(rates))[order]
    # Past kink k the slope is curvatures[k] * step - offsets[k].
    curvatures, offsets = curvature + bends.cumsum(), curvature + (bends * kinks).cumsum()
    passed = np.count_nonzero(curvatures * kinks < offsets)
    if not passed or curvatures[passed - 1] <= offsets[passed - 1]:
        return 1.0
    return float(offsets[passed - 1] / curvatures[passed - 1])
