"""Which columns of a file hold the text, the time and the region."""

from collections.abc import Sequence

from core.data.headings import squeezed
from core.data.notes import listing
from core.data.tables.rows import find_name
from core.posts.settings import CountSettings
from core.support.errors import InputError
from core.support.settings import suggestion

_QUERY_NAMES = "query querytext searchquery search searchterm q keyword"
# Most telling first.
_USUAL_NAMES = {
    "text": "fulltext text tweet tweettext post posttext content rawcontent body message selftext "
    f"comment texte texto tekst {_QUERY_NAMES}",
    "time": "createdat timestamp datetime createdutc querytime date time created postedat posted "
    "publishedat published timestampms ts day datum fecha zeit",
    "region": "region regionname area state county city district province location geo place "
    "country",
}


def find_column(names: Sequence[str], role: str, typed: str | None) -> str | None:
    """The column that was typed, or else the one with the most usual name."""
    if typed:
        if (position := find_name(typed, names)) is None:
            raise InputError(
                f"it has no column {typed!r} for --{role}-column.{suggestion(typed, names)} "
                f"Its columns are {listing(names, 25)}."
            )
        return names[position]
    usual = _USUAL_NAMES[role].split()
    # A nested place is often what a user wrote about themselves, so it has to be asked for.
    leaves = {n: squeezed(n if role == "region" else n.rpartition(".")[2]) for n in names}
    known = [name for name in names if leaves[name] in usual]
    return min(known, key=lambda name: (name.count("."), usual.index(leaves[name])), default=None)


def needed_column(names: Sequence[str], role: str, typed: str | None) -> str:
    if found := find_column(names, role, typed):
        return found
    raise InputError(
        f"no column is plainly the {role}. Its columns are {listing(names, 25)}: "
        f"name one with --{role}-column, or add a header row."
    )


def post_columns(settings: CountSettings, names: Sequence[str]) -> list[str]:
    """The text, the time and, if there is one, the region."""
    columns = [
        needed_column(names, "text", settings.text_column),
        needed_column(names, "time", settings.time_column),
    ]
    if (settings.region_column or "").lower() != "none":
        columns += filter(None, [find_column(names, "region", settings.region_column)])
    return columns


def holds_queries(text_column: str) -> bool:
    """In a query log, many people typing the same words is the very thing to count."""
    return squeezed(text_column) in _QUERY_NAMES.split()
