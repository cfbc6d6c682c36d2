import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


@pytest.fixture
def server(monkeypatch):
    """A loopback web server. `pages` maps a path to (body, announced length)."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            web.requests.append(self.path)
            body, length = web.pages.get(self.path, (b"", 0))
            self.send_response(200 if self.path in web.pages else 404)
            if length is not None:
                self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as web:
        web.pages, web.requests, web.url = {}, [], f"http://127.0.0.1:{web.server_port}"
        # So that no test that lifts the ban on downloads can reach the real address.
        for name in ("omniglot", "clinc", "awa"):
            monkeypatch.setattr(f"metacourse.datasets.{name}.URL", web.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("METACOURSE_OFFLINE")
        threading.Thread(target=web.serve_forever, args=(0.01,), daemon=True).start()
        yield web
        web.shutdown()
