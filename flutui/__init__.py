"""Disease rates from search queries: `nowcast` and `backtest` here, and the terminal front ends."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from core import FlutuiError, InputError, Study, open_study, sample_study, save_study
    from flutui.api import Run, backtest, nowcast

__all__ = [
    "FlutuiError",
    "InputError",
    "Run",
    "Study",
    "backtest",
    "nowcast",
    "open_study",
    "sample_study",
    "save_study",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that `flutui --help` does not wait for pandas."""
    if name not in (*__all__, "__version__"):
        raise AttributeError(f"module 'flutui' has no attribute {name!r}")
    home = "flutui.api" if name in ("Run", "backtest", "nowcast") else "core"
    return getattr(import_module(home), name)


def __dir__() -> list[str]:
    return __all__
