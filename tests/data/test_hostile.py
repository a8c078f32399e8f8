"""Damaged and oversized input gets a right result or a message."""

import gzip
import io
import random
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from core.data.table import DAY
from core.support.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SEEDS = [
    "Title\n\nWeek,a: (US),b: (US)\n2020-01-05,1,<1\n2020-01-12,2,3\n2020-01-19,4,5\n",
    "REGION;YEAR;WEEK;rate\nN;2014;52;1,5\nS;2014;52;2\nN;2014;53;X\nS;2014;53;3\nN;2015;1;4\n",
    'term,date,value\n"a",01/02/2020,1\nb,01/02/2020,2\na,08/02/2020,3\nb,15/02/2020,4\n',
    "Season 2018-19\nWeek,2017-18,now\n51,1,2\n52,3,4\n1,5,\n",
    "query,2020-01,2020-02,2020-12,2021-01\na,1,2,3,4\nb,5,6,7,8\n",
    "Year,Jan,Feb,Mar,Apr,May,Jun\n2010,1,2,3,4,5,6\n2011,1,2,3,4,5,6\n",
    "season,week,cases\n2016/17,52,1\n2016/17,1,2\n2017/18,40,3\n",
    '[{"timestamp": "2020010100", "views": 1}, {"timestamp": "2020010200", "views": 2}]',
]
PIECES = [
    *',;\t\n\r"0195-/.<%eW \0é٣²',
    "",
    "",
    "NA",
    "1e999",
    "9" * 30,
    "2020",
    "week",
    "0000-00-00",
]


def damaged(text, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(text) + 1)
        stop = start + rng.choice([0, 0, 1, 1, 5, 30])
        text = text[:start] + rng.choice([*PIECES, text[start:stop] * 2]) + text[stop:]
    return text


@pytest.mark.parametrize("seed", range(len(SEEDS)))
def test_damage_gives_a_table_or_a_message(queries, truth, panel, seed):
    rng = random.Random(seed)
    for _ in range(120):
        try:
            table = rng.choice([queries, truth, panel])(damaged(SEEDS[seed], rng))
        except InputError:
            continue
        assert table.values.shape == (len(table.ends), len(table.names))
        assert not np.isinf(table.values).any()
        assert (np.diff(table.ends).astype(int) > 0).all()


def test_damage_to_one_line_moves_no_other_value(queries):
    rng, days = random.Random(0), pd.date_range("2020-01-04", periods=12, freq="7D").date
    lines = [f"{day},{row}.25,{row + 50}" for row, day in enumerate(days)]
    for _ in range(200):
        broken = rng.randrange(12)
        changed = [damaged(line, rng) if row == broken else line for row, line in enumerate(lines)]
        try:
            table = queries("\n".join(["date,a,b", *changed]))
        except InputError:
            continue
        read = dict(zip(table.ends.tolist(), table.values[:, :2].tolist(), strict=True))
        wrong = [r for r in range(12) if r != broken and read.get(days[r]) != [r + 0.25, r + 50]]
        assert not wrong or table.readings[0].warnings, changed


@pytest.mark.parametrize("piece", ["a", "1", "1 ", "*", "1.", "jan ", ", ", "(", "未満", "<c "])
def test_a_long_cell_gives_a_message(queries, piece):
    """With a pattern that is slower than linear, these would take minutes."""
    cell = piece * (120_000 // len(piece)) + "!"
    with pytest.raises(InputError, match="row 4"):
        queries(f"date\t{cell}\n2019-12-28\t1\n2020-01-04\t1\n2020-01-11\t{cell}\n2020-01-18\t3\n")


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def far_cell():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(buffer)
    return buffer.getvalue()


def repeated_cells():
    content = (
        '<table:table table:name="a"><table:table-row table:number-rows-repeated="1000000">'
        '<table:table-cell office:value="1" table:number-columns-repeated="9000"/>'
    )
    return zipped({"META-INF/manifest.xml": "", "content.xml": content})


def sparse(count):
    rows = (f"{np.datetime64('1900-01-01') + i // 2 * DAY},q{i},1\n" for i in range(count))
    return "date,term,value\n" + "".join(rows)


BOMBS = {
    "gzip": lambda: gzip.compress(bytes(2**24)) * 600,
    "zip": lambda: zipped({"a.csv": bytes(2**27)}),
    "members": lambda: zipped(
        dict.fromkeys((f"{n}.csv.gz" for n in range(120)), gzip.compress(bytes(2**20)) * 48)
    ),
    "sparse members": lambda: zipped(dict.fromkeys((f"{n}.csv" for n in range(60)), sparse(4000))),
    "xlsx": far_cell,
    "ods": repeated_cells,
    "ragged": lambda: "a," * 100_000 + "\n" + "1\n" * 100_000,
    "years": lambda: "date,a\n0999-01-01,1\n0999-01-02,1\n9999-01-01,2\n",
    "sparse": lambda: sparse(60_000),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a working memory cap")
@pytest.mark.parametrize("bomb", BOMBS)
def test_input_past_a_limit_is_refused_under_a_memory_cap(write, bomb):
    script = (
        "import resource, sys; from flutui.main import main; import core.data.series.reader;"
        "resource.setrlimit(resource.RLIMIT_DATA, (3 << 29, 3 << 29)); sys.exit(main(sys.argv[1:]))"
    )
    command = [sys.executable, "-c", script, "inspect", write(BOMBS[bomb]())]
    outcome = subprocess.run(command, capture_output=True, text=True)
    assert (outcome.returncode, "limit" in outcome.stderr.split(".csv")[-1]) == (2, True), outcome
