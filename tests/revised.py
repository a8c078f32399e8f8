"""Simulated counts that fill in over the weeks, written with the date of each report."""

import csv

import numpy as np

from core.data.table import DAY

SHARES = np.array([0.3, 0.7, 0.88, 0.96])
"""How much of a week's count is in, by its age."""


def counts(data, seed=0):
    return data.changed(truth=np.random.default_rng(seed).poisson(300 * data.truth).astype(float))


def reports_of(data, first, seed=0):
    """From row `first` on, each Sunday's report: {day: the counts of all the weeks so far}."""
    rng, reports = np.random.default_rng(seed), {}
    for newest in range(first, len(data.ends)):
        figures = data.truth[: newest + 1].copy()
        figures[-len(SHARES) :] *= SHARES[::-1] ** rng.lognormal(0, 0.15)
        reports[data.ends[newest] + DAY] = figures.round()
    return reports


def with_reports(data, reports, folder, **settings):
    study = data.study(folder, **settings)
    with study.truth.open("w", newline="") as file:
        writer, before = csv.writer(file), {}
        writer.writerow(["week ending", "as_of", "cases"])
        for day, figures in reports.items():
            now = dict(zip(data.ends, figures, strict=False))
            writer.writerows([end, day, n] for end, n in now.items() if before.get(end) != n)
            before = now
    return study
