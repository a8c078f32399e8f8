"""Online sources: the real US example, ILINet from Delphi, and Wikipedia page views."""

import csv
import datetime as dt
import io
import os
import re
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import orjson

from core.data.files.delimited import decoded
from core.data.files.sources import checked_size
from core.data.notes import about, counted, listing
from core.data.series.inspection import inspect
from core.online.settings import ExampleSettings, IlinetSettings, WikipediaSettings
from core.study.file import study_text
from core.study.settings import Study
from core.support.destination import Destination
from core.support.download import Service
from core.support.errors import FlutuiError, InputError
from core.support.owner import Owner
from core.support.progress import SILENT, Monitor
from core.support.text import csv_text

KEY_VARIABLE = "DELPHI_EPIDATA_KEY"
_EXAMPLE_FILES = {
    "correlate-2009.csv": "correlate-Influenza_like_Illness_h1n1_CDC_.csv",
    "ILINet.csv": "ILINet.csv",
}
_FIRST_VIEWS = dt.date(2015, 7, 1)
# CDC publishes a week on the next Friday, so its newest figure is at most 13 days old.
_STALE_ILI_DAYS = 20
_STALE_VIEW_DAYS = 3


@dataclass(frozen=True)
class Fetched:
    path: Path
    summary: str
    warnings: tuple[str, ...] = ()


def fetch_example(settings: ExampleSettings, monitor: Monitor = SILENT) -> Fetched:
    """Google Correlate's queries and CDC's ILINet, as the ARGO package ships them, with a study."""
    files: dict[str, bytes] = {}
    with Service(settings.base_url, monitor) as service, tempfile.TemporaryDirectory() as trial:
        for name, remote in _EXAMPLE_FILES.items():
            monitor.step(f"Fetching {name}", len(files) / len(_EXAMPLE_FILES))
            if not (body := service.get(remote)):
                raise FlutuiError(f"{service.host} has an empty {remote}, or none. Check the URL.")
            files[name] = body
            Path(trial, name).write_bytes(body)
        try:
            inspect(_example_study(Path(trial)))
        except InputError as error:
            cause = str(error).replace(trial + os.sep, "")
            raise FlutuiError(f"{service.host} did not send the example: {cause}") from error
    study, summary = settings.out / "study.toml", "the US example"
    kept = os.path.lexists(study) and not settings.replace
    if not kept:
        files[study.name] = study_text(_example_study(settings.out), study).encode()

    def is_same(file: Path) -> bool:
        return file.read_bytes() == files.get(file.name)

    Destination(settings.out, Owner("example"), settings.replace, recognises=is_same).write(files)
    if kept:
        return Fetched(study, summary, (f"{study} was there already, and is unchanged.",))
    return Fetched(study, f"{summary} (data from Google Correlate and the US CDC)")


def fetch_ilinet(settings: IlinetSettings, monitor: Monitor = SILENT) -> Fetched:
    """Weekly ILI as it was known on a day, with a column for each region."""
    level, region = _geography(settings.region)
    signal = settings.signal or ("ili" if level == "state" else "wili")
    day = settings.as_of or dt.date.today()
    if day > dt.date.today():
        raise InputError(f"--as-of {day} is in the future. Leave it out for the newest figures.")
    start = "week_ending,%ILI " + (f"{region}\n" if region else "")
    owner = Owner("ilinet", region or level)
    destination = _destination(settings.out, settings.replace, owner, start)
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
    parameters = {"source": "fluview_ilinet", "signal": signal, "geo_type": level}
    parameters |= {"snapshot_date": str(day)} if settings.as_of else {}
    monitor.step("Fetching ILINet")
    with Service(settings.base_url, monitor, {"token": key} if key else {}) as service:
        rates = _ili_rates(service.get("snapshot/", parameters) or b"", service.host)
    if not rates:
        raise FlutuiError(
            f"{service.host} sent an empty reply for {signal} by {level} as of {day}. "
            "Nothing was written. Try another --signal or a later --as-of."
        )
    if region and region not in rates:
        raise InputError(f"There is no region {region!r}. Delphi has {listing(sorted(rates), 60)}.")
    rates = {f"%ILI {name}": rates[name] for name in ([region] if region else sorted(rates))}
    weeks = sorted(set().union(*rates.values()))
    rows = ([week, *(series.get(week) for series in rates.values())] for week in weeks)
    destination.write({settings.out.name: csv_text(["week_ending", *rates], rows)})
    summary = f"{counted(len(weeks), 'week')} of {signal}, ending {weeks[0]} to {weeks[-1]}"
    return Fetched(settings.out, summary, _staleness(weeks[-1], day, _STALE_ILI_DAYS))


def fetch_wikipedia(settings: WikipediaSettings, monitor: Monitor = SILENT) -> Fetched:
    """Daily views by people, with a column for each title."""
    titles, yesterday = _titles(settings), dt.date.today() - dt.timedelta(1)
    start, end = max(settings.start, _FIRST_VIEWS), min(settings.end or yesterday, yesterday)
    if start > end:
        raise InputError(f"Give a --start before --end, from {_FIRST_VIEWS} to {yesterday}.")
    corner = f"date ({settings.project})"
    # Titles may come and go, but a download with none in common is of another subject.
    owner = Owner("wikipedia", settings.project, (tuple(map(Path, titles)),))
    destination = _destination(settings.out, settings.replace, owner, corner)
    views = {}
    with Service(settings.base_url, monitor) as service:
        for done, title in enumerate(titles):
            monitor.step(f"Fetching {title}", done / len(titles))
            article = f"{settings.project}/all-access/user/{quote(title, safe='')}"
            path = f"metrics/pageviews/per-article/{article}/daily/{start:%Y%m%d}/{end:%Y%m%d}"
            daily = _daily_views(service.get(path), service.host)
            if daily := {day: count for day, count in daily.items() if start <= day <= end}:
                views[title] = daily
    cause = "A title may be misspelt (letter case counts), or have no views in these dates."
    if not views:
        raise FlutuiError(f"{service.host} has no views for {listing(titles)}. {cause}")
    # The service leaves out days with no views. Before an article's first, it may not have existed.
    firsts = {title: min(daily) for title, daily in views.items()}
    first, last = min(firsts.values()), max(map(max, views.values()))
    days = [first + dt.timedelta(offset) for offset in range((last - first).days + 1)]
    rows = (
        [day, *(daily.get(day, 0 if day > firsts[t] else None) for t, daily in views.items())]
        for day in days
    )
    destination.write({settings.out.name: csv_text([corner, *views], rows)})
    absent = [title for title in titles if title not in views]
    warnings = (f"Left out, with no views: {listing(absent)}. {cause}",) if absent else ()
    summary = f"{counted(len(views), 'article')}, {first} to {last}"
    return Fetched(settings.out, summary, warnings + _staleness(last, end, _STALE_VIEW_DAYS))


def _example_study(folder: Path) -> Study:
    queries, truth = (folder / name for name in _EXAMPLE_FILES)
    # The queries were chosen on ILI up to 2009, so only later seasons are a fair test.
    return Study(
        queries=(queries,), truth=truth, test_from=dt.date(2010, 8, 1), season_start="08-01"
    )


def _destination(out: Path, replace: bool, owner: Owner, start: str) -> Destination:
    """Checked before the download. An earlier one with no record is known by how it starts."""

    def starts_alike(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(len(start.encode())) == start.encode()

    if out.is_dir():
        raise InputError(f"{out} is a folder. Name a file with --out.")
    destination = Destination(out.parent, owner, replace, recognises=starts_alike)
    destination.check([out.name])
    return destination


def _staleness(newest: dt.date, wanted: dt.date, allowed_days: int) -> tuple[str, ...]:
    if (age := (wanted - newest).days) <= allowed_days:
        return ()
    return (f"The reply is stale: its newest date is {newest}, {age} days before {wanted}.",)


def _geography(typed: str) -> tuple[str, str | None]:
    """Delphi's level, and the region wanted from it (None for all)."""
    code = typed.lower().replace(" ", "")
    if code in ("us", "nat", "nation", "national"):
        return "nation", "us"
    if hhs := re.fullmatch(r"hhs(\d*)", code):
        return "hhs", code if hhs[1] else None
    if code != "states" and not re.fullmatch("[a-z]{2}", code):
        raise InputError(
            f"--region {typed!r}: expected us, a state such as tx, hhs4, hhs or states."
        )
    return "state", None if code == "states" else code


def _ili_rates(body: bytes, host: str) -> dict[str, dict[dt.date, float]]:
    """By region and week, for all ages. Of several reports, the latest."""
    rates: dict[str, dict[dt.date, float]] = defaultdict(dict)
    try:
        reader = csv.DictReader(io.StringIO(body.decode("utf-8-sig")), restval="")
        if not {"geo_value", "reference_time", "value"} <= set(reader.fieldnames or ()) and body:
            raise ValueError("columns are missing")
        for row in sorted(reader, key=lambda row: row.get("report_time", "")):
            is_total = row.get("age_group", "").lower() in ("", "all", "total", "overall")
            if is_total and row["value"].lower() not in ("", "na", "nan", "null"):
                region = re.sub(r"^(?=\d+$)", "hhs", row["geo_value"].lower())
                rates[region][dt.date.fromisoformat(row["reference_time"][:10])] = float(
                    row["value"]
                )
    except (ValueError, csv.Error) as error:
        raise FlutuiError(f"{host} did not send Delphi's CSV. Nothing was written.") from error
    return rates


def _titles(settings: WikipediaSettings) -> list[str]:
    lines = list(settings.titles)
    if file := settings.titles_file:
        with about(file):
            lines += decoded(checked_size(file).read_bytes(), None).splitlines()
    titles = ("_".join(line.split()) for line in lines if line.strip(". \t"))
    if not (distinct := list(dict.fromkeys(titles))):
        raise InputError("Name one or more articles, or a file of titles with --titles-file.")
    return distinct


def _daily_views(body: bytes | None, host: str) -> dict[dt.date, int]:
    try:
        items = [] if body is None else orjson.loads(body)["items"]
        return {dt.date.fromisoformat(item["timestamp"][:8]): int(item["views"]) for item in items}
    except (ValueError, KeyError, TypeError) as error:
        raise FlutuiError(f"{host} did not send page views. Nothing was written.") from error
