"""One self-contained HTML page: no script, and nothing loaded from elsewhere."""

import html
from collections.abc import Iterable
from pathlib import Path

from core.support.text import printable

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = Path(__file__).with_suffix(".css")


def page(title: str, body: Iterable[str]) -> str:
    """`title` and `body` are HTML."""
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{title}</title>\n"
        f"<style>\n{_STYLE.read_text('utf-8')}</style></head><body>\n"
        + "\n".join(body)
        + "\n</body></html>\n"
    )


def escaped(text: str) -> str:
    return html.escape(printable(text))
