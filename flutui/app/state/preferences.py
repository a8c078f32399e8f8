"""How the app looks, remembered between starts: the theme, the plot's marker and remapped keys."""

import tomllib
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from textual.theme import BUILTIN_THEMES, Theme

from core.support.errors import FlutuiError
from core.support.files import state_folder, write_text

MARKER_NAMES = ("braille", "blocks", "glyphs", "ascii")
_ANSI = {"primary": "ansi_cyan", "secondary": "ansi_blue", "accent": "ansi_magenta"}
THEMES = (
    Theme(
        name="dark",
        primary="#5fb4ff",
        secondary="#56d4c8",
        accent="#d79bff",
        warning="#f2b155",
        error="#ff7a85",
        success="#7fd88f",
        foreground="#dde3ec",
        background="#11151c",
        surface="#1a202b",
        panel="#232b39",
        variables={"border-blurred": "#3a4558"},
    ),
    Theme(
        name="light",
        primary="#0a62c9",
        secondary="#087f76",
        accent="#8a3fc7",
        warning="#a85d00",
        error="#c22536",
        success="#1a7a35",
        foreground="#1d2430",
        background="#fcfcfa",
        surface="#eef0f3",
        panel="#e1e5eb",
        dark=False,
        variables={"border-blurred": "#b4bcc9"},
    ),
    *(
        replace(
            theme,
            **_ANSI,  # type: ignore[arg-type]
            warning="ansi_yellow",
            variables=theme.variables | {"border-blurred": "ansi_bright_black"},
        )
        for theme in (BUILTIN_THEMES["ansi-dark"], BUILTIN_THEMES["ansi-light"])
    ),
)

RENAMED = {
    "add_model": "add",
    "add_queries": "add",
    "apply_row": "use_row",
    "concepts_tab": "compare_concepts",
    "delete_concept": "remove",
    "drop_model": "remove",
    "go_to_run": "use_row",
    "history_tab": "compare_edits",
    "lower_s": "lower_meaning",
    "lower_r": "lower_correlation",
    "models_tab": "compare_models",
    "pin_this_run": "pin_run",
    "raise_s": "raise_meaning",
    "raise_r": "raise_correlation",
    "sweep_grid": "comparison_settings",
    "sweep_tab": "compare_thresholds",
    "sweep_table": "what_varies",
    "use_concept": "use_row",
    "use_model": "use_row",
}
"""The names that stored preferences may have for an action, and its name now."""


@dataclass
class Preferences:
    theme: str = THEMES[0].name
    marker: str = "auto"
    keys: dict[str, str] = field(default_factory=dict)
    """An action's name, in lower case with underscores, and its keys."""

    @classmethod
    def load(cls) -> "Preferences":
        """The defaults stand in for a file that is missing or cannot be read."""
        with suppress(OSError, ValueError, TypeError):
            stored = cls(**tomllib.loads(_file().read_text()))
            named = defaultdict(list)
            for name, typed in dict(stored.keys).items():
                if all(map(str.strip, str(typed).split(","))):
                    named[RENAMED.get(name, name)].append(str(typed))
            keys = {name: ",".join(each) for name, each in named.items()}
            return cls(str(stored.theme), str(stored.marker), keys)
        return cls()

    def save(self) -> None:
        import tomli_w

        with suppress(FlutuiError):
            write_text(_file(), tomli_w.dumps(asdict(self)))


def _file() -> Path:
    return state_folder() / "preferences.toml"
