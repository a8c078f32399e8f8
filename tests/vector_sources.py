"""Fixtures that stand in for the places that word vectors come from."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from core.embeddings.settings import MULTILINGUAL_EMBEDDINGS
from core.embeddings.source import open_vectors
from core.support.errors import InputError


@pytest.fixture
def vector_file(tmp_path):
    """Write {word: vector} as word2vec text, and give its path as `--embeddings` takes it."""

    def write(vectors, name="vectors.txt"):
        rows = [f"{word} {' '.join(map(str, vector))}\n" for word, vector in vectors.items()]
        header = f"{len(rows)} {len(next(iter(vectors.values())))}\n"
        (tmp_path / name).write_text(header + "".join(rows), "utf-8")
        return str(tmp_path / name)

    return write


@pytest.fixture
def multilingual_model(private_folders, tmp_path_factory, monkeypatch):
    """Its tests share a cache, so that the general words are embedded once."""
    monkeypatch.setenv("FLUTUI_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "multilingual"))
    try:
        return open_vectors(MULTILINGUAL_EMBEDDINGS)
    except InputError as error:
        pytest.skip(str(error))


@pytest.fixture
def server():
    """A loopback server of `files` (path to bytes), which lists its `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            running.requests.append(self.path)
            body = running.files.get(self.path)
            self.send_response(404 if body is None else 200)
            self.send_header("Content-Length", str(len(body or b"")))
            self.send_header("ETag", f'"{abs(hash(body))}"')
            self.send_header("X-Repo-Commit", "a" * 40)
            self.end_headers()
            return body or b""

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    running = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    running.files, running.requests = {}, []
    running.url = f"http://127.0.0.1:{running.server_port}"
    threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
    yield running
    running.shutdown()
    running.server_close()
