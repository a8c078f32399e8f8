"""Telling a series that was downloaded again from the same term in another place."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from core.data.dates.periods import on_periods
from core.data.notes import Notes, listing
from core.data.series.downloads import Download, oldest_first
from core.data.series.places import Places, codes_of, country_of
from core.data.series.queries import term_and_region, without_regions
from core.data.table import PERIODS_PER_YEAR
from core.support.errors import InputError

_LEAST_SHARED = 8
_MOST_COMPARED = 200
_RESAMPLED = 0.15
"""Google samples anew for each download. A week apart, those of 12 in 13 Brazilian states lay at
most this far from each other, and those of two states nearly always further."""
_REDUNDANT = 0.02
"""A second file of the same terms and dates has no purpose, unless it is for another place."""


def of_one_place(downloads: list[Download], wanted: list[str], notes: Notes) -> list[Download]:
    """Where files of several places hold the same series, keep those of the `wanted` place."""
    if (problem := _clash(downloads)) is None:
        return downloads
    places = Places(wanted)
    ours = [each for each in downloads if any(map(places.find, _places_of(each, places)))]
    names = {name for each in ours for name in each.table.names}
    kept = [each for each in downloads if each in ours or names.isdisjoint(each.table.names)]
    if len(kept) == len(downloads) or _clash(kept):
        raise InputError(problem)
    others = listing(each.title for each in downloads if each not in kept)
    notes.add("dropped", f"{others}: the same series for another place than the truth's")
    return kept


def plainly_named(downloads: list[Download]) -> list[Download]:
    """With the region of 'flu: (France)' as the place of its download, and not in its name."""
    plain, named = without_regions([each.table.names for each in downloads]), []
    for each, names in zip(downloads, plain, strict=True):
        regions = dict.fromkeys(term_and_region(name)[1] for name in each.table.names)
        named.append(replace(each.named(names), place=tuple(filter(None, regions)) or each.place))
    return named


def _places_of(download: Download, places: Places) -> tuple[str, ...]:
    return download.place or tuple(filter(None, [places.named_in(download.title)]))


def _clash(downloads: list[Download]) -> str | None:
    """What to tell the user of the first two files that cannot be downloads of one series."""
    holders: dict[str, Download] = {}
    for newer in oldest_first(plainly_named(downloads)) if len(downloads) > 1 else ():
        shared = defaultdict(list)
        for name in newer.table.names:
            if holders.get(name, newer) is not newer:
                shared[holders[name]].append(name)
            holders[name] = newer
        for older, names in shared.items():
            if reason := _why_apart(older, newer, names):
                return (
                    f"{older.file} and {newer.file} both hold {listing(names, 2)}, but {reason}. "
                    "Give the files of one place only. If they are downloads of the same series, "
                    "give them one name with each one's date, as in flu-2025-01-27.csv."
                )
    return None


def _why_apart(older: Download, newer: Download, names: list[str]) -> str | None:
    if older.place and newer.place:
        is_same = any(map(Places(older.place).find, newer.place))
        return None if is_same else f"for {listing(older.place)} and {listing(newer.place)}"
    first, second = (each.words for each in (older, newer))
    own = [" ".join(w for w in a if w not in b) for a, b in ((first, second), (second, first))]
    if any(own) and _are_two_places(*own):
        return "are named after different places"
    is_later = older.last != newer.last or older.day != newer.day
    if (is_later and not any(own)) or older.table.readings[0].role != "queries":
        return None
    is_redundant = any(own) and not is_later and len(names) > len(newer.table.names) / 2
    if _distance(older, newer, names) > (_REDUNDANT if is_redundant else _RESAMPLED):
        return "with values so different that they may be for different places"
    return None


def _are_two_places(first: str, second: str) -> bool:
    for text in (first, second):
        # Words such as 'old' and 'mar' are codes too, but only in capitals are they meant so.
        if len(text) < 2 or text.isdigit() or (len(text) == 3 and not text.isupper()):
            return False
    ours, theirs = codes_of(first), codes_of(second)
    # Many short words are a code somewhere, so both must be of one country, or be countries.
    kinds = [set(map(country_of, codes)) for codes in (ours, theirs)]
    return ours.isdisjoint(theirs) and bool(kinds[0] & kinds[1])


def _distance(older: Download, newer: Download, names: list[str]) -> float:
    """The share of the usual series' total that lies in other periods, beyond any rounding."""
    like = min(older.table, newer.table, key=lambda table: PERIODS_PER_YEAR[table.frequency])
    ends, pair = like.ends[like.ends < older.last], []
    for table in (older.table, newer.table):
        places = {name: place for place, name in enumerate(table.names)}
        columns = [places[name] for name in names[:_MOST_COMPARED]]
        pair.append(on_periods(table, ends, like.frequency)[:, columns])
    shared = np.isfinite(pair).all(axis=0)
    values = np.where(shared, pair, 0)
    totals = np.abs(values).sum(axis=1, keepdims=True)
    telling = (shared.sum(axis=0) >= _LEAST_SHARED) & (totals > 0).all(axis=(0, 1))
    if not telling.any():
        return 0.0
    values, totals = values[..., telling], totals[..., telling]
    rounding = 0.5 * (values % 0.5 == 0).all(axis=1, keepdims=True) / totals
    gaps = np.abs(np.subtract(*values / totals)) - rounding.sum(axis=0)
    return float(np.median(np.maximum(gaps, 0).sum(axis=0) / 2))
