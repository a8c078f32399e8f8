"""Reading a list of texts that have no series."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path, PurePath

from core.data.files.delimited import decoded
from core.data.files.sources import contents, table_files
from core.data.headings import TERM
from core.data.notes import about
from core.support.errors import InputError

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
# The sections of a file of related queries from Google Trends, which has a title above them.
_SECTIONS = ("TOP", "RISING")
_DATE = re.compile(r"[\d\W_TW]{6,}")


def read_texts(paths: Sequence[Path]) -> tuple[str, ...]:
    """Each distinct line or, in a CSV or TSV file, each cell of the column of texts."""
    texts: list[str] = []
    for file in table_files(paths):
        for name, data in contents(file):
            with about(Path(name)):
                texts += _texts_in(PurePath(name), decoded(data, None).splitlines())
    return tuple(dict.fromkeys(texts))


def _texts_in(name: PurePath, lines: list[str]) -> list[str]:
    separator = next(filter(None, (_SEPARATORS.get(each.lower()) for each in name.suffixes)), None)
    if separator:
        lines = _text_column(lines, separator)
    texts = [text for line in lines if (text := line.strip())]
    if not texts:
        raise InputError("it holds no text. Put a query or a title on each line.")
    if sum(_DATE.fullmatch(text) is not None for text in texts) * 2 > len(texts):
        raise InputError("it holds series. Run them with 'flutui --batch', which ranks them too.")
    return texts


def _text_column(lines: list[str], separator: str) -> list[str]:
    """The one under a heading such as 'query', or else the first."""
    if _SECTIONS[0] in lines:
        lines = [line for line in lines[lines.index(_SECTIONS[0]) :] if line not in _SECTIONS]
    try:
        rows = [row for row in csv.reader(lines, delimiter=separator) if row]
    except csv.Error as error:
        raise InputError(f"it is not sound CSV ({error}).") from error
    headed = [index for row in rows[:1] for index, cell in enumerate(row) if TERM(cell)]
    column = headed[0] if headed else 0
    return [row[column] for row in rows[bool(headed) :] if len(row) > column]
