import io
from unittest.mock import patch

from hypothesis import example, given, settings
from hypothesis import strategies as st

from core.posts import records

HEADER, PLACES = ["time", "text", "region"], [1, 0]
CELLS = [
    "flu",
    "a b ",
    " x",
    "",
    "text",
    '"a, ""b"""',
    '"two\nlines"',
    'a"b',
    '"open',
    '"a"b',
    "NA",
]
ROWS = st.lists(st.sampled_from(CELLS), min_size=3, max_size=3) | st.sampled_from(
    [HEADER, [], ["a"]]
)


def read(text):
    found = list(records.csv_blocks("", io.StringIO(text), ",", HEADER, PLACES))
    rows = [tuple(row.values()) for block in found for row in block.table.to_pylist()]
    return rows, sum(block.broken for block in found)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(ROWS, max_size=5))
@example([["1", '"two\nlines"', ""], ["2", "NA", "x"], ["3", '"a, ""b"""', "y"]])
def test_arrow_reads_a_block_as_the_careful_reader_would(rows):
    text = "\n".join(map(",".join, rows))
    with patch.object(records, "_if_sound", return_value=None):
        careful = read(text)
    assert read(text) == careful
    with patch.object(records, "BLOCK_CHARACTERS", 1):
        assert read(text) == careful
