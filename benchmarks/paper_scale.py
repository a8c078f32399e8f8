"""Write a query matrix of the 2017 paper's size, for timing and sanity checks.

Real: the England ILI rates and 22,570 of the query texts. Simulated: the other texts and
every frequency. Accuracy measured on it says nothing about real search data.

Usage: python -m benchmarks.paper_scale OUT_DIR [--queries 35572] [--seed 0]
Writes queries.csv (wide), truth.csv and planted.csv. A query's planted role is flu (tracks the
rate), topical (flu words, no signal), spurious (off topic, spikes with the big peaks) or noise.
The real parts are read from FLUTUI_REFERENCE_DIR.
"""

import argparse
import gzip
import itertools
import re
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import reference_data

FLU_WORDS = re.compile(r"\b(flu|influenza|fever|cough|chills|tamiflu|sore throat)\b")
HEADS = """cheap best used local free new vintage small large luxury online student family
    electric wooden leather outdoor kids mens womens black white red french italian london
    scottish weekend easy quick modern classic discount second wireless digital""".split()  # noqa: SIM905
THINGS = """flights hotel sofa boots jacket laptop camera guitar tickets recipe cake curry pizza
    bike car van caravan tent ski snowboard football rugby tennis golf cinema theatre concert
    album lyrics novel poem mortgage loan pension tax boiler radiator carpet paint shed fence
    puppy kitten pony aquarium wedding dress ring watch perfume wine beer coffee train ferry
    museum castle beach cottage piano printer router phone tablet console puzzle lego""".split()  # noqa: SIM905
TAILS = """sale reviews prices deals ideas shop hire uk 2012 forum guide offers parts pictures
    quotes times vouchers wiki jobs courses news map sizes rental repair brands delivery
    comparison outlet history login calculator auction blog videos tips kit covers stand
    design gifts online insurance magazine club show awards results league""".split()  # noqa: SIM905


def query_texts(count: int, rng: np.random.Generator) -> tuple[list[str], int]:
    """Return distinct texts, the real ones first, and how many are real."""
    with gzip.open(reference_data() / "query-texts/health-queries.txt.gz", "rt") as file:
        real = sorted(set(file.read().splitlines()))
    real = list(rng.permutation(real)[: round(count * 22570 / 35572)])
    made = [" ".join(words) for words in itertools.product(HEADS, THINGS, TAILS)]
    made = list(rng.permutation(sorted(set(made) - set(real))))
    extra = (f"{text} {lap}" if lap else str(text) for lap in itertools.count() for text in made)
    return [*map(str, real), *itertools.islice(extra, count - len(real))], len(real)


def england_ili() -> pd.Series:
    table = pd.read_csv(reference_data() / "england/England_ILIrates.csv")
    weeks = pd.to_datetime(table["ISOWeekStartDate"], dayfirst=True).rename("date")
    return table.set_index(weeks)["RatePer100000"].rename("ili")["2007-01-01":"2015-08-09"]


def frequencies(ili: pd.Series, roles: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Trend, season and autocorrelated noise for all; the epidemic or one-off spikes for some."""
    weeks, count = len(ili), len(roles)
    phase = 2 * np.pi * ili.index.day_of_year.to_numpy() / 365.25
    shared = np.column_stack([np.cos(phase), np.sin(phase), np.linspace(-1, 1, weeks)])
    noise = rng.standard_normal((weeks, count), dtype=np.float32)
    for week in range(1, weeks):
        noise[week] += 0.4 * noise[week - 1]
    loadings = rng.normal(0, [[0.05], [0.05], [0.035]], (3, count))
    values = np.exp((shared @ loadings).astype(np.float32) + 0.2 * noise)
    rate = ili.to_numpy() / ili.mean()
    interest = rate * np.exp(0.12 * noise[:, 0])
    for column in np.flatnonzero(roles == "flu"):
        lead = rng.uniform(0, 0.6)
        signal = (1 - lead) * interest + lead * np.append(interest[1:], interest[-1])
        values[:, column] *= 1 + rng.lognormal(-2.1, 1.0) * signal ** rng.uniform(0.6, 1.1)
    for column in np.flatnonzero(roles == "spurious"):
        for centre in [*rng.choice(np.argsort(rate)[-8:], 3), rng.integers(weeks - 150, weeks)]:
            bump = np.exp(-0.5 * ((np.arange(weeks) - centre) / rng.uniform(1, 3)) ** 2)
            values[:, column] *= 1 + rng.lognormal(1.0, 0.6) * bump
    return values * rng.lognormal(3, 1.2, count).astype(np.float32)


def write(out: Path, queries: int = 35572, seed: int = 0) -> None:
    rng = np.random.default_rng(seed)
    texts, real_count = query_texts(queries, rng)
    roles = np.array(["topical" if FLU_WORDS.search(t) else "noise" for t in texts], dtype=object)
    roles[rng.choice(np.flatnonzero(roles == "topical"), len(texts) // 140, replace=False)] = "flu"
    made = np.arange(real_count, len(texts))
    roles[rng.choice(made, len(texts) // 250, replace=False)] = "spurious"
    order = rng.permutation(len(texts))
    texts, roles = [texts[i] for i in order], roles[order]

    ili = england_ili()
    out.mkdir(parents=True, exist_ok=True)
    ili.to_csv(out / "truth.csv")
    pd.DataFrame({"query": texts, "role": roles}).to_csv(out / "planted.csv", index=False)
    with (out / "queries.csv").open("w", encoding="utf-8") as file:
        pd.DataFrame(columns=["date", *texts]).to_csv(file, index=False)
        for week, row in zip(ili.index, frequencies(ili, roles, rng), strict=True):
            file.write(f"{week:%Y-%m-%d}," + ",".join(map("{:.5g}".format, row.tolist())) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("--queries", type=int, default=35572)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    write(args.out, args.queries, args.seed)


if __name__ == "__main__":
    main()
