"""Series that are given in memory. Each is kept as a private file that is named by its content.

So a DataFrame takes the one reader's path, gives the figures that a file would, and is read again
only if it has changed.
"""

import tempfile
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_FOLDER_PREFIX = "flutui-memory-"


def as_paths(value: Any, name: str) -> Any:
    """A setting's value, with a file in place of each Series or DataFrame."""
    if isinstance(value, list | tuple):
        return [as_paths(each, name) for each in value]
    # Looked for by its method, so that a study of files need not import pandas.
    return _stored(value, name) if hasattr(value, "reset_index") else value


def is_in_memory(path: Path) -> bool:
    return path.parent.parent.name.startswith(_FOLDER_PREFIX)


def _stored(data: "pd.DataFrame | pd.Series", name: str) -> Path:
    import pyarrow as pa
    import xxhash

    from core.support.files import atomic_writer

    try:
        content = _flat(data, name).to_parquet(index=False, compression=None)
    except (ValueError, TypeError, pa.ArrowException) as error:
        raise InputError(f"The DataFrame given as {name} is not a plain table: {error}") from error
    path = Path(_folder().name) / xxhash.xxh128_hexdigest(content) / f"{name}.parquet"
    if not path.exists():
        with atomic_writer(path) as file:
            file.write(content)
    return path


def _flat(data: "pd.DataFrame | pd.Series", name: str) -> "pd.DataFrame":
    """With its index as columns, as a file would have it."""
    import pandas as pd

    frame = data.to_frame(data.name or name) if isinstance(data, pd.Series) else data
    if frame.columns.nlevels > 1:
        raise ValueError("its columns have several levels. Stack the regions into the index.")
    index = frame.index
    is_row_numbers = index.names == [None] and pd.api.types.is_integer_dtype(index)
    # A copy joins the columns into blocks. Without it, pandas warns of a wide frame.
    frame = frame.copy().reset_index(drop=is_row_numbers)
    if index.nlevels == 1 and index.name is None and not is_row_numbers:
        frame.columns = ["date", *frame.columns[1:]]
    frame = frame.rename(columns=str)
    if frame.columns.has_duplicates:
        raise ValueError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}.")
    for label, column in frame.select_dtypes(exclude="number").items():
        if isinstance(column.dtype, pd.PeriodDtype):
            frame[label] = column.dt.end_time.dt.date
            frame = frame.rename(columns={label: "period ending"})
        elif isinstance(column.dtype, pd.DatetimeTZDtype):
            frame[label] = column.dt.tz_localize(None)
        elif pd.api.types.is_object_dtype(column):
            frame[label] = column.astype("string")
    return frame


@cache
def _folder() -> "tempfile.TemporaryDirectory[str]":
    """Only this user can read it, and it is removed when Python ends."""
    return tempfile.TemporaryDirectory(prefix=_FOLDER_PREFIX)
