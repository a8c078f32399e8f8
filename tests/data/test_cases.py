"""Files with the structure of published ones, and made-up values."""

import csv
import io
from pathlib import Path

import pytest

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
    ],
)
def test_truths(cli, name, options, end, value, warning):
    rows, err = read(cli, "--truth", CASES / f"{name}.csv", *options.split())
    assert float(next(iter(rows[end].values()))) == value
    assert (warning in err) if warning else not err


@pytest.mark.parametrize("name", ["wordstat_ru", "wordstat_en"])
def test_a_query_that_only_the_title_names(cli, name):
    rows, err = read(cli, CASES / f"{name}.csv")
    assert (rows["2021-03-31"], len(rows), err) == ({"грипп": "731995.0"}, 30, "")


def test_false_zeros_in_one_query(cli):
    rows, _ = read(cli, CASES / "gtrendsr_zero_block_one_query.csv")
    assert (rows["2023-12-30"]["flu"], bool(rows["2023-12-30"]["cough"])) == ("", True)
