"""Series that are given in memory. Each is kept as a private file that is named by its content.

So a DataFrame takes the one reader's path, gives the figures that a file would, and is read again
only if it has changed.
"""

import re
import tempfile
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.data.headings import AREA, ISSUED
from core.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_FOLDER_PREFIX = "flutui-memory-"


def as_paths(value: Any, name: str) -> Any:
    """A setting's value, with a file in place of each Series, DataFrame or dict of them."""
    if isinstance(value, list | tuple):
        return [as_paths(each, name) for each in value]
    # Told by their attributes, so that a study of files need not import pandas.
    members = list(value.values()) if isinstance(value, dict) else [value]
    if members and all(hasattr(each, "reset_index") for each in members):
        return _stored(value, name)
    if hasattr(value, "shape"):
        raise InputError(f"Give {name} as a pandas Series or DataFrame that has dates.")
    return value


def is_in_memory(path: Path) -> bool:
    return path.parent.parent.name.startswith(_FOLDER_PREFIX)


def without_paths(message: str) -> str:
    """Name data in memory by the argument that they were given as, and not by their file."""
    return re.sub(rf"{re.escape(_folder().name)}/\w+/(\w+)\.parquet", r"`\1`", message)


def _stored(data: Any, name: str) -> Path:
    import pyarrow as pa
    import xxhash

    from core.support.files import atomic_writer

    try:
        content = _flat(_one_frame(data, name)).to_parquet(index=False, compression=None)
    except (ValueError, TypeError, pa.ArrowException) as error:
        raise InputError(f"The DataFrame given as {name} is not a plain table: {error}") from error
    path = Path(_folder().name) / xxhash.xxh128_hexdigest(content) / f"{name}.parquet"
    if not path.exists():
        with atomic_writer(path) as file:
            file.write(content)
    return path


def _one_frame(data: Any, name: str) -> "pd.DataFrame":
    """With one level of columns. Any other level, or a dict's keys, moves into the index."""
    import pandas as pd

    if isinstance(data, pd.Series):
        return data.to_frame(str(data.name or name))
    frame = pd.concat(data, axis="columns", sort=True) if isinstance(data, dict) else data
    while frame.columns.nlevels > 1:
        levels = frame.columns.names
        level = next((at for at, each in enumerate(levels) if AREA(str(each))), 0)
        keys = frame.columns.unique(level)
        parts = {key: frame.xs(key, axis="columns", level=level) for key in keys}
        frame = pd.concat(parts, names=[levels[level]])
    return frame


def _flat(frame: "pd.DataFrame") -> "pd.DataFrame":
    """With its index as columns, as a file would have it."""
    import pandas as pd

    index, is_unnamed = frame.index, frame.index.names == [None]
    # Beside a lone column, integers can only be its dates, such as 202401.
    is_row_numbers = is_unnamed and pd.api.types.is_integer_dtype(index) and frame.shape[1] > 1
    is_repeated = index.name is not None and index.name in frame
    if is_unnamed and "date" not in frame:
        frame = frame.rename_axis("date")
    # A copy joins the columns into blocks. Without it, pandas warns of a wide frame.
    frame = frame.copy().reset_index(drop=is_row_numbers or is_repeated)
    frame = frame.rename(columns=str)
    if frame.columns.has_duplicates:
        raise ValueError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}.")
    for label, column in frame.select_dtypes(exclude="number").items():
        if isinstance(column.dtype, pd.PeriodDtype):
            frame[label] = column.dt.end_time.dt.date
            if not ISSUED(label):
                frame = frame.rename(columns={label: f"{label} ending"})
        elif isinstance(column.dtype, pd.DatetimeTZDtype):
            frame[label] = column.dt.tz_localize(None)
        elif pd.api.types.is_object_dtype(column):
            frame[label] = column.astype("string")
    return frame


@cache
def _folder() -> "tempfile.TemporaryDirectory[str]":
    """Only this user can read it, and it is removed when Python ends."""
    return tempfile.TemporaryDirectory(prefix=_FOLDER_PREFIX)
