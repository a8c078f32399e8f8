"""The settings of the jobs that a study file holds beside the study, each in a table of its own."""

from dataclasses import dataclass, field

from core.study.experiments import CompareSettings, SweepSettings
from core.study.impact import ImpactSettings


@dataclass(frozen=True)
class JobSettings:
    """None of them changes the study's own result. Each has the name of its command."""

    sweep: SweepSettings = field(default_factory=SweepSettings)
    compare: CompareSettings = field(default_factory=CompareSettings)
    impact: ImpactSettings = field(default_factory=ImpactSettings)
