"""The flutui engine. It knows nothing of the terminal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from core.engine import Engine
    from core.study.file import open_study, sample_study, save_study
    from core.study.settings import Study
    from core.support.errors import FlutuiError, InputError

__version__ = "1.3.0"
__all__ = [
    "Engine",
    "FlutuiError",
    "InputError",
    "Study",
    "open_study",
    "sample_study",
    "save_study",
]

_HOMES = {
    "Engine": "engine",
    "FlutuiError": "support.errors",
    "InputError": "support.errors",
    "Study": "study.settings",
    "open_study": "study.file",
    "sample_study": "study.file",
    "save_study": "study.file",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `flutui --help` does not wait for NumPy."""
    if name not in __all__:
        raise AttributeError(f"module 'core' has no attribute {name!r}")
    return getattr(import_module(f"core.{_HOMES[name]}"), name)
