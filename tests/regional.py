"""A simulated study of several regions that share their epidemics and their shocks."""

import csv

import numpy as np

from tests.simulated import simulate

REGIONS = ("Texas", "Ohio", "Utah", "Iowa", "Maine", "Idaho")


def regional_data(years=3.42, seed=0):
    """The first region has good queries, and the others' are mostly noise."""
    base, rng = simulate(seed, years), np.random.default_rng(seed)
    data = {}
    for place, name in enumerate(REGIONS):
        noise = rng.lognormal(0, 0.8 if place else 0.01, base.values.shape)
        truth = base.truth * (1 + place) * rng.lognormal(0, 0.04, len(base.truth))
        data[name] = base.changed(values=base.values * noise, truth=np.append(truth[:-1], np.nan))
    return data


def regional_study(data, folder, **settings):
    studies = {name: each.study(folder / "parts" / name, **settings) for name, each in data.items()}
    (folder / "searches").mkdir(exist_ok=True)
    with (folder / "rates.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["week ending", "state", "rate"])
        for name, each in data.items():
            known = np.isfinite(each.truth)
            writer.writerows(
                [end, name, rate]
                for end, rate in zip(each.ends[known], each.truth[known], strict=True)
            )
            (folder / "searches" / f"{name}.csv").write_bytes(studies[name].queries[0].read_bytes())
    files = {"queries": folder / "searches", "truth": folder / "rates.csv"}
    return next(iter(studies.values())).changed(regions="all", **files)
