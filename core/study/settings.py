"""The `Study`: every setting of a run, shared by the app, the commands, study files and Python."""

import datetime as dt
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from core.concepts.settings import ConceptSettings
from core.data.settings import DataSettings
from core.regressors import MODELS, Refit
from core.study.frames import as_paths
from core.study.timing import TimingSettings
from core.support.settings import (
    choice,
    date,
    flag,
    month_day,
    number,
    path,
    phrases,
    setting,
    text,
    whole,
)

DEFAULT_MODEL = "kernel-ridge"
NOWCAST_MODEL = "fusion"
_TABLES = "queries", "truth", "signal", "population", "learn_from"


@dataclass(frozen=True, kw_only=True)
class Study(TimingSettings, ConceptSettings, DataSettings):
    """A setting left at None or 'auto' is resolved from the model or the training data."""

    regions: tuple[str, ...] = setting(
        (), phrases, "one study over these regions of the truth, or all of them", "all|A,B"
    )
    horizon: int = setting(
        0, whole(0), "also estimate the N periods after the newest data: the outlook", "N"
    )
    learn_from: Path | None = setting(
        None, path, "a longer, related series that shows the outlook how seasons go", "FILE"
    )
    min_r: float | Literal["auto", "off"] = setting(
        "auto",
        number(-1, 1, "off", "auto"),
        "keep queries whose training correlation exceeds R (default: the model's own, often 0.3)",
        "R|off",
    )
    model: str | None = setting(
        None,
        choice(*MODELS),
        f"{', '.join(MODELS)} (default: {DEFAULT_MODEL}; {NOWCAST_MODEL} for a nowcast)",
        "NAME",
    )
    test_from: dt.date | None = setting(
        None, date, "score periods that end on or after DATE (default: last 3 seasons)", "DATE"
    )
    test_to: dt.date | None = setting(
        None, date, "score periods that end on or before DATE", "DATE"
    )
    season_start: str | None = setting(
        None, month_day, "the day a season starts (default: when the truth is lowest)", "MM-DD"
    )
    refit: Refit | None = setting(
        None,
        choice("season", "month", "step"),
        "refit each season, month or period (default: the model's own)",
        "season|month|step",
    )
    window: int | Literal["all"] | None = setting(
        None, whole(1, "all"), "train on the last N periods (default: the model's own)", "N|all"
    )
    penalty_choice: Literal["years", "subset"] = setting(
        "years",
        choice("years", "subset"),
        "choose λ by holding out each training year, or on the paper's stratified 7%",
        "years|subset",
    )
    preselect: bool = setting(
        False, flag, "give the model only the queries that the elastic net weights (Table 5)"
    )
    unguarded: bool = setting(
        False, flag, "let nearly empty and spiking queries through, as the paper does"
    )
    title: str | None = setting(
        None, text, "the study's name in its bulletin", "TEXT", compare=False
    )
    tuned_until: dt.date | None = setting(
        None,
        date,
        "record that the settings were chosen while watching the scores up to DATE",
        "DATE",
        compare=False,
    )

    def _parsed(self, name: str, value: Any) -> Any:
        return super()._parsed(name, as_paths(value, name) if name in _TABLES else value)

    @property
    def review_model(self) -> str:
        """The model of its backtest. Only the nowcast's model can read signals."""
        return self.model or (NOWCAST_MODEL if self.signal else DEFAULT_MODEL)

    @property
    def tests_only_outlook(self) -> bool:
        """With no queries or signals, an outlook is all that its backtest has to test."""
        return bool(self.horizon) and not (self.queries or self.signal)

    def absolute(self, folder: Path = Path()) -> Self:
        study = super().absolute(folder)
        # `embeddings` is a path when it looks like one or is there; otherwise it is a model's name.
        if self.embeddings:
            file = folder / Path(self.embeddings).expanduser()
            if self.embeddings.startswith((".", "~")) or file.exists():
                return study.changed(embeddings=file.parent.resolve() / file.name)
        return study

    def tuning_remark(self, scored: list[dt.date]) -> str:
        """Empty unless the settings were chosen while watching some of the `scored` periods."""
        if self.tuned_until is None or not any(end <= self.tuned_until for end in scored):
            return ""
        return (
            f"The settings were tuned on test periods up to {self.tuned_until}, so the score is "
            "optimistic."
        )

    def files(self) -> list[Path]:
        """The files or folders of series that it reads."""
        return [
            *self.queries,
            *self.signal,
            *filter(None, [self.truth, self.population, self.learn_from]),
        ]
