"""The regions of a file of figures: its labels, its columns or its name; and their populations."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from core.data import headings as hints
from core.data.dates.periods import covering_ends, on_periods
from core.data.files.formats import open_sheets
from core.data.files.grid import Labels, combined
from core.data.files.sources import contents
from core.data.notes import Notes, about, listing, quoted, typed
from core.data.series.downloads import Download, download_of
from core.data.series.folders import undated
from core.data.series.labels import area_key, key_labels, refuse_several, split_by
from core.data.series.places import NATIONWIDE, Places, codes_of, is_code, readable_names
from core.data.series.rates import chosen_column, truth_table
from core.data.series.sources import Source
from core.data.settings import DataSettings
from core.data.table import Place, Role, Table
from core.data.tables.frame import Frame
from core.data.tables.layout import find_layout
from core.data.tables.numbers import is_missing, read_numbers
from core.support.errors import InputError
from core.support.progress import SILENT

_TOTAL_SLACK = 0.02
"""A nation's count may hold a few cases of no known region, or leave out a territory."""


@dataclass(frozen=True, eq=False)
class Part:
    """The rows of a file that are about one region, and the column of its figures."""

    source: Source
    column: str
    spellings: tuple[str, ...]
    """The region's key, and then its other names and codes."""

    def download(self, role: Role) -> Download:
        return download_of(self.source, role, partial(truth_table, self.column))

    @property
    def is_empty(self) -> bool:
        frame = self.source.frame
        is_read = self.column in frame.names and self.column not in frame.faults
        return is_read and bool(np.isnan(frame.values[:, frame.names.index(self.column)]).all())


def truth_parts(sources: list[Source], column: str | None, pooled: bool) -> dict[str, list[Part]]:
    """Split the truth by region, in the order of the files and ignoring the case of names.

    `pooled` says that all the regions are wanted, so that they must be of one level.
    """
    parts, keys = defaultdict(list), dict[str, str]()
    # Files that share a heading are told apart by their names.
    share_a_heading = set.intersection(*({*each.frame.names} for each in sources))
    titles = distinct_words([each.file.title if share_a_heading else "" for each in sources])
    for source, title in zip(sources, titles, strict=True):
        with about(source.name):
            for part in _parts(source, column, title, pooled):
                key = part.spellings[0]
                parts[keys.setdefault(hints.folded(key), key)].append(part)
    return dict(parts)


def by_area(
    frame: Frame, keys: dict[str, Labels], option: str, pooled: bool = False
) -> Iterator[tuple[tuple[str, ...], Frame]]:
    """Each region's spellings and rows. A county that needs its state is 'Butler, Ohio'."""
    areas = sorted(filter(hints.AREA, keys), key=_breadth) or [area_key(keys) or ""]
    refuse_several(frame, {name: keys[name] for name in keys if name not in areas}, option)
    _, firsts, regions = np.unique(
        combined([keys[name] for name in areas]), return_index=True, return_inverse=True
    )
    fixed = {
        name: [labels.texts[code] for code in labels.codes[firsts].tolist()]
        for name, labels in (frame.labels | keys).items()
        if (labels.codes[firsts][regions] == labels.codes).all()
    }
    if pooled:
        _refuse_two_levels(fixed, areas, option)
    names = [
        ", ".join(text for text in texts if not _is_whole(text)) or texts[-1] or "(unnamed)"
        for texts in zip(*(fixed[name] for name in areas), strict=True)
    ]
    aliases = [
        texts
        for name, texts in fixed.items()
        if len(set(texts)) == len(texts) and (hints.AREA(name) or hints.ALIAS(name))
    ]
    for region, (_, rows) in enumerate(split_by(frame, Labels(names, regions))):
        spellings = (names[region], *(texts[region] for texts in aliases))
        yield tuple(dict.fromkeys(filter(None, spellings))), rows


def distinct_words(titles: list[str]) -> list[str]:
    words = [[word.strip() for word in re.split("[-/_]", undated(title))] for title in titles]
    common = set.intersection(*map(set, words)) | {""}
    return [" ".join(word for word in each if word not in common) for each in words]


def lone_spellings(frame: Frame) -> tuple[str, ...]:
    """The spellings of the narrowest place that all rows share: the county, and not its state."""
    texts = [
        text
        for name in sorted(filter(hints.AREA, frame.labels), key=_breadth)
        for text in frame.labels[name].texts
        if len(frame.labels[name].texts) == 1 and not _is_whole(text)
    ]
    if len(texts) < 2:
        return tuple(texts)
    own = codes_of(name := next((text for text in texts if not is_code(text)), texts[0]))
    codes = [t for t in texts if codes_of(t) & own or (is_code(t) and not codes_of(t))]
    return tuple(dict.fromkeys([name, *codes]))


def places_of(
    spellings: Mapping[str, tuple[str, ...]], frames: Mapping[str, Frame]
) -> dict[str, Place]:
    """Each region's name, and its newest population if its rows have a column of them."""
    is_fips = any(hints.FIPS(name) for frame in frames.values() for name in frame.labels)
    names, places = readable_names(spellings, is_fips), {}
    for region, texts in spellings.items():
        aliases = tuple(dict.fromkeys(filter(None, [*texts, names[region]])))
        population = _population(frames[region]) if region in frames else None
        places[region] = Place(names[region], aliases, population)
    return places


def with_populations(
    places: dict[str, Place], settings: DataSettings, notes: Notes
) -> dict[str, Place]:
    """Add the populations from `--population`, whose rows may name a region in any column."""
    if settings.population is None:
        return places
    with about(settings.population):
        columns, sizes = _population_table(settings.population, settings)
        finder = Places(places, {region: place.aliases for region, place in places.items()})
        matches = [list(map(finder.find, texts)) for texts in columns]
        regions = max(matches, key=lambda found: len({*found} - {None}), default=[])
        if len(sizes) == 1 and [place.name for place in places.values()] == [""]:
            regions = [*places]
        found: dict[str, float] = {}
        for region, size in zip(regions, sizes.tolist(), strict=False):
            if region is not None and 0 < size < np.inf and found.setdefault(region, size) != size:
                raise InputError(f"it has several populations for {quoted(region)}. Keep one row.")
        if not found:
            raise InputError(
                "none of its rows names a region of the truth. Give a column of regions and one "
                "of populations, or a single row if the truth names no place."
            )
    if lacking := [region for region in places if region not in found]:
        notes.warn("regions", f"{settings.population.name} has no row for {listing(lacking)}.")
    return {
        region: replace(place, population=found.get(region, place.population))
        for region, place in places.items()
    }


def total_of(figures: Mapping[str, Table], named: str | None) -> tuple[str | None, bool]:
    """The region that holds the others, and whether its counts are the sum of theirs.

    Where none is `named` as a total, it must be their exact sum in most periods.
    """
    regions, tables = list(figures), list(figures.values())
    kinds = {(table.unit, table.frequency) for table in tables}
    if len(tables) < 3 or len(kinds) > 1 or tables[0].unit != "count":
        return named, False
    ends = covering_ends(tables, tables[0])
    counts = np.hstack([on_periods(table, ends, table.frequency) for table in tables])
    total = regions.index(named) if named in regions else int(np.nansum(counts, axis=0).argmax())
    counts = counts[counts[:, total] > 0]
    is_small = (np.nanmax(counts, axis=1) > counts[:, total]).sum() > len(counts) / 2
    is_country = named and not (hints.TOTAL(named) or NATIONWIDE(named))
    if is_small and is_country and not Places(regions).are_known():
        return None, False  # It is a district that only has a country's name.
    gaps = np.abs(np.nansum(counts, axis=1) / counts[:, total] - 2)
    adds_up = (gaps <= (_TOTAL_SLACK if named else 0)).sum() > len(gaps) / 2
    return (regions[total], True) if adds_up else (named, False)


def _parts(source: Source, column: str | None, title: str, pooled: bool) -> Iterator[Part]:
    frame = source.frame
    if keys := key_labels(frame):
        regions = list(by_area(frame, keys, "--where", pooled))
        # Chosen once for all, so that a region with none of it is not given another column.
        column = chosen_column(frame, column, "--truth-column", source.notes)
        yield from (Part(replace(source, frame=rows), column, own) for own, rows in regions)
        return
    if any(spellings := lone_spellings(frame) or (title,)):
        try:
            yield Part(source, chosen_column(frame, column, "--truth-column", Notes()), spellings)
            return
        except InputError:
            if column or len(frame.names) == 1:  # Its reading will say what is wrong.
                yield Part(source, column or frame.names[0], spellings)
                return
    yield from (Part(source, name, (name,)) for name in frame.names)


def _breadth(heading: str) -> int:
    """Counties come before states, and those before countries."""
    return hints.COUNTRY(heading) - hints.LOCALITY(heading)


def _is_whole(text: str) -> bool:
    """Whether a label stands for all of a broader area, as a state's rows do under 'county'."""
    return hints.TOTAL(text) or (is_missing(text) and text != "NA")  # That is Namibia.


def _refuse_two_levels(labels: dict[str, list[str]], areas: list[str], option: str) -> None:
    """Ask for a level if states lie beside counties. `labels` hold a text for each region."""
    for name, texts in labels.items():
        counts, choices = Counter(texts), []
        if hints.LEVEL(name):
            choices = [f"{name}={text}" for text, count in counts.items() if count > 1]
        elif name in areas and len(areas) > 1:
            wholes = [t for t, count in counts.items() if _is_whole(t) and 1 < count < len(texts)]
            choices = [f"{name}{sign}{text}" for text in wholes[:1] for sign in ("=", "!=")]
        if len(choices) > 1:
            raise InputError(
                "it holds regions of several levels, such as states and their counties. Choose a "
                f"level with {' or '.join(typed(option, each) for each in choices)}."
            )


def _population(frame: Frame) -> float | None:
    for name, values in zip(frame.names[:50], frame.values.T, strict=False):
        if hints.POPULATION(name) and len(rows := np.flatnonzero(values > 0)):
            return float(values[rows[frame.periods[rows].argmax()]])
    return None


def _population_table(path: Path, settings: DataSettings) -> tuple[list[list[str]], np.ndarray]:
    """The columns that may name regions, and the populations."""
    sheets = open_sheets(contents(path)[0][1], settings, Notes(), SILENT)
    layout = find_layout(next(iter(sheets.values()))())
    numbers = [c for c in layout.columns("number") if not hints.AREA(layout.headings[c])]
    named = [c for c in layout.kinds if hints.POPULATION(layout.headings[c])] or numbers
    if len(named) != 1:
        raise InputError("it needs one column that is headed 'population'.")
    sizes = read_numbers(
        layout.grid, layout.rows, np.array(named), settings.decimal, Notes(), SILENT
    )
    others = [column for column in layout.kinds if column not in named]
    return list(map(list, zip(*layout.grid.texts(layout.rows, others), strict=True))), sizes[:, 0]
