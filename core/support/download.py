"""Fetching from a web service with timeouts, patient retries and a limit on the reply's size."""

import io
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from types import TracebackType
from typing import BinaryIO, Self

import httpx

from core import __version__
from core.support.errors import FlutuiError, InputError
from core.support.progress import Monitor

MAX_REPLY_BYTES = 256 * 2**20
TIMEOUT_SECONDS = 60.0
FIRST_PAUSE_SECONDS = 1.0
_PAUSES = (1, 2, 4)
_PAUSES_WHEN_LIMITED = (1, 4, 16, 64)
"""In units of the first. Services count requests by the minute, so the last is longer than one."""
_LONGEST_PAUSE_SECONDS = 120
_TRICKLE_BYTES_PER_SECOND = 10_000


class Service:
    """One base URL. Its secret headers are sent to that host and port alone."""

    def __init__(
        self,
        base_url: str,
        monitor: Monitor,
        secrets: Mapping[str, str] = {},
        *,
        contact: str | None = None,
        when_limited: str = "",
    ) -> None:
        """`when_limited` tells a user how to be allowed more requests."""
        try:
            self._base = httpx.URL(base_url.rstrip("/") + "/")
        except httpx.InvalidURL:
            self._base = httpx.URL()
        if self._base.scheme not in ("http", "https") or not self._base.host or self._base.query:
            raise InputError("The base URL must be an address such as https://example.org/path.")
        self.host, self._monitor, self._secrets = self._base.host, monitor, secrets
        self._when_limited = when_limited
        about = contact or "disease surveillance research tool"
        self._client = httpx.Client(
            headers={
                "User-Agent": f"flutui/{__version__} ({about}) httpx/{httpx.__version__}",
                "Accept-Encoding": "gzip",
            },
            timeout=TIMEOUT_SECONDS,
            follow_redirects=True,
            event_hooks={"request": [self._sign]},
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: object, trace: TracebackType | None) -> None:
        self._client.close()

    def get(self, path: str, parameters: Mapping[str, str] | None = None) -> bytes | None:
        """The body of the reply, or None if there is nothing at `path`."""
        body = io.BytesIO()
        return body.getvalue() if self.save(path, body, MAX_REPLY_BYTES, parameters) else None

    def save(
        self, path: str, file: BinaryIO, most: int, parameters: Mapping[str, str] | None = None
    ) -> bool:
        """Write up to `most` bytes of the reply to `file`. False if there is nothing at `path`."""
        attempt = 0
        while True:
            status, asked = 0, 0.0
            try:
                with self._client.stream("GET", f"{self._base}{path}", params=parameters) as reply:
                    status = reply.status_code
                    if reply.is_success:
                        self._copy(reply, file, most)
                    if reply.is_success or status == 404:
                        return reply.is_success
                    if status != 429 and status < 500:
                        raise self._refusal(reply)
                    problem = f"{'is limiting requests' if status == 429 else 'failed'} ({status})"
                    asked = _asked_pause(reply.headers.get("Retry-After", ""))
            except httpx.TimeoutException:
                problem = f"did not answer within {TIMEOUT_SECONDS:g} seconds"
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                problem = f"could not be reached ({self._redacted(str(error))})"
            pauses = _PAUSES_WHEN_LIMITED if status == 429 else _PAUSES
            if attempt >= len(pauses) or asked > _LONGEST_PAUSE_SECONDS:
                when = f"in {asked / 60:.0f} minutes" if asked > _LONGEST_PAUSE_SECONDS else "later"
                advice = self._when_limited if status == 429 else ""
                raise FlutuiError(f"{self.host} {problem}. Try again {when}. {advice}".strip())
            pause = max(asked, FIRST_PAUSE_SECONDS * pauses[attempt])
            wait(pause, f"{self.host} {problem}: waiting", self._monitor)
            attempt += 1

    def _sign(self, request: httpx.Request) -> None:
        """Runs before each request, so also after a redirect, which copies the headers."""
        url, base = request.url, self._base
        for name, value in self._secrets.items():
            request.headers.pop(name, None)
            if (url.scheme, url.host, url.port) == (base.scheme, base.host, base.port):
                request.headers[name] = value

    def _copy(self, reply: httpx.Response, file: BinaryIO, most: int) -> None:
        started, length = time.monotonic(), reply.headers.get("Content-Length", "")
        file.seek(0)
        file.truncate()
        for chunk in reply.iter_bytes():
            file.write(chunk)
            if file.tell() > most:
                raise FlutuiError(f"{self.host} sent over the limit of {most >> 20} MB.")
            elapsed = time.monotonic() - started
            if elapsed > 10 * TIMEOUT_SECONDS + file.tell() / _TRICKLE_BYTES_PER_SECOND:
                raise httpx.ReadTimeout("the reply trickles")
            if elapsed > 0.5:
                share = reply.num_bytes_downloaded / int(length) if length.isdigit() else None
                self._monitor.step(f"Downloading from {self.host}", share)

    def _refusal(self, reply: httpx.Response) -> FlutuiError:
        status, start = reply.status_code, next(reply.iter_bytes(2**12), b"")
        reason = " ".join(self._redacted(start.decode(errors="replace")).split())[:200]
        kind = InputError if status in (400, 422) else FlutuiError
        advice = "key" if self._secrets and status in (401, 403) else "options"
        return kind(f"{self.host} refused the request ({status} {reason}). Check the {advice}.")

    def _redacted(self, text: str) -> str:
        for secret in self._secrets.values():
            text = text.replace(secret, "***")
        return text


def wait(seconds: float, label: str, monitor: Monitor) -> None:
    until = time.monotonic() + seconds
    while (left := until - time.monotonic()) > 0:
        monitor.step(label, 1 - left / seconds)
        time.sleep(min(left, 0.1))


def _asked_pause(header: str) -> float:
    """Retry-After holds seconds or a date."""
    if header.isdecimal():
        return float(header)
    moment = parsedate_tz(header)
    return mktime_tz(moment) - time.time() if moment else 0
