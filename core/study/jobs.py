"""The settings of the jobs that a study file holds beside the study, each in a table of its own."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from core.regressors import MODELS
from core.study.impact import ImpactSettings
from core.support.settings import (
    Parser,
    Settings,
    choice,
    many,
    number,
    path,
    phrases,
    setting,
    text,
)

TABLES = {
    "similarity": "Table 2: the concept threshold alone",
    "hybrid": "Table 3: the correlation threshold, without and with the concept",
    "gp": "Table 5: the Gaussian process",
    "concepts": "Table 6: each concept at its best correlation threshold",
}


def _listed(parse: Parser) -> Parser:
    def parse_list(value: Any) -> tuple[Any, ...]:
        parsed = tuple(dict.fromkeys(many(parse)(phrases(value) if type(value) is str else value)))
        if not parsed:
            raise ValueError("expected values separated by commas")
        return parsed

    return parse_list


@dataclass(frozen=True, kw_only=True)
class SweepSettings(Settings):
    table: str = setting("hybrid", choice(*TABLES), "which table (hybrid)", "|".join(TABLES))
    r_grid: tuple[float | str, ...] | None = setting(
        None, _listed(number(-1, 1, "off")), "correlation thresholds (the paper's)", "R,R"
    )
    z_grid: tuple[float | str, ...] | None = setting(
        None, _listed(number(-100, 100, "off", "auto")), "concept thresholds (the paper's)", "Z,Z"
    )
    concepts: tuple[str, ...] | None = setting(
        None, _listed(text), "concepts for Table 6 (the presets and those you saved)", "NAME,NAME"
    )


@dataclass(frozen=True, kw_only=True)
class CompareSettings(Settings):
    models: tuple[str, ...] = setting(
        ("kernel-ridge", "gp", "gft", "naive", "fusion"),
        _listed(choice(*MODELS)),
        "the models; each is tested against the first (kernel-ridge,gp,gft,naive,fusion)",
        "NAME,NAME",
    )
    outside: Path | None = setting(None, path, "a file of estimates made elsewhere", "FILE")
    outside_column: str | None = setting(None, text, "its column of estimates", "NAME")
    outside_where: tuple[str, ...] = setting(
        (), many(text), "keep its rows with this value; repeats", "COLUMN=VALUE", repeats=True
    )
    outside_scale: float | None = setting(
        None, number(), "multiply it by X (default: the power of ten that fits the truth)", "X"
    )


@dataclass(frozen=True)
class JobSettings:
    """None of them changes the study's own result. Each has the name of its command."""

    sweep: SweepSettings = field(default_factory=SweepSettings)
    compare: CompareSettings = field(default_factory=CompareSettings)
    impact: ImpactSettings = field(default_factory=ImpactSettings)
