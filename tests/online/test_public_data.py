"""The headline figures' download, from a server with made-up values in the sources' layouts."""

import re
from urllib.parse import unquote

import pandas as pd
import pytest

from benchmarks import public_data
from core.support.errors import FlutuiError

LAYOUTS = {
    "copy.csv": "date,flu,(TOPIC)087,cold + cough_4d7\n2025-07-20,1.234,2,3\n2025-07-27,4,5,6\n",
    "ILINet_all.csv": "A TITLE\nREGION,YEAR,WEEK,% WEIGHTED ILI\n"
    "X,1997,53,5.5\nX,1998,1,4.5\nX,2015,1,4.0\nX,2020,1,6.0\nX,2025,29,1.5\n",
    "States_ILI.csv": f"week.code,Week,AL,{','.join(public_data.STATES)}\n"
    f"200940,10/04/2009,9{',1.5' * 19}\n",
    "top_ens_preds.csv": 'Week,ILI,ARGO(gt),"ARGO(gt,ath)",ARGONet\n2014-09-28,1,2.0000012,3,4\n',
}


def upstream(path):
    known = (text for name, text in LAYOUTS.items() if unquote(path).endswith(name))
    return 200, next(known, "date,flu\n2008-01-06,0.0\n")


def test_every_file_is_pinned_and_reshaped(serve, tmp_path):
    url, seen = serve(upstream)
    public_data.download(tmp_path, url)

    assert all(re.match(r"/[\w-]+/[\w-]+/[0-9a-f]{40}/", request.path) for request in seen)

    def rows(name):
        table = pd.read_csv(tmp_path / name)
        return [list(table), *table.to_numpy().tolist()]

    assert rows("us-recent/queries.csv.gz") == [["week_end", "flu"], ["2025-07-26", 1.23]]
    ends = [row[0] for row in rows("us-recent/ili.csv")[1:]]
    assert ends == ["1998-01-03", "1998-01-10", "2015-01-10", "2020-01-04", "2025-07-19"]
    assert rows("us-states/ili.csv") == [["Week", *public_data.STATES], ["10/04/2009", *[1.5] * 19]]
    assert rows("us-states/WV.csv.gz") == [["date", "flu"], ["2008-01-06", 0]]
    assert rows("us-states/published-estimates.csv")[:2] == [
        ["state", "week_start", "argo", "argonet"],
        ["AK", "2014-09-28", 2, 4],
    ]


def test_a_file_that_has_gone_is_named(serve, tmp_path):
    with pytest.raises(FlutuiError, match="no longer has cran/argo/"):
        public_data.download(tmp_path, serve((404, ""))[0])
