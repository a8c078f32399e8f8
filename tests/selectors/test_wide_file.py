"""A Parquet file that is opened a few columns at a time gives what pyarrow gives whole."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as parquet
import pytest

from core.data.files.sources import undamaged
from core.selectors.screening import wide_file
from core.selectors.screening.wide_file import WideFile, open_parquet
from core.support.cache import file_digest
from core.support.errors import InputError

MIDNIGHTS = [dt.datetime(2024, 3, 1, 23) + dt.timedelta(7 * week) for week in range(9)]
TABLE = pa.table(
    {
        "date": pa.array(MIDNIGHTS, pa.timestamp("ms", "Europe/Paris")),
        "day": [each.date() for each in MIDNIGHTS],
        "place": ["a", None, "é" * 200] * 3,
        "is late": [True, False, None] * 3,
        "exact": [Decimal("1.25")] * 9,
        "small": pa.array(range(9), pa.uint8()),
        **{f"flu.{number}": [None, *np.arange(8) * number / 7] for number in range(20)},
    }
)


@pytest.fixture
def opened(tmp_path, monkeypatch):
    monkeypatch.setattr(wide_file, "MOST_COLUMNS_WHOLE", 0)
    monkeypatch.setattr(wide_file, "_COLUMNS_AT_ONCE", 7)
    return lambda: open_parquet(tmp_path / "t.parquet", file_digest(tmp_path / "t.parquet"))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"row_group_size": 2, "write_page_index": True, "compression": "zstd"},
        {"store_schema": False, "version": "1.0", "write_statistics": False},
    ],
)
def test_any_columns_are_pyarrows(opened, tmp_path, options):
    parquet.write_table(TABLE, tmp_path / "t.parquet", **options)
    whole, file = parquet.read_table(tmp_path / "t.parquet"), opened()
    assert isinstance(file, WideFile) and file.schema_arrow.names == whole.column_names
    for columns in (whole.column_names, ["flu.19", "date", "flu.1"], ["place"]):
        assert file.read(columns).equals(whole.select(columns))


def test_nested_columns_are_left_to_pyarrow_and_a_repeated_name_is_refused(opened, tmp_path):
    parquet.write_table(pa.table({"a": [[1]], "b": [2]}), tmp_path / "t.parquet")
    assert isinstance(opened(), parquet.ParquetFile)
    parquet.write_table(pa.table([[1], [2]], ["a", "a"]), tmp_path / "t.parquet")
    with pytest.raises(InputError, match="same name"):
        opened().read(["a"])


def test_a_damaged_footer_is_read_or_refused(opened, tmp_path):
    parquet.write_table(TABLE, file := tmp_path / "t.parquet", store_schema=False)
    data, random, refused = np.fromfile(file, np.uint8), np.random.default_rng(0), 0
    footer = len(data) - int.from_bytes(data[-8:-4].tobytes(), "little") - 8
    for _ in range(150):
        damaged = data.copy()
        damaged[random.integers(footer, len(data), 2)] = random.choice([0, 12, 25, 128, 255], 2)
        damaged.tofile(file)
        try:
            with undamaged("Parquet file"):
                opened().read(["flu.3"])
        except InputError:
            refused += 1
    assert 30 < refused < 150
