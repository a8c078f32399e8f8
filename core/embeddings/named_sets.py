"""Public word-vector sets that can be asked for by name."""

import os
from pathlib import Path

from core.support.cache import cache_folder
from core.support.errors import InputError
from core.support.files import atomic_writer
from core.support.progress import Monitor

NAMED_SETS = (
    *(f"glove-twitter-{size}" for size in (25, 50, 100, 200)),
    *(f"glove-wiki-gigaword-{size}" for size in (50, 100, 200, 300)),
    "fasttext-wiki-news-subwords-300",
    "word2vec-google-news-300",
)
BASE_URL = "https://github.com/RaRe-Technologies/gensim-data/releases/download"
_GZIP_MAGIC = b"\x1f\x8b"


def downloaded_set(name: str, monitor: Monitor) -> Path:
    """The set's file, fetched once. `gensim.downloader` is avoided: it runs downloaded code."""
    path = cache_folder() / "vectors" / f"{name}.gz"
    if not path.is_file():
        base = os.environ.get("FLUTUI_VECTORS_URL") or BASE_URL
        _download(f"{base.rstrip('/')}/{name}/{name}.gz", path, monitor)
    return path


def _download(url: str, path: Path, monitor: Monitor) -> None:
    import httpx

    try:
        with (
            httpx.stream("GET", url, follow_redirects=True, timeout=30) as reply,
            atomic_writer(path) as file,
        ):
            if reply.is_error:
                raise httpx.HTTPError(f"the server answered {reply.status_code}")
            size = int(reply.headers.get("content-length", 0))
            for block in reply.iter_raw(2**20):
                if not file.tell() and not block.startswith(_GZIP_MAGIC):
                    raise httpx.HTTPError("the reply is not a gzip file")
                file.write(block)
                monitor.step(f"Downloading {path.stem}", file.tell() / size if size else None)
            if not file.tell():
                raise httpx.HTTPError("the reply is empty")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError(
            f"Cannot download {url}: {error}. Fetch it another way and give its path to "
            "--embeddings, or set FLUTUI_VECTORS_URL to a mirror."
        ) from error
