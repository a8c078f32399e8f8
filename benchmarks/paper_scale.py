"""Write a query matrix of the 2017 paper's size, for timing and sanity checks.

Everything is simulated, with about as many distinct words and tokens as real health queries have.
With --real, England's ILI rate and 22,570 of the texts come from FLUTUI_REFERENCE_DIR instead.
Either way, accuracy measured on it says nothing about real search data.

Usage: python -m benchmarks.paper_scale OUT_DIR [--queries 35572] [--seed 0] [--real]
Writes queries.csv (wide), truth.csv and planted.csv. A query's planted role is flu (tracks the
rate), topical (flu words, no signal), spurious (off topic, spikes with the big peaks) or noise.
"""

import argparse
import gzip
import itertools
import re
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import reference_data
from core.embeddings.tokens import word_list
from sample_data import epidemic
from sample_data.searches import expand

SYMPTOMS = ["flu", "influenza", "fever", "cough", "chills", "tamiflu", "sore throat"]
FLU_WORDS = re.compile(rf"\b({'|'.join(SYMPTOMS)})\b")
# These give the real texts' 6,600 words of 26,000 tokens, and their 2,500 queries with a flu word.
HEALTH_TEXTS, COMMON_WORDS, NAMES, NAMED_SHARE, FLU_SHARE = 22_570, 900, 5900, 0.5, 0.1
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


def real_health_texts() -> list[str]:
    with gzip.open(reference_data() / "query-texts/health-queries.txt.gz", "rt") as file:
        return sorted(set(file.read().splitlines()))


def simulated_health_texts(rng: np.random.Generator) -> list[str]:
    """A word of health or flu, some common ones, and often a made-up name for the long tail."""
    health = " ".join(word_list("health_words.txt")).replace("#", "").split()
    common = np.array(word_list("general_words.txt")[:COMMON_WORDS])
    syllables = expand("{b|d|f|g|k|l|m|n|p|r|s|t|v}{a|e|i|o|u}{n|r|s|t|l}")
    names = ["".join(parts) for parts in rng.choice(syllables, (NAMES, 2)).tolist()]
    count = 2 * HEALTH_TEXTS
    is_flu, is_named = rng.random(count) < FLU_SHARE, rng.random(count) < NAMED_SHARE
    first = np.where(is_flu, rng.choice(SYMPTOMS, count), rng.choice(health, count))
    last = np.where(is_named, rng.choice(names, count), rng.choice(common, count))
    middle = (" ".join(rng.choice(common, size)) for size in rng.integers(0, 4, count))
    texts = map(" ".join, zip(first, middle, last, strict=True))
    return sorted({" ".join(text.split()) for text in texts})


def query_texts(health: list[str], count: int, rng: np.random.Generator) -> tuple[list[str], int]:
    """Return distinct texts, those on health first, and how many those are."""
    health = list(rng.permutation(health)[: round(count * HEALTH_TEXTS / 35572)])
    made = [" ".join(words) for words in itertools.product(HEADS, THINGS, TAILS)]
    made = list(rng.permutation(sorted(set(made) - set(health))))
    extra = (f"{text} {lap}" if lap else str(text) for lap in itertools.count() for text in made)
    return [*map(str, health), *itertools.islice(extra, count - len(health))], len(health)


def england_ili() -> pd.Series:
    table = pd.read_csv(reference_data() / "england/England_ILIrates.csv")
    weeks = pd.to_datetime(table["ISOWeekStartDate"], dayfirst=True).rename("date")
    return table.set_index(weeks)["RatePer100000"].rename("ili")["2007-01-01":"2015-08-09"]


def simulated_ili(rng: np.random.Generator) -> pd.Series:
    """On the same weeks as England's, with a summer pandemic in 2009."""
    weeks = pd.date_range("2007-01-01", "2015-08-09", freq="7D", name="date")
    pandemic = 140 * np.exp(-0.5 * ((np.arange(len(weeks)) - 132) / 2) ** 2)
    rates = epidemic.illness(weeks.to_numpy("datetime64[D]"), rng) + pandemic
    return pd.Series(epidemic.reported(rates, rng, 1_000_000), weeks, name="ili")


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


def write(out: Path, queries: int = 35572, seed: int = 0, real: bool = False) -> None:
    rng = np.random.default_rng(seed)
    health = real_health_texts() if real else simulated_health_texts(rng)
    texts, health_count = query_texts(health, queries, rng)
    roles = np.array(["topical" if FLU_WORDS.search(t) else "noise" for t in texts], dtype=object)
    roles[rng.choice(np.flatnonzero(roles == "topical"), len(texts) // 140, replace=False)] = "flu"
    made = np.arange(health_count, len(texts))
    roles[rng.choice(made, len(texts) // 250, replace=False)] = "spurious"
    order = rng.permutation(len(texts))
    texts, roles = [texts[i] for i in order], roles[order]

    ili = england_ili() if real else simulated_ili(rng)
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
    parser.add_argument("--real", action="store_true")
    args = parser.parse_args()
    write(args.out, args.queries, args.seed, args.real)


if __name__ == "__main__":
    main()
