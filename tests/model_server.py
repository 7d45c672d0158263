"""A loopback server that speaks the chat-completions protocol, and answers as a test tells it to."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def entry(n, text, subject="db:port", **fields):
    defaults = {"kind": "fact", "replaces": None, "importance": 0.8, "project": None, "tags": [], "expires": None}
    return {"n": n, "text": text, "subject": subject} | defaults | fields


def completion(content, finish="stop", refusal=None):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish}], "usage": usage}


class Request:
    def __init__(self, body, headers):
        self.body, self.headers = body, headers
        data = json.loads(body["messages"][-1]["content"])
        self.known = {known["text"]: known for known in data.get("known", [])}
        self.statements = {s["text"]: s["n"] for section in data.get("sections", []) for s in section["statements"]}


class ModelServer:
    """By default it keeps the statements named in `keeps`, and skips the rest. `script` overrides the next replies."""

    def __init__(self):
        self.requests, self.script, self.keeps = [], [], {}
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = Request(json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.headers)
                outer.requests.append(request)
                step = (outer.script.pop(0) if outer.script else None) or outer.answer
                status, body = step(request) if callable(step) else step
                data = (body if isinstance(body, str) else json.dumps(body)).encode()
                with suppress(OSError):
                    self.send_response(status or 200)
                    self.send_header("Content-Type", "application/json")
                    self.send_header("Content-Length", str(len(data)))
                    self.end_headers()
                    for piece in [data] if status else [bytes([byte]) for byte in data]:  # no status: a trickle
                        self.wfile.write(piece)
                        time.sleep(0 if status else 0.2)

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}/v1"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def reply(self, request):
        entries = []
        for text, n in request.statements.items():
            if fields := self.keeps.get(text):
                replaced = fields.get("replaces")
                named = request.known[replaced]["id"] if replaced in request.known else request.statements.get(replaced)
                entries.append(entry(n, **{"text": text} | fields | {"replaces": (named and str(named)) or replaced}))
        return {
            "entries": entries,
            "same": [],
            "skip": [n for t, n in request.statements.items() if t not in self.keeps],
        }

    def answer(self, request):
        return completion(json.dumps(self.reply(request)))

    def asked(self):
        return [text for request in self.requests for text in request.statements]

    def close(self):
        self.server.shutdown()
        self.server.server_close()
