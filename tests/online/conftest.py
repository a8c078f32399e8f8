"""Loopback servers that follow the services' documented replies."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from core.online import wikimedia
from core.support import download


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Start a server that gives these (status, body, headers) in turn, then repeats the last.

    A reply may be a function of the path that was asked for.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("DELPHI_EPIDATA_KEY", "made-up-key")
    monkeypatch.setattr(download, "FIRST_PAUSE_SECONDS", 0.001)
    monkeypatch.setattr(wikimedia, "GAP_SECONDS", 0)
    monkeypatch.delenv("FLUTUI_CONTACT", raising=False)
    servers = []

    def serve(*replies):
        seen = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                reply = replies[min(len(seen), len(replies) - 1)]
                status, body, *headers = reply(self.path) if callable(reply) else reply
                seen.append(self)
                self.send_response(status)
                for header in headers:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body.encode() if isinstance(body, str) else body)

            def log_message(self, *_):
                pass

        servers.append(server := HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}", seen

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()
