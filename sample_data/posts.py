"""Simulated posts with a planted intervention: `python -m sample_data.posts FOLDER`.

Writes posts.csv.gz, the national rates (ili.csv) and each region's (regional-ili.csv).
"""

import argparse
import csv
import gzip
import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from core.data.table import DAY
from core.support.files import atomic_writer
from sample_data import epidemic
from sample_data.generate import write_series
from sample_data.searches import expand

SEED = 2016
_ILL = """\
{i have|got|down with|in bed with|off work with|think i have} {the flu|flu|a fever|a high fever}
{awful|horrible|annoying|worst} {cough|sore throat|headache|flu|fever} {today|all night|again}
{aching|shivering|coughing} {all day|all over|so much} {#flu|#sick|need paracetamol}
{doctor|gp} says {it is flu|rest and fluids} and my temperature is {high|still up}"""
_WINTER = """\
{so|really|freezing} cold {outside|this morning|at the bus stop}
{snow|ice|frost} {everywhere|on the roads|again} and the {heating|boiler} is broken
{christmas shopping|ski trip|hot chocolate} {with friends|this weekend|at last}"""
_EVERYDAY = """\
{watching|loving|missed|bored of} the {football|rugby|new film|quiz|concert|news} {tonight|today}
{making|ordered|craving|burnt the} {pizza|curry|pasta|cake|coffee|soup} {for dinner|for lunch|again}
{train|bus|traffic|meeting} {late|cancelled|so slow} {this morning|as usual|on monday}
{bieber fever|sick of homework|this song is sick} {lol|right now|all week}
{happy birthday|well done|good luck} {mum|dad|mate|everyone}"""
_SYLLABLES = expand("{b|d|f|g|k|l|m|n|p|r|s|t|v|z}{a|e|i|o|u}")
_RETWEETED, _LINKED, _MENTIONING = 0.04, 0.1, 0.2


def post_rows(
    ends: np.ndarray, illness: np.ndarray, count: int, rng: np.random.Generator
) -> Iterator[tuple[str, str, str]]:
    """About `count` posts, as their time, region and text. `illness` is (weeks, regions)."""
    kinds = [
        [text for pattern in patterns.splitlines() for text in expand(pattern)]
        for patterns in (_ILL, _WINTER, _EVERYDAY)
    ]
    # Made-up words stand for the long tail of names and slang.
    rare = ["".join(parts) for parts in rng.choice(_SYLLABLES, (50_000, 3)).tolist()]
    for end, rates, cold in zip(ends, illness, epidemic.yearly(ends, 5, 45), strict=True):
        size = rng.poisson(count / len(ends))
        regions = rng.integers(len(rates), size=size)
        times = end - 6 * DAY + np.sort(rng.integers(7 * 86400, size=size)).astype("m8[s]")
        # Far more of these posts speak of illness than real ones do, so that few are enough.
        ill, draws = (0.004 + rates / 110)[regions], rng.random(size)
        topics = (draws > ill).astype(int) + (draws > ill + 0.02 + 0.15 * cold)
        tails = (len(rare) ** rng.uniform(0.5, 1, (size, 6))).astype(int) - 1
        for time, region, topic, tail, (pick, style, name) in zip(
            times.astype(str).tolist(),
            regions.tolist(),
            topics.tolist(),
            tails.tolist(),
            rng.random((size, 3)).tolist(),
            strict=True,
        ):
            slang = " ".join(rare[word] for word in tail[: 1 + tail[-1] % 5])
            text = f"{kinds[topic][int(pick * len(kinds[topic]))].capitalize()}, {slang}!"
            yield f"{time}Z", epidemic.REGIONS[region], _dressed(text, style, int(name * 1e6))


def _dressed(text: str, style: float, number: int) -> str:
    if style < _RETWEETED:
        return f"RT @user{number}: {text}"
    if style < _LINKED:
        return f"{text} https://example.org/{number}"
    return f"@user{number} {text}" if style < _MENTIONING else text


def write_posts(folder: Path, count: int, seed: int = SEED) -> None:
    rng = np.random.default_rng(seed)
    ends = epidemic.week_ends("2021-08-07", "2024-07-27")
    illness = epidemic.regional_illness(ends, rng)
    national = epidemic.reported(illness.mean(axis=1, keepdims=True), rng, 3_000_000)
    title = "illness per 100 000 people"
    write_series(folder / "ili.csv", title, ends, ["simulated ILI rate"], national)
    regional = epidemic.reported(illness, rng, 800_000)
    write_series(folder / "regional-ili.csv", title, ends, epidemic.REGIONS, regional)
    with (
        atomic_writer(folder / "posts.csv.gz") as file,
        io.TextIOWrapper(gzip.GzipFile("", "wb", 1, file, mtime=0), "utf-8", newline="") as text,
    ):
        text.write("# Simulated posts\ntime,region,text\n")
        csv.writer(text, lineterminator="\n").writerows(post_rows(ends, illness, count, rng))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--posts", type=int, default=500_000, help="about how many (500,000)")
    arguments = parser.parse_args()
    write_posts(arguments.folder, arguments.posts)


if __name__ == "__main__":
    main()
