"""An OpenAI-compatible endpoint on loopback, which knows a few names."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

KNOWN = {"Bank of Velmora": "ORG", "Velmora": "GPE", "Ostravia": "GPE"}


def completion(content, finish_reason="stop", **message):
    """A status and a body."""
    return 200, {"choices": [{"finish_reason": finish_reason, "message": {"content": content, **message}}]}


def listing(types):
    return completion(json.dumps({"entities": [{"text": text, "type": type_} for text, type_ in types.items()]}))


def known_names(text):
    return listing({name: type_ for name, type_ in KNOWN.items() if name in text})


class MockLlm(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer = known_names
        self.requests = []
        self.headers = []
        self.redirect = ""

    @property
    def texts(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    def file(self, *lines):
        top = "\n".join([f'url = "{self.url}"', 'model = "mock"', *lines])
        Path("llm.toml").write_text(f'{top}\n[types]\nORG = "a company"\nGPE = "a country"\n')
        return "llm.toml"

    def handle_error(self, request, address):
        """A client that is killed breaks its connections."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        status, value = self.server.answer(request["messages"][-1]["content"])
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Retry-After-Ms", "1")
        if self.server.redirect:
            self.send_header("Location", self.server.redirect)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
