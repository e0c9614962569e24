"""As much of Schema Registry's REST interface as Confluent's serializer and the agent use, on loopback."""

import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from confluent_kafka.schema_registry import SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

USER, PASSWORD, AUTHORIZATION = "agent", "s3cret", "Basic YWdlbnQ6czNjcmV0"


def schema(*fields, name="Sms"):
    return json.dumps({"type": "record", "name": name, "fields": [{"name": n, "type": t} for n, t in fields]})


@contextmanager
def registry():
    """Set `failure` to a status to have every request fail with it."""
    state = SimpleNamespace(failure=None, requests=0, paths={})

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            found = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            subject = self.path.split("/")[2]
            found |= {"id": len(state.paths) + 1, "guid": str(uuid.uuid4()), "subject": subject, "version": 1}
            for path in "schemas/ids/{id}", "schemas/guids/{guid}", "subjects/{subject}/versions/1":
                state.paths["/" + path.format(**found)] = found
            self.answer(200, found)

        def do_GET(self):
            state.requests += 1
            path = self.path.partition("?")[0]
            if state.failure or self.headers["Authorization"] not in (AUTHORIZATION, "Bearer token"):
                self.answer(state.failure or 401, {"error_code": state.failure or 401})
            elif path in state.paths:
                self.answer(200, state.paths[path])
            else:
                self.answer(404, {"error_code": 40403 if path.startswith("/schemas") else 404, "message": ""})

        def answer(self, status, body):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    def serialised(writer_schema, message, in_header=False):
        """The value and the headers, as Confluent's serializer makes them."""
        config = {"schema.id.serializer": header_schema_id_serializer} if in_header else {}
        context = SerializationContext("inbound", MessageField.VALUE, [])
        return AvroSerializer(state.client, writer_schema, conf=config)(message, context), context.headers

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.url, state.serialised = f"http://127.0.0.1:{server.server_port}", serialised
        state.client = SchemaRegistryClient({"url": state.url, "basic.auth.user.info": f"{USER}:{PASSWORD}"})
        try:
            yield state
        finally:
            server.shutdown()
