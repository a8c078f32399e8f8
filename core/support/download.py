"""Fetching from a web service with timeouts, patient retries and a limit on the reply's size."""

import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from types import TracebackType
from typing import Self

import httpx

from core import __version__
from core.support.errors import FlutuiError, InputError
from core.support.progress import Monitor

MAX_REPLY_BYTES = 256 * 2**20
TIMEOUT_SECONDS = 60.0
FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 120
_ATTEMPTS = 4
_USER_AGENT = f"flutui/{__version__} (disease surveillance research tool) httpx/{httpx.__version__}"


class Service:
    """One base URL. Its secret headers are sent to that host and port alone."""

    def __init__(self, base_url: str, monitor: Monitor, secrets: Mapping[str, str] = {}) -> None:
        try:
            self._base = httpx.URL(base_url.rstrip("/") + "/")
        except httpx.InvalidURL:
            self._base = httpx.URL()
        if self._base.scheme not in ("http", "https") or not self._base.host or self._base.query:
            raise InputError("--base-url needs an address such as https://example.org/path.")
        self.host, self._monitor, self._secrets = self._base.host, monitor, secrets
        self._client = httpx.Client(
            headers={"User-Agent": _USER_AGENT, "Accept-Encoding": "gzip"},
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
        for attempt in range(1, _ATTEMPTS + 1):
            pause = FIRST_PAUSE_SECONDS * 2 ** (attempt - 1)
            try:
                with self._client.stream("GET", f"{self._base}{path}", params=parameters) as reply:
                    status = reply.status_code
                    if status != 429 and status < 500:
                        return self._outcome(status, self._body(reply))
                    problem = (
                        "is limiting requests (429)" if status == 429 else f"failed ({status})"
                    )
                    pause = max(pause, _asked_pause(reply.headers.get("Retry-After", "")))
            except httpx.TimeoutException:
                problem = f"did not answer within {TIMEOUT_SECONDS:g} seconds"
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                problem = f"could not be reached ({self._redacted(str(error))})"
            if attempt == _ATTEMPTS or pause > _LONGEST_PAUSE_SECONDS:
                break
            self._wait(pause, f"{self.host} {problem}: waiting")
        when = f"in {pause / 60:.0f} minutes" if pause > _LONGEST_PAUSE_SECONDS else "later"
        raise FlutuiError(f"{self.host} {problem}. Nothing was written. Try again {when}.")

    def _sign(self, request: httpx.Request) -> None:
        """Runs before each request, so also after a redirect, which copies the headers."""
        url, base = request.url, self._base
        for name, value in self._secrets.items():
            request.headers.pop(name, None)
            if (url.scheme, url.host, url.port) == (base.scheme, base.host, base.port):
                request.headers[name] = value

    def _body(self, reply: httpx.Response) -> bytes:
        body, started = bytearray(), time.monotonic()
        length = reply.headers.get("Content-Length", "")
        for chunk in reply.iter_bytes():
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                raise FlutuiError(f"{self.host} sent over the limit of {MAX_REPLY_BYTES >> 20} MB.")
            if (elapsed := time.monotonic() - started) > 10 * TIMEOUT_SECONDS:
                raise httpx.ReadTimeout("the reply trickles")
            if elapsed > 0.5:
                share = reply.num_bytes_downloaded / int(length) if length.isdigit() else None
                self._monitor.step(f"Downloading from {self.host}", share)
        return bytes(body)

    def _outcome(self, status: int, body: bytes) -> bytes | None:
        if status == 404 or 200 <= status < 300:
            return None if status == 404 else body
        reason = " ".join(self._redacted(body.decode(errors="replace")).split())[:200]
        failure = InputError if status in (400, 422) else FlutuiError
        advice = "key" if self._secrets and status in (401, 403) else "options"
        raise failure(f"{self.host} refused the request ({status} {reason}). Check the {advice}.")

    def _redacted(self, text: str) -> str:
        for secret in self._secrets.values():
            text = text.replace(secret, "***")
        return text

    def _wait(self, seconds: float, label: str) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            self._monitor.step(label, 1 - left / seconds)
            time.sleep(min(left, 0.1))


def _asked_pause(header: str) -> float:
    """Retry-After holds seconds or a date."""
    if header.isdecimal():
        return float(header)
    moment = parsedate_tz(header)
    return mktime_tz(moment) - time.time() if moment else 0
