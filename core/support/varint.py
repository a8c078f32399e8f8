"""Whole numbers as Protocol Buffers and Thrift write them."""


def written_varint(number: int) -> bytes:
    """Seven bits to a byte, lowest first. The eighth says that more follow."""
    rest, low = divmod(number, 128)
    return bytes([low + 128]) + written_varint(rest) if rest else bytes([low])
