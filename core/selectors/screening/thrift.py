"""As much of Thrift's compact encoding as it takes to cut up a Parquet file's footer.

A value is not decoded, only found: each function takes where it starts, and tells where it stops.
"""

from collections.abc import Callable, Sequence
from mmap import mmap

from core.support.varint import written_varint

Data = bytes | mmap
I32, I64, BINARY, LIST, STRUCT = 5, 6, 8, 9, 12
_WHOLE_NUMBERS = frozenset({4, I32, I64})
# Of a truth value, a byte and a double. A truth value that is a field lies in the field's header.
_FIXED_SIZES = {1: 1, 2: 1, 3: 1, 7: 8}
_LONG_LIST = 15


def varint(data: Data, at: int) -> tuple[int, int]:
    """The number, and where it stops."""
    number = 0
    for shift in range(0, 70, 7):
        byte, at = data[at], at + 1
        number |= (byte & 127) << shift
        if byte < 128:
            return number, at
    raise ValueError("a number in its footer does not end")


def list_header(data: Data, at: int) -> tuple[int, int]:
    """How many items a list has, and where the first starts."""
    size = data[at] >> 4
    return varint(data, at + 1) if size == _LONG_LIST else (size, at + 1)


def skip(data: Data, at: int, kind: int) -> int:
    if kind == STRUCT:
        # A million columns have thirty million fields, so the commonest kind gets no call.
        while header := data[at]:
            at = at + 1 if header > 15 else varint(data, at + 1)[1]
            if (inner := header & 15) in _WHOLE_NUMBERS:
                while data[at] > 127:
                    at += 1
                at += 1
            elif inner > 2:
                at = skip(data, at, inner)
        return at + 1
    if kind == LIST:
        inner, (size, at) = data[at] & 15, list_header(data, at)
        if size > len(data) - at:
            raise ValueError("a list in its footer is longer than the file")
        for _ in range(size):
            at = skip(data, at, inner)
        return at
    if kind in _FIXED_SIZES:
        return at + _FIXED_SIZES[kind]
    if kind != BINARY and kind not in _WHOLE_NUMBERS:
        raise ValueError("its footer has a value of no known type")
    number, at = varint(data, at)
    return at + number if kind == BINARY else at


def fields(
    data: Data, at: int, readers: dict[int, Callable[[int], int]] | None = None
) -> tuple[dict[int, slice], int]:
    """Where each field of a struct lies, by number. `readers` take the place of `skip` for some."""
    found, number = {}, 0
    while header := data[at]:
        if header > 15:
            number, at = number + (header >> 4), at + 1
        else:
            doubled, at = varint(data, at + 1)
            number = doubled // 2
        start, kind = at, header & 15
        if kind > 2:
            at = readers[number](at) if readers and number in readers else skip(data, at, kind)
        found[number] = slice(start, at)
    return found, at + 1


def written_struct(*members: tuple[int, int, bytes]) -> bytes:
    """From each field's number, type and written value, in rising order."""
    content, last = b"", 0
    for number, kind, value in members:
        content, last = content + bytes([(number - last) << 4 | kind]) + value, number
    return content + b"\0"


def written_list(structs: Sequence[bytes]) -> bytes:
    return bytes([_LONG_LIST << 4 | STRUCT]) + written_varint(len(structs)) + b"".join(structs)


def written_count(count: int) -> bytes:
    return written_varint(2 * count)
