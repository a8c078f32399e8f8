"""Dates in any language, and ranges of days."""

import datetime as dt
import subprocess
import sys

import pytest
from babel.dates import format_date, format_interval

from core.data.dates.stamps import stamp

SUNDAYS = [dt.date(2022, 12, 25) + dt.timedelta(weeks=week) for week in range(54)]
SATURDAYS = [day + dt.timedelta(6) for day in SUNDAYS]
LANGUAGES = "fr de es pt it nl pl cs hr fi hu tr ru uk el he ar hi vi id ja ko ca lt".split()  # noqa: SIM905


def table(dates, heading="x"):
    return f"{heading};n\n" + "".join(f"{date};{row}\n" for row, date in enumerate(dates))


@pytest.mark.parametrize("language", LANGUAGES)
def test_days_and_months(truth, language):
    for style in ("long", "medium" if language in ("ja", "ko") else "d MMM y"):
        read = truth(table(format_date(day, style, language) for day in SUNDAYS))
        assert read.ends.tolist() == SATURDAYS, style
    months = [dt.date(2023, month, 1) for month in range(1, 13)]
    form = {"ja": "y年M月", "ko": "y년 M월"}.get(language, "LLLL y")
    read = truth(table(format_date(day, form, language) for day in months))
    assert (read.frequency, str(read.ends[0]), len(read.ends)) == ("monthly", "2023-01-31", 12)


@pytest.mark.parametrize("language", ["en_US", "en_GB", "fr", "de", "es", "ru"])
def test_ranges_of_days_start_their_weeks(truth, language):
    weeks = [(day + dt.timedelta(3), day + dt.timedelta(9)) for day in SUNDAYS]
    read = truth(table(format_interval(*week, "yMMMd", locale=language) for week in weeks))
    assert read.ends.tolist() == [last for _, last in weeks]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("30 Dec - 5 Jan 2019", ("day", 2018, 12, 30)),
        ("Jan 13 to Jan 19, 2019", ("day", 2019, 1, 13)),
        ("06-Jan-19 - 12-Jan-19", ("day", 2019, 1, 6)),
        ("31.12.-06.01.2019", ("either", 2018, 31, 12)),
        ("7-13/1/2019", ("day", 2019, 1, 7)),
        ("2019/1/6～2019/1/12", ("day", 2019, 1, 6)),
    ],
)
def test_a_range_is_read_as_its_first_day(text, parts):
    assert stamp(text) == (*parts, True)


def test_a_dated_remark_is_no_row(truth):
    dates = (format_date(day, "full", "de") for day in SUNDAYS)
    assert truth(table(dates) + "Stand: 9. Januar 2024\n").ends.tolist() == SATURDAYS


def test_months_as_headings_and_beside_years(truth):
    names = "Jan Feb Mrz Apr Mai Jun Jul Aug Sep Okt Nov Dez".split()  # noqa: SIM905
    across = f"Jahr;{';'.join(names)}\n2020;{';'.join(map(str, range(12)))}\n"
    down = table((f"2020;{name}" for name in names), "Jahr;Monat")
    folded = ";2020;2021\n" + "".join(f"{name};{row};\n" for row, name in enumerate(names))
    for text in (across, down, folded):
        read = truth(text)
        assert (str(read.ends[0]), read.values[:, 0].tolist()) == ("2020-01-31", list(range(12)))


def test_an_ordinary_file_does_not_load_babel(write):
    rows = "".join(f"Region 10,2023,{week},{week % 3}.5\n" for week in range(1, 20))
    truth = write(f"region,year,week,rate\n{rows}Source: CDC 2023\n")
    queries = write(table(f"{day:%d %b %Y}" for day in SUNDAYS), "q.csv")
    script = "import sys; from flutui.main import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "inspect", queries, "--truth", truth]
    outcome = subprocess.run(command, capture_output=True, text=True)
    assert (outcome.stderr, "babel" in outcome.stdout) == ("", False)
