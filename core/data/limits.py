"""The sizes past which an input is refused, before memory is spent on it."""

from core.support.errors import InputError

MAX_BYTES = 2 * 2**30
MAX_CELLS = 400_000_000
MAX_SHEET_CELLS = 20_000_000
FIRST_YEAR, LAST_YEAR = 1800, 2199

# A small input may swell freely up to these sizes, and beyond them by `MAX_GROWTH` at most.
FREE_BYTES = 64 * 2**20
FREE_CELLS = 10_000_000
MAX_GROWTH = 200


def check_bytes(size: int, packed: int) -> None:
    """Refuse `size` bytes that come from `packed` bytes on disk."""
    if size > MAX_BYTES:
        raise InputError(
            f"it holds more than {MAX_BYTES // 2**30} GiB, the limit for one file. "
            "Split it into several files."
        )
    if size > max(FREE_BYTES, MAX_GROWTH * packed):
        raise InputError(
            f"it unpacks to over {MAX_GROWTH} times its size, the limit for a compressed file. "
            "If it is sound, unpack it first."
        )


def check_cells(rows: int, columns: int, given: int) -> None:
    """Refuse a table of `rows` by `columns` that would be made from `given` cells."""
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"a table of {rows:,} rows by {columns:,} columns is past the limit of "
            f"{MAX_CELLS:,} cells. Use fewer series or periods."
        )
    if rows * columns > max(FREE_CELLS, MAX_GROWTH * given):
        raise InputError(
            f"a table of {rows:,} rows by {columns:,} columns is past the limit of {MAX_GROWTH} "
            "times what the input holds. Look for a stray date or cell."
        )
