"""Serves /metrics, /healthz and /readyz."""

import logging
import socket
import threading
from http import HTTPStatus
from http.server import ThreadingHTTPServer
from socketserver import TCPServer

from prometheus_client import MetricsHandler

from sms_agent.bus.port import Closing
from sms_agent.metrics import Metrics
from sms_agent.options import SettingsError
from sms_agent.settings import DEFAULT_METRICS_PORT
from sms_agent.stream.health import Health

log = logging.getLogger(__name__)


class Endpoints(Closing):
    def __init__(self, host: str, port: int | None, metrics: Metrics, health: Health) -> None:
        checks = {"/healthz": health.ailment, "/readyz": health.unreadiness}
        metrics.ready.set_function(lambda: health.unreadiness() is None)

        class Handler(MetricsHandler):
            registry = metrics.registry
            timeout = 10

            def do_GET(self) -> None:
                path = self.path.partition("?")[0]
                if path == "/metrics":
                    super().do_GET()
                elif path in checks:
                    problem = checks[path]()
                    self._answer(
                        HTTPStatus.SERVICE_UNAVAILABLE if problem else HTTPStatus.OK, problem or "ok"
                    )
                else:
                    self._answer(HTTPStatus.NOT_FOUND, "try /metrics, /healthz or /readyz")

            def _answer(self, status: HTTPStatus, text: str) -> None:
                self.send_response(status)
                self.send_header("Content-Type", "text/plain; charset=utf-8")
                self.end_headers()
                self.wfile.write(f"{text}\n".encode())

        class Server(ThreadingHTTPServer):
            address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

            def server_bind(self) -> None:
                TCPServer.server_bind(self)  # without the look-up of its own name, which can be slow

            def handle_error(self, *_: object) -> None:
                log.debug("A request for metrics or health failed", exc_info=True)

        # Agents that were not given a port can share a machine.
        for candidate in (DEFAULT_METRICS_PORT, 0) if port is None else (port,):
            try:
                self._server = Server((host, candidate), Handler)
                break
            except OSError as error:
                refusal = f"cannot serve metrics on {host} port {candidate}: {error.strerror}"
        else:
            raise SettingsError(f"{refusal}; check --metrics-host and --metrics-port")
        threading.Thread(target=self._server.serve_forever, args=(0.25,), name="http", daemon=True).start()
        log.info("Metrics are at http://%s:%d/metrics", host, self._server.server_address[1])

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
