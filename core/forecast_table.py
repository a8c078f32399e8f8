"""The forecast table: every estimate that flutui makes, in one shape for every output."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from core.metrics.intervals import LEVELS, LOWER, UPPER

if TYPE_CHECKING:
    import pandas as pd

_KEYS = "region", "origin", "date", "horizon", "model"


@dataclass(frozen=True, eq=False)
class ForecastTable:
    """Columns of equal length. A row is one model's forecast of one period in one region."""

    region: np.ndarray
    origin: np.ndarray
    """The last day of the newest period that had any data when the forecast was made."""
    date: np.ndarray
    """The last day of the period that is forecast."""
    horizon: np.ndarray
    """How many periods `date` is past `origin`. A nowcast's is 0, however far back its period."""
    model: np.ndarray
    estimate: np.ndarray
    quantiles: np.ndarray
    """(rows, len(LEVELS)). `long` gives each a row of its own."""
    before: np.ndarray
    """The figure or estimate of the period before."""
    p_rise: np.ndarray
    """The chance that the final figure is above that of the period before."""
    news_effect: np.ndarray
    """The share that was taken off the estimate for a media scare."""

    @classmethod
    def of(cls, quantiles: np.ndarray, **columns: Any) -> Self:
        """A single value stands for a whole column."""
        kinds = {"region": object, "model": object, "origin": "M8[D]", "date": "M8[D]"}
        kinds["horizon"] = int
        columns = {"before": np.nan, "p_rise": np.nan, "news_effect": 0} | columns
        filled = {
            name: np.full(len(quantiles), values, kinds.get(name, float))
            for name, values in columns.items()
        }
        return cls(quantiles=quantiles, **filled)

    @classmethod
    def joined(cls, tables: Sequence[Self]) -> Self:
        if not tables:
            return cls.of(np.zeros((0, len(LEVELS))), **dict.fromkeys((*_KEYS, "estimate"), ()))
        return cls(*(np.concatenate([getattr(t, f.name) for t in tables]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.estimate)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    @property
    def lower(self) -> np.ndarray:
        """With `upper`, the 90% interval."""
        return self.quantiles[:, LOWER]

    @property
    def upper(self) -> np.ndarray:
        return self.quantiles[:, UPPER]

    def by_region(self, names: Sequence[str]) -> dict[str, Self]:
        """Each of these regions' rows, in their order. It must hold no other region."""
        rows: dict[str, list[int]] = {name: [] for name in names}
        for row, name in enumerate(self.region.tolist()):
            rows[name].append(row)
        return {name: self[np.array(own, int)] for name, own in rows.items()}

    def long(self) -> "pd.DataFrame":
        """With the columns region, origin, date, horizon, model, quantile and value."""
        import pandas as pd

        keys = {name: np.repeat(getattr(self, name), len(LEVELS)) for name in _KEYS}
        levels = np.tile(LEVELS, len(self))
        return pd.DataFrame(keys | {"quantile": levels, "value": self.quantiles.ravel()})
