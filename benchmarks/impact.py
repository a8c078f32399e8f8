"""False alarms and power of `flutui impact` on real panels, with each area in turn as treated.

FLUTUI_REFERENCE_DIR=... python -m benchmarks.impact [--starts N]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.measuring import reference_data
from core.data.table import Table
from core.impact.assess import assess_panel, read_areas
from core.study.impact import ImpactSettings
from core.support.errors import InputError
from flutui.output import table_text

BEFORE, AFTER, DROP = 104, 30, 0.3


def panels(reference: Path) -> dict[str, Table]:
    states = read_areas(ImpactSettings(panel=reference / "data/panels/state-ili.csv.gz"))
    trends = read_areas(ImpactSettings(panel=reference / "formats/truth/GFT_us.txt"))
    cities = [at for at, name in enumerate(trends.names) if "," in name and "Region" not in name]
    return {"state ILI": states, "Flu Trends cities": _part(trends, slice(None), cities)}


def measure(
    panel: Table, starts: int, method: str = "placebo", treated: int = 1, controls: int = 0
) -> dict[str, float]:
    """Shares of runs. With `controls`, a run sees only that many other areas, drawn at random."""
    outcomes = []
    for case in _cases(panel, starts, treated, controls):
        settings = ImpactSettings(treated=case.names[:treated], start=case.ends[BEFORE].item())
        settings, planted = settings.changed(method=method), case.values.copy()
        planted[BEFORE:, :treated] *= 1 - DROP
        try:
            null = assess_panel(case, settings)
            drop = assess_panel(replace(case, values=planted), settings)
        except InputError:
            continue  # The published method has no control for some areas.
        covered = drop.theta_lower <= -DROP <= drop.theta_upper
        outcomes.append([null.significant, drop.significant and drop.theta < 0, covered])
    false_alarms, found, coverage = np.mean(outcomes, axis=0).tolist()
    return {
        "runs": len(outcomes),
        "false alarms": false_alarms,
        "found": found,
        "covered": coverage,
    }


def _cases(panel: Table, starts: int, treated: int, controls: int) -> Iterator[Table]:
    """Evenly spread windows, once per fully reported area, the treated ones first."""
    random = np.random.default_rng(0)
    for start in np.linspace(BEFORE, len(panel.ends) - AFTER, starts).astype(int):
        rows = slice(start - BEFORE, start + AFTER)
        areas = np.flatnonzero(np.isfinite(panel.values[rows]).all(axis=0))
        for area in areas.tolist():
            columns = [area, *random.permutation(areas[areas != area]).tolist()]
            yield _part(panel, rows, columns[: treated + controls] if controls else columns)


def _part(panel: Table, rows: slice, columns: list[int]) -> Table:
    names = tuple(panel.names[column] for column in columns)
    return Table(panel.ends[rows], panel.frequency, names, panel.values[rows][:, columns])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts", type=int, default=10, help="start dates per panel (10)")
    starts = parser.parse_args().starts
    for name, panel in panels(reference_data().parent).items():
        results = {
            "placebo": measure(panel, starts),
            "placebo, 10 controls": measure(panel, starts, controls=10),
            "placebo, 5 treated, 12 controls": measure(panel, starts, treated=5, controls=12),
            "bootstrap": measure(panel, starts, "bootstrap"),
        }
        rows = [(case, *figures.values()) for case, figures in results.items()]
        print(table_text(name, ["method", *results["placebo"]], rows), flush=True)


if __name__ == "__main__":
    main()
