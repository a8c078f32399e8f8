"""The Python interface: DataFrames in and out, with the same figures as the commands."""

import html
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from core import Engine, InputError, Study, open_study
from core.backtest.regional import Regional
from core.backtest.results import Result
from core.data.notes import counted
from core.export import tables
from core.export.chart import Chart
from core.export.nowcast import nowcast_table, parts_table, season_table, track_record
from core.export.outlook import metrics_table, review_tables, review_verdict
from core.export.page import chart_svg, escaped, legend_html, page
from core.export.regional import regional_warnings, stacked_tables
from core.export.result_charts import estimates_chart, recent_chart, tested_rows
from core.export.verdict import verdict
from core.forecast_table import ForecastTable
from core.nowcast import nowcast_regions
from core.study.frames import without_paths
from core.support.settings import suggestion
from core.support.text import Rows, printable
from flutui.batch import run_backtests

Data: TypeAlias = str | Path | pd.Series | pd.DataFrame | list[Any] | dict[str, Any] | None
_SHOWN = ["region", "date", "horizon", "estimate", "lower", "upper"]
_ROWS_SHOWN = 8


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """The outcome of `nowcast` or `backtest`. Each table has a `region` column."""

    study: Study
    estimates: pd.DataFrame
    """A row for each region and period, with the columns of the command's CSV.

    `is_index` marks an estimate that is no rate, and `borrowed` marks a borrowed scale.
    """
    quantiles: pd.DataFrame
    """The forecast table: a row for each of 23 quantile levels of each estimate."""
    queries: pd.DataFrame
    metrics: pd.DataFrame
    """A row for each region. A nowcast's are those of the periods just before it."""
    baselines: pd.DataFrame
    """Each baseline's errors, with those of the run without each of its sources."""
    summary: str
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    """Routine facts, such as that running totals were converted."""
    chart: Chart | None
    """The first region's."""
    parts: pd.DataFrame = field(default_factory=pd.DataFrame)
    """What each source contributes to a nowcast's newest estimate."""
    season: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A nowcast's likely peak, if it has a horizon."""
    outlook_metrics: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A backtest's errors at each horizon."""

    def __repr__(self) -> str:
        table = self._newest().to_string(index=False, float_format="{:.4g}".format, max_colwidth=24)
        return "\n".join([*map(printable, [self._heading(), *table.splitlines()])])

    def _repr_html_(self) -> str:
        """A page of its own in a frame, so that its styles leave the notebook alone."""
        body = [f"<p>{escaped(self._heading())}</p>"]
        if self.chart:
            body += [chart_svg(self.chart, "The estimates"), legend_html([self.chart], {})]
        body.append(self._newest().to_html(index=False, float_format="{:.4g}".format, border=0))
        source = html.escape(page("flutui", body))
        return f'<iframe sandbox srcdoc="{source}" width="100%" height="700"></iframe>'

    def _heading(self) -> str:
        sizes = {"estimate": self.estimates, "warning": self.warnings, "note": self.notes}
        counts = ", ".join(counted(len(each), noun) for noun, each in sizes.items())
        return f"flutui run: {counts}. {self.summary}".strip()

    def _newest(self) -> pd.DataFrame:
        return self.estimates[_SHOWN].tail(_ROWS_SHOWN)


def nowcast(
    queries: Data | Study = None, truth: Data = None, *, signals: Data = None, **settings: Any
) -> Run:
    """Estimate the periods that have no final figure yet, and with `horizon=N` the next N.

    Each input is a path, a Series, a wide or long DataFrame, or a dict of those two. `queries` and
    `signals` may be lists, and `queries` a `Study` or a study file. The keywords are its settings.
    """
    study = _study(queries, truth, signals, settings)
    with _plain_errors():
        regional = nowcast_regions(_engine(), study)
    found, first = regional.found, next(iter(regional.found.values()))
    results = {name: each.result for name, each in found.items()}
    return Run(
        study,
        estimates=_marked(_stacked(found, nowcast_table), results),
        quantiles=ForecastTable.joined([each.table for each in found.values()]).long(),
        **_assessments(results),
        summary=f"{first.hedge} {track_record(first)}".strip() if len(found) == 1 else "",
        warnings=tuple(map(without_paths, regional_warnings(regional))),
        chart=recent_chart(first),
        parts=_stacked({n: each.parts for n, each in found.items() if each.parts}, parts_table),
        season=_stacked({n: each for n, each in found.items() if each.season}, season_table),
    )


def backtest(
    queries: Data | Study = None, truth: Data = None, *, signals: Data = None, **settings: Any
) -> Run:
    """Test a model on the past, as `flutui --batch` does. The arguments are those of `nowcast`."""
    study = _study(queries, truth, signals, settings)
    with _plain_errors():
        regional, outlook = run_backtests(_engine(), study)
    regional = regional or Regional({}, {}, ())
    results = regional.found
    tested = _stacked(results, tables.tested_table).assign(horizon=0)
    scored = [each.backtest.table_of(tested_rows(each)) for each in results.values()]
    summaries = [verdict(each) for each in results.values()] if len(results) == 1 else []
    warnings = regional_warnings(regional)
    estimates, quantiles = [tested], [ForecastTable.joined(scored).long()]
    if outlook:
        warnings += outlook.warnings
        estimates.append(_frame(review_tables(outlook, by_region=True)["outlook"]))
        quantiles.append(outlook.of().table.long())
        summaries.append(review_verdict(outlook))
    return Run(
        study,
        estimates=_marked(_joined(estimates), results),
        quantiles=_joined(quantiles),
        **_assessments(results),
        summary=" ".join(summaries),
        warnings=tuple(map(without_paths, warnings)),
        chart=next(map(estimates_chart, results.values()), None),
        outlook_metrics=_frame(metrics_table(outlook)) if outlook else pd.DataFrame(),
    )


@cache
def _engine() -> Engine:
    """One for all calls, so that a changed setting redoes only what it affects."""
    return Engine()


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Word a message about bad input for a caller who has neither files nor options."""
    try:
        yield
    except InputError as error:
        message = without_paths(str(error))
        if " --" in message:
            message += "\nIn Python, an option such as --truth-column is the keyword truth_column."
        raise InputError(message) from None


def _study(queries: Data | Study, truth: Data, signals: Data, settings: dict[str, Any]) -> Study:
    known = [each.name for each in fields(Study)]
    for name in (each for each in settings if each not in known):
        raise InputError(f"There is no setting {name!r}.{suggestion(name, known)}")
    if isinstance(truth, list):
        raise InputError("The truth is one table or folder. Join its parts with pandas.concat.")
    if isinstance(queries, str | Path) and Path(queries).suffix.lower() == ".toml":
        queries = open_study(queries)
    study, queries = (queries, None) if isinstance(queries, Study) else (Study(), queries)
    data = {"queries": queries, "truth": truth, "signal": signals}
    given = {name: each for name, each in data.items() if each is not None}
    sets = {name: list(each) for name, each in settings.items() if isinstance(each, set | pd.Index)}
    return study.changed(**settings | sets | given)


def _marked(estimates: pd.DataFrame, results: Mapping[str, Result]) -> pd.DataFrame:
    """Say which regions have only an index or a borrowed scale, since the figures do not."""
    indexed = [name for name, each in results.items() if each.unit == "index"]
    borrowed = [name for name, each in results.items() if each.borrowed]
    regions = estimates["region"]
    return estimates.assign(is_index=regions.isin(indexed), borrowed=regions.isin(borrowed))


def _assessments(results: Mapping[str, Result]) -> dict[str, Any]:
    metrics = [{"region": name} | asdict(each.metrics) for name, each in results.items()]
    with_queries = {name: each for name, each in results.items() if each.dataset.names}
    notes = regional_warnings(Regional(dict(results), {}, ()), lambda each: each.notes)
    return {
        "notes": tuple(map(without_paths, notes)),
        "queries": _stacked(with_queries, tables.queries_table),
        "metrics": pd.DataFrame(metrics),
        "baselines": _stacked(results, tables.baselines_table),
    }


def _stacked(outcomes: Mapping[str, Any], table_of: Callable[[Any], Rows]) -> pd.DataFrame:
    by_region = {name: {"": table_of(each)} for name, each in outcomes.items()}
    return _frame(stacked_tables(by_region, "region")[""]) if outcomes else pd.DataFrame()


def _frame(table: Rows) -> pd.DataFrame:
    header, rows = table
    frame = pd.DataFrame(list(rows), columns=list(header))
    # A column with no value is one of NaN, as when pandas reads the command's CSV.
    empty = dict.fromkeys(frame.columns[frame.isna().all()], "float64")
    days = [name for name in frame if re.search("date|^week_start$|^until$", name)]
    return frame.astype(empty | dict.fromkeys(days, "datetime64[s]"))


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([each for each in frames if len(each)] or frames, ignore_index=True)
