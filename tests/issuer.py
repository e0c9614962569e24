"""A token server on loopback. It gives one client unsigned tokens, which a test broker accepts."""

import base64
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

SECRET = "correct-horse"


class Issuer(ThreadingHTTPServer):
    def __init__(self, lifetime):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.lifetime = f"http://127.0.0.1:{self.server_port}/token", lifetime
        self.expiry = {}  # by token
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def issue(self):
        claims = {"sub": "agent", "iat": time.time() - 1, "exp": time.time() + self.lifetime}
        parts = (
            base64.urlsafe_b64encode(json.dumps(part).encode()).decode() for part in ({"alg": "none"}, claims)
        )
        token = "{}.{}.".format(*parts).replace("=", "")
        self.expiry[token] = claims["exp"]
        return {"access_token": token, "token_type": "Bearer", "expires_in": self.lifetime}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        login = "Basic " + base64.b64encode(f"agent:{SECRET}".encode()).decode()
        known = (self.headers["Authorization"], form) == (
            login,
            {"grant_type": ["client_credentials"], "scope": ["kafka"]},
        )
        self.send_response(200 if known else 401)
        self.end_headers()
        self.wfile.write(json.dumps(self.server.issue() if known else {"error": "invalid_client"}).encode())

    def log_message(self, *_):
        pass
