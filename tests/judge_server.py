"""A chat server on loopback, which answers as a test tells it to."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fluinad_monitor as fluinad


def reply(content, finish_reason="stop"):
    choice = {"message": {"content": content}, "finish_reason": finish_reason}
    return 200, {}, json.dumps({"choices": [choice]})


def verdict_on(segment):
    return json.dumps({"errors": [{"words": "goat"}] if "goat" in segment["translation"] else []})


def against_goats(segment):
    return reply(verdict_on(segment))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        segment = json.loads(body["messages"][-1]["content"].split("\n")[-1])
        status, headers, content = self.server.intercept(body) or self.server.answer(segment)
        with suppress(OSError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content.encode())

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def serving():
    """It replies with `intercept(body)`, or else with `answer(segment)`, and keeps the requests."""
    server = _Server(("127.0.0.1", 0), _Handler)
    server.answer, server.intercept = against_goats, lambda body: None
    server.requests, server.released = [], threading.Event()
    server.url = f"http://127.0.0.1:{server.server_port}/v1"
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield server
    finally:
        server.released.set()
        server.shutdown()
        server.server_close()


def judged(judge, outputs=("a goat sleeps .", "a calf sleeps .")):
    return fluinad.Scorer(None, list(outputs), language="en", judge=judge).score(outputs)
