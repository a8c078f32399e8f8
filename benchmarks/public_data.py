"""The headline figures' data: public files at pinned commits, in the reference folder's layout."""

import io
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote, urlsplit

import pandas as pd

from core.online.settings import EXAMPLE_URL
from core.support.download import Service
from core.support.errors import FlutuiError
from core.support.progress import SILENT

GITHUB = "https://raw.githubusercontent.com"
ARGO = urlsplit(EXAMPLE_URL).path.lstrip("/")
ARGONET = "fl16180/argonet/6816461f1947c541a56d57bc6dc82eb21b532e00"
RECENT_QUERIES = (
    "xi10017/Xi-Chen/81391277b6d27be4b7f4284e8355b37cd447a847"
    "/Data/backups/flu_trends_regression_dataset copy.csv"
)
RECENT_ILI = "xi10017/Xi-Chen/3e1ac2125f326aca6b785068c26e57a97dd7a536/Data/ILINet_all.csv"
STATES = "AK AR DE ID KY MA ME MN ND NH NM NY OR RI SD TX VA WA WV".split()  # noqa: SIM905
SIX_DAYS = pd.Timedelta(days=6)

Get = Callable[[str], io.BytesIO]


def download(data: Path, base_url: str = GITHUB) -> None:
    with Service(base_url, SILENT) as service:

        def get(path: str) -> io.BytesIO:
            if not (body := service.get(quote(path))):
                raise FlutuiError(f"{service.host} no longer has {path}.")
            return io.BytesIO(body)

        for name, write in {"national": _national, "recent": _recent, "states": _states}.items():
            (folder := data / f"us-{name}").mkdir(parents=True)
            write(get, folder)


def _national(get: Get, folder: Path) -> None:
    correlate = get(f"{ARGO}/correlate-Influenza_like_Illness_h1n1_CDC_.csv")
    (folder / "correlate-2009.csv").write_bytes(correlate.read())
    (folder / "ILINet.csv").write_bytes(get(f"{ARGO}/ILINet.csv").read())


def _recent(get: Get, folder: Path) -> None:
    queries = pd.read_csv(get(RECENT_QUERIES), index_col="date", parse_dates=["date"])
    queries.index = (queries.index + SIX_DAYS).rename("week_end")
    # The other columns are topic codes and sums of terms, whose names are cut short.
    terms = [name for name in queries if "(TOPIC)" not in name and " + " not in name]
    # Like the reference copy, it ends one week after the last official figure.
    queries.loc[:"2025-07-26", terms].round(2).to_csv(folder / "queries.csv.gz")

    ili = pd.read_csv(get(RECENT_ILI), skiprows=1)
    # The CDC's weeks end on a Saturday, and its first is the one that holds 4 January.
    first = pd.to_datetime(ili["YEAR"].astype(str) + "-01-03") + pd.offsets.Week(weekday=5)
    ends = first + pd.to_timedelta(7 * (ili["WEEK"] - 1), "D")
    pd.DataFrame({"week_end": ends, "wili": ili["% WEIGHTED ILI"]}).to_csv(
        folder / "ili.csv", index=False
    )


def _states(get: Get, folder: Path) -> None:
    ili = pd.read_csv(get(f"{ARGONET}/data/ILI/States_ILI.csv"), dtype=str)
    ili[["Week", *STATES]].to_csv(folder / "ili.csv", index=False)
    names, published = {"ARGO(gt)": "argo", "ARGONet": "argonet"}, {}
    for state in STATES:
        queries = pd.read_csv(get(f"{ARGONET}/data/GT/GTdata_{state}.csv"), dtype=str)
        queries.to_csv(folder / f"{state}.csv.gz", index=False)
        theirs = pd.read_csv(get(f"{ARGONET}/results/{state}/top_ens_preds.csv"), index_col="Week")
        published[state] = theirs[list(names)].rename(columns=names).round(5)
    pd.concat(published, names=["state", "week_start"]).to_csv(folder / "published-estimates.csv")
