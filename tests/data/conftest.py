import pytest

from core.data.series.reader import read_panel, read_queries, read_truth
from core.data.settings import DataSettings


@pytest.fixture
def queries(write):
    return lambda content, **chosen: read_queries([write(content)], DataSettings(**chosen))


@pytest.fixture
def truth(write):
    return lambda content, **chosen: read_truth(write(content), DataSettings(**chosen))


@pytest.fixture
def panel(write):
    return lambda content, column=None: read_panel(write(content), DataSettings(), column)
