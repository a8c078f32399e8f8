import pytest

from core.data.series.reader import read_panel, read_queries, read_truth
from core.data.settings import DataSettings


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def queries(write):
    return lambda content, **chosen: read_queries([write(content)], DataSettings(**chosen))


@pytest.fixture
def truth(write):
    return lambda content, **chosen: read_truth(write(content), DataSettings(**chosen))


@pytest.fixture
def panel(write):
    return lambda content, column=None: read_panel(write(content), DataSettings(), column)
