"""Public word-vector sets that can be asked for by name."""

import hashlib
import os
from pathlib import Path

from core.support.cache import cache_folder
from core.support.errors import FlutuiError, InputError
from core.support.files import atomic_writer
from core.support.progress import Monitor

NAMED_SETS = {
    "glove-twitter-25": "50db0211d7e7a2dcd362c6b774762793",
    "glove-twitter-50": "c168f18641f8c8a00fe30984c4799b2b",
    "glove-twitter-100": "b04f7bed38756d64cf55b58ce7e97b15",
    "glove-twitter-200": "e52e8392d1860b95d5308a525817d8f9",
    "glove-wiki-gigaword-50": "c289bc5d7f2f02c6dc9f2f9b67641813",
    "glove-wiki-gigaword-100": "40ec481866001177b8cd4cb0df92924f",
    "glove-wiki-gigaword-200": "59652db361b7a87ee73834a6c391dfc1",
    "glove-wiki-gigaword-300": "29e9329ac2241937d55b852e8284e89b",
    "fasttext-wiki-news-subwords-300": "de2bb3a20c46ce65c9c131e1ad9a77af",
    "word2vec-google-news-300": "a5e5354d40acb95f9ec66d5977d140ef",
}
"""Each with the MD5 checksum that gensim-data publishes."""
BASE_URL = "https://github.com/RaRe-Technologies/gensim-data/releases/download"
_MOST_BYTES = 2**31


def downloaded_set(name: str, monitor: Monitor) -> Path:
    """The set's file, fetched once. `gensim.downloader` is avoided: it runs downloaded code."""
    path = cache_folder() / "vectors" / f"{name}.gz"
    if path.is_file():
        return path
    from core.support.download import Service

    base = os.environ.get("FLUTUI_VECTORS_URL") or BASE_URL
    with atomic_writer(path) as file:
        try:
            with Service(base, monitor) as service:
                if not service.save(f"{name}/{name}.gz", file, _MOST_BYTES):
                    raise FlutuiError(f"{service.host} does not have it (404).")
            file.flush()
            with Path(file.name).open("rb") as written:
                if hashlib.file_digest(written, "md5").hexdigest() != NAMED_SETS[name]:
                    raise FlutuiError("its checksum is not the published one.")
        except FlutuiError as error:
            raise InputError(
                f"Cannot download {name}: {error} Fetch it another way and give its path to "
                "--embeddings, or set FLUTUI_VECTORS_URL to a mirror."
            ) from error
    return path
