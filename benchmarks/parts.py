"""What each part of the default model is worth: the error without it, over the error with it.

Usage: python -m benchmarks.parts
"""

from types import ModuleType
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.accuracy import geometric_mean, measure
from core.regressors import drift, kernel_ridge, records

WITHOUT: dict[str, tuple[ModuleType, dict[str, Any]]] = {
    "Shared traffic": (drift, {"LEAST_BACKGROUND": np.inf}),
    "Floors": (drift, {"USUAL_MOVE": -2, "UNUSUAL_MOVE": -1}),
    "Floors stay in if the trough moved": (drift, {"USUAL_MOVE": 98, "UNUSUAL_MOVE": 99}),
    "Floors stop at the last figure": (drift, {"WEAK": 2, "STRONG": 3}),
    "Weak queries' floors go on": (drift, {"WEAK": -2, "STRONG": -1}),
    "Favour by correlation": (kernel_ridge, {"FAVOUR_POWER": 0}),
    "Last week's queries": (kernel_ridge, {"LAST_WEEK": 0}),
    "Level": (kernel_ridge, {"LEVEL_VARIANCE": 0}),
    "Season": (kernel_ridge, {"SEASON_VARIANCE": 0}),
    "Outliers count less": (kernel_ridge, {"OUTLIER_POWER": 0}),
    "Records": (records, {"WEEKLY_RISE": -np.inf}),
    "Records take a week": (records, {"WEEKLY_RISE": np.inf}),
}


def main() -> None:
    def errors() -> pd.Series:
        return measure(["kernel-ridge"])["MAE"].droplevel("Model")

    whole = errors()
    print("| Part | All sets | Where it matters most | Where it costs most |\n|---|---|---|---|")
    for part, (module, constants) in WITHOUT.items():
        with patch.multiple(module, **constants):
            ratios = errors() / whole
        ends = (f"{ratios[name]:.2f} {name}" for name in (ratios.idxmax(), ratios.idxmin()))
        print(f"| {part} | {geometric_mean(ratios):.3f} |", " | ".join(ends), "|", flush=True)


if __name__ == "__main__":
    main()
