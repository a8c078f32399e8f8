"""The regions of a truth: the labels of a long table, the columns of a wide one, or its files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from core.data import headings as hints
from core.data.notes import Notes, about
from core.data.series.folders import undated
from core.data.series.labels import area_key, key_labels, refuse_several, split_by
from core.data.series.rates import chosen_column
from core.data.series.sources import Source
from core.support.errors import InputError

Part = tuple[Source, str]
"""The rows of a file that are about one region, and the column of its figures."""


def truth_parts(sources: list[Source], column: str | None) -> dict[str, list[Part]]:
    """By region, in the order of the files. Spellings that differ only in case are one region."""
    parts, spellings = defaultdict(list), dict[str, str]()
    for source, title in zip(sources, _own_titles(sources), strict=True):
        with about(source.name):
            for region, part in _regions(source, column, title):
                parts[spellings.setdefault(hints.folded(region), region)].append(part)
    return dict(parts)


def _regions(source: Source, column: str | None, title: str) -> Iterator[tuple[str, Part]]:
    frame, keys = source.frame, key_labels(source.frame)
    if area := area_key(keys):
        refuse_several({name: each for name, each in keys.items() if name != area}, "--where")
        # Chosen once for all, so that a region with none of it is not given another column.
        column = chosen_column(frame, column, "--truth-column", source.notes)
        for region, rows in split_by(frame, keys[area]):
            yield region or "(unnamed)", (replace(source, frame=rows), column)
        return
    labels = [each.texts for name, each in frame.labels.items() if hints.AREA(name)]
    if region := next((texts[0] for texts in labels if len(texts) == 1), title):
        try:
            yield region, (source, chosen_column(frame, column, "--truth-column", Notes()))
            return
        except InputError:
            if column or len(frame.names) == 1:
                yield region, (source, column or frame.names[0])  # Its reading will say why not.
                return
    yield from ((name, (source, name)) for name in frame.names)


def _own_titles(sources: list[Source]) -> list[str]:
    """What each file's name has that not all have, unless their headings tell them apart."""
    titles = (undated(each.file.title) for each in sources)
    words = [[word.strip() for word in re.split("[-/_]", title)] for title in titles]
    headings = [{*each.frame.names} for each in sources]
    common = set.intersection(*map(set, words)) | {""}
    own = [" ".join(word for word in each if word not in common) for each in words]
    return own if set.intersection(*headings) else [""] * len(own)
