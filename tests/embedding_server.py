"""A loopback server that speaks the embeddings protocol. Its vectors are bags of words in which synonyms are one."""

import json
import random
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SYNONYMS = {"automobile": "car", "vehicle": "car", "physician": "doctor", "datastore": "database", "hound": "dog"}


class EmbeddingServer:
    """`script` overrides the next replies. Another `seed` makes it another model."""

    def __init__(self):
        self.requests, self.script, self.seed, self.size, self.longest = [], [], 0, 96, 10_000
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                outer.requests.append(body | {"key": self.headers["Authorization"]})
                step = (outer.script.pop(0) if outer.script else None) or outer.answer
                status, reply = step(body["input"]) if callable(step) else step
                data = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
                with suppress(OSError):
                    self.send_response(status)
                    self.send_header("Content-Type", "application/json")
                    self.send_header("Content-Length", str(len(data)))
                    self.send_header("Retry-After-Ms", "1")
                    self.end_headers()
                    self.wfile.write(data)

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}/v1"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def vector(self, text):
        words = [SYNONYMS.get(word, word) for word in re.findall(r"\w{3,}", text.lower()) if word != "the"] or ["-"]
        drawn = [random.Random(f"{self.seed} {word}") for word in words]
        return [sum(word.gauss() for word in drawn) for _ in range(self.size)]

    def answer(self, texts):
        """Like Gemini, it takes 100 texts at most and leaves out an index of 0. They come in reverse."""
        if len(texts) > 100 or not all(texts):
            return 400, {"error": {"message": "bad input"}}
        if max(map(len, texts)) > self.longest:
            return 400, {"error": {"message": "This model's maximum context length is 8192 tokens"}}
        items = [{"embedding": self.vector(text)} | ({"index": n} if n else {}) for n, text in enumerate(texts)]
        return 200, {"data": items[::-1]}

    def sent(self):
        return [text for request in self.requests for text in request["input"]]

    def close(self):
        self.server.shutdown()
        self.server.server_close()
