"""The time of day and the zone in a written date, and the numbers that count time."""

import re
import unicodedata

LONGEST_DATE = 100
DAY_SECONDS = 86_400
_SPREADSHEET_1970 = 25_569
_ZONE_HOURS = {
    **{"z": 0, "ut": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "jst": 9},
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
}
_CLOCK = re.compile(
    r"(?:(?<=\d)t|(?:[ ,·]+(?:at |- )?|^|(?<=/\d{4}):|(?<=日))(?=\d\d?[:h]\d\d))"
    r"(\d\d?)(?:[:h]?(\d\d))?(?::?(\d\d)(?:[.,]\d+)?)?"
    r"(?: ?([ap])\.?m\b\.?)?"
    rf"(?: ?({'|'.join(_ZONE_HOURS)})\b)?"
    r"(?: ?([-+])(\d\d?)(?::?(\d\d))?\b)?"
)
_COMPACT = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)((?:\d\d){0,3})")
_WHOLE_DAY = re.compile(r"\d{4}|\d\D+\d+\D+\d")


def split_clock(text: str) -> tuple[str, int | None, int | None]:
    """The day in lower case, the seconds into it, and the seconds that its zone is ahead of UTC."""
    text = (text if text.isascii() else unicodedata.normalize("NFKC", text)).lower()
    if not (match := _CLOCK.search(text)):
        return text, None, None
    hour, minute, second, half, zone, sign, zone_hours, zone_minutes = match.groups()
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    ahead = 3600 * _ZONE_HOURS[zone] if zone else None
    if sign:
        ahead = 3600 * int(sign + zone_hours) + 60 * int(sign + (zone_minutes or "0"))
    day, rest = text[: match.start()], text[match.end() :]
    if rest and not _WHOLE_DAY.search(day):
        day = f"{day} {rest.strip(' ,·-')}".strip()
    if len(day) == 8:
        day = spaced_out(day) or day
    return day, hours * 3600 + int(minute or 0) * 60 + int(second or 0), ahead


def spaced_out(text: str) -> str | None:
    """A date that is figures alone, such as 20240131 or 2024013118, with the usual marks."""
    if match := _COMPACT.fullmatch(text):
        return "-".join(match.group(1, 2, 3)) + (f"t{match[4]}" if match[4] else "")
    return None


def counted_seconds(number: float) -> int | None:
    """Seconds since 1970, from a spreadsheet's count of days or from Unix time in any unit."""
    if 20_000 <= number < 70_000:
        return round((number - _SPREADSHEET_1970) * DAY_SECONDS)
    if not 1e8 <= number < 1e19:
        return None
    while number > 1e11:
        number /= 1000
    return int(number)
