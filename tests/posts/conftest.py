import csv

import pytest

from core.posts.counting import count_posts
from core.posts.settings import CountSettings


@pytest.fixture
def count(tmp_path):
    """Count rows (written as CSV under `header`) or a file's bytes."""

    def run(rows, header=("time", "text", "region"), name="posts.csv", **settings):
        path = tmp_path / name
        if isinstance(rows, bytes):
            path.write_bytes(rows)
        else:
            with path.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([header[: len(rows[0])], *rows])
        return count_posts(CountSettings(posts=path, **{"min_count": 1} | settings))

    return run
