"""Files with the structure of published ones, and made-up values."""

import csv
import io
from pathlib import Path

import pytest

from core.data.series.regions import load_regions
from core.data.settings import DataSettings
from core.support.errors import InputError

CASES = Path(__file__).parent / "cases"
MMWR = "--week-system mmwr"


def read(cli, *words):
    outcome = cli("inspect", *words, "--format", "csv")
    assert outcome.code == 0, outcome.err
    return {row.pop("date"): row for row in csv.DictReader(io.StringIO(outcome.out))}, outcome.err


@pytest.mark.parametrize(
    ("name", "options", "end", "value", "warning"),
    [
        ("cdcfluview_dates_contradict_weeks", MMWR, "2019-01-05", 1, "disagree"),
        ("cdcfluview_week53_date_na", MMWR, "2015-01-03", 1.18, "disagree"),
        ("infodengue_one_stray_date", "--truth-column casos", "2018-04-14", 159, ""),
        ("taiwan_week53_in_2009", MMWR, "2009-01-03", 470, ""),
        ("taiwan_week53_in_2009", MMWR, "2010-01-02", 519, ""),
        ("fluwatch_week_ranges", f"--truth-column aTotal {MMWR}", "2019-01-19", 221, "Left out 3"),
        ("survstat_Data", "--truth-column Influenza", "2018-10-21", 4.98, ""),
        ("weeks_by_year_blank_corner", MMWR, "2018-01-20", 37.9, ""),
        ("idwr_trend", "--truth-column インフルエンザ", "2024-01-21", 17.11, ""),
        ("side_note_in_unheaded_column", "--truth-column AandB", "2022-03-26", 285, ""),
        ("side_note_in_unheaded_column", "", "2022-03-26", 285, ""),
        ("sentinelles_comment_line", "", "2023-01-22", 253, ""),
        ("opendengue_mixed_resolution", "", "2002-06-29", 13, "--where T_res=Week"),
        ("opendengue_mixed_resolution", "--where T_res=Week", "2002-06-29", 13, ""),
        ("increments_by_report_date", "", "2026-12-05", 316, ""),
        ("increments_by_report_date", "--figures plain", "2026-12-05", 20, ""),
        ("triangle_wide", "", "2024-09-14", 100, ""),
        ("triangle_wide", "--truth-column value_0w", "2024-09-14", 100, ""),
        ("triangle_wide", "--truth-column value_0w --figures plain", "2024-09-14", 51, ""),
        ("day_month_no_year", "--first-year 2021", "2021-02-01", 14, ""),
        ("day_month_no_year_padded", "--first-year 2021", "2021-02-01", 14, ""),
        ("calendar_year_with_iso_week", "--week-system iso", "2005-01-02", 152, ""),
        ("calendar_year_with_iso_week", "--week-system iso", "2006-01-01", 204, ""),
        ("cumulative_counts", "", "2026-12-19", 31, ""),
        ("cumulative_counts", "--figures plain", "2026-12-19", 16643, ""),
        ("line_list", "", "2026-06-19", 3, ""),
        ("line_list", "", "2026-06-17", 0, ""),
        ("line_list", "--truth-column report_date", "2026-06-17", 2, ""),
        ("line_list_postcode", "", "2021-03-01", 2, ""),
        ("zero_weeks_omitted", "--absent zero", "2026-12-05", 0, ""),
        ("year_written_once", "--truth-column Aland", "2016-11-12", 10, ""),
        ("year_written_once", "--truth-column Bland", "2017-01-07", 58, ""),
        ("thl_worded_weeks", "--where Områden=Norr", "2021-01-17", 4, ""),
        ("dhis2_analytics", "", "2024-02-04", 15, ""),
        ("transposed_with_coordinates", "--where Country/Region=Aland", "2021-03-01", 10, ""),
        ("transposed_with_coordinates", "--truth-column Aland", "2021-03-01", 10, ""),
    ],
)
def test_truths(cli, name, options, end, value, warning):
    rows, err = read(cli, "--truth", *CASES.glob(f"{name}.*"), *options.split())
    assert float(next(iter(rows[end].values()))) == value
    assert (warning in err) if warning else not err


@pytest.mark.parametrize("name", ["wordstat_ru", "wordstat_en"])
def test_a_query_that_only_the_title_names(cli, name):
    rows, err = read(cli, CASES / f"{name}.csv")
    assert (rows["2021-03-31"], len(rows), err) == ({"грипп": "731995.0"}, 30, "")


def test_false_zeros_in_one_query(cli):
    rows, _ = read(cli, CASES / "gtrendsr_zero_block_one_query.csv")
    assert (rows["2023-12-30"]["flu"], bool(rows["2023-12-30"]["cough"])) == ("", True)


@pytest.mark.parametrize(
    ("name", "asked"),
    [
        ("day_month_no_year", "--first-year"),
        ("day_month_no_year_padded", "--first-year"),
        ("zero_weeks_omitted", "--absent zero or --absent missing"),
        ("suggestion_does_not_exist", "--where region=all --where agegroup=all"),
    ],
)
def test_what_a_file_cannot_tell_is_asked(cli, name, asked):
    outcome = cli("inspect", "--truth", CASES / f"{name}.csv")
    assert (outcome.code, asked in outcome.err) == (2, True), outcome.err


@pytest.mark.parametrize("name", ["trends_hourly", "pytrends_hourly"])
def test_only_whole_days_of_hours(cli, name):
    rows, err = read(cli, CASES / f"{name}.csv")
    assert ([round(float(row["cough"]), 1) for row in rows.values()], err) == ([49.6] * 6, "")


def test_appended_downloads_are_rescaled(cli):
    rows, _ = read(cli, CASES / "pytrends_chunks_appended.csv")
    assert float(rows["2026-06-19"]["cough"]) == pytest.approx(50, abs=1)


def test_a_nested_timeline(cli):
    rows, _ = read(cli, CASES / "serpapi_timeline.json")
    assert rows["2025-01-11"] == {"cough": "60.0", "fever": "30.0"}


def test_regions_by_name_or_code_and_of_one_level():
    named = load_regions(DataSettings(truth=CASES / "regions_named_and_coded.csv"), ["TX", "39000"])
    assert [each.place.aliases for each in named.datasets.values()] == [
        ("Texas", "48000"),
        ("Ohio", "39000"),
    ]
    mixed = DataSettings(truth=CASES / "counties_beside_states.csv")
    with pytest.raises(InputError, match="--where county=All or --where 'county!=All'"):
        load_regions(mixed)
    assert list(load_regions(mixed.changed(where="county=All")).datasets) == ["Texas", "Ohio"]
    assert len(load_regions(mixed.changed(where="county!=All")).datasets) == 4
    assert list(load_regions(mixed, ["OH", "Bell", "Texas"]).datasets) == ["Ohio", "Bell, Texas"]
