"""A proxy in front of every broker. It can cut or freeze connections, and add TLS and a SASL login."""

import contextlib
import socket
import struct
import threading

LIST_OFFSETS = 2
PRODUCE, OFFSET_COMMIT, ADD_PARTITIONS, ADD_OFFSETS, END_TRANSACTION, TRANSACTION_OFFSETS = (
    0,
    8,
    24,
    25,
    26,
    28,
)
_HANDSHAKE, _API_VERSIONS, _AUTHENTICATE = 17, 18, 36
_SASL_AUTHENTICATION_FAILED = 58


class Proxy:
    def __init__(self, upstream, tls=None, login=None):
        """`tls` is a server's SSLContext. `login` is the one user name and password that it accepts, or a
        function that judges a client's SASL message."""
        self._tls, self._login = tls, login
        self._listeners, self._rewrites = {}, []
        for address in upstream.split(","):
            host, port = address.rpartition("/")[2].split(":")
            listener = self._listeners[host, int(port)] = socket.create_server(("127.0.0.1", 0))
            # A broker gives out addresses, as a host's name and then a port. Clients must come back here.
            ports = int(port), listener.getsockname()[1]
            self._rewrites.append([host.encode() + struct.pack(">i", number) for number in ports])
        self.address = ",".join(f"127.0.0.1:{s.getsockname()[1]}" for s in self._listeners.values())
        self._sockets = set()
        self._flowing = threading.Event()
        self._flowing.set()
        self._trap = None
        self.trapped = threading.Event()
        self.swallowed = None  # a type of request that hangs its connection up instead of arriving
        for broker, listener in self._listeners.items():
            _in_background(self._accept, listener, broker)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for listener in self._listeners.values():
            _hang_up(listener)
        self.cut()
        self.thaw()

    def cut(self):
        for connection in list(self._sockets):
            _hang_up(connection)

    def freeze(self):
        self._flowing.clear()

    def freeze_at(self, request_type, delivered=True):
        """Freeze at the next such request, just after the broker gets it or just before."""
        self.trapped.clear()
        self._trap = request_type, delivered

    def thaw(self):
        self._trap = None
        self._flowing.set()

    def _accept(self, listener, upstream):
        while True:
            _in_background(self._serve, listener.accept()[0], upstream)

    def _serve(self, client, upstream):
        with contextlib.ExitStack() as ends:
            self._track(client, ends)
            if self._tls:
                client = self._tls.wrap_socket(client, server_side=True, do_handshake_on_connect=False)
                self._track(client, ends)
                client.do_handshake()
            broker = self._track(socket.create_connection(upstream), ends)
            if self._login:
                self._authenticate(client, broker)
            _in_background(self._relay_responses, broker, client)
            while True:
                self._relay_request(_receive(client), broker)

    def _track(self, connection, ends):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._sockets.add(connection)
        ends.callback(self._sockets.discard, connection)
        ends.callback(_hang_up, connection)
        return connection

    def _relay_request(self, request, broker):
        self._flowing.wait()
        if _type(request) == self.swallowed:
            raise ConnectionError
        trap = self._trap
        if trap and trap[0] == _type(request):
            self._trap = None
            self.freeze()
            if trap[1]:
                _send(broker, request)
            self.trapped.set()
            if trap[1]:
                return
            self._flowing.wait()
        _send(broker, request)

    def _relay_responses(self, broker, client):
        try:
            while True:
                response = _receive(broker)
                self._flowing.wait()
                for rewrite in self._rewrites:
                    response = response.replace(*rewrite)
                _send(client, response)
        finally:
            _hang_up(client)

    def _authenticate(self, client, broker):
        while True:
            request = _receive(client)
            correlation, version = request[4:8], int.from_bytes(request[2:4])
            if _type(request) == _API_VERSIONS:
                _send(broker, request)
                _send(client, _offering_sasl(_receive(broker), version))
            elif _type(request) == _HANDSHAKE:
                _send(client, correlation + struct.pack(">hi", 0, 1) + _body(request))
            elif _type(request) == _AUTHENTICATE and self._admits(_body(request)[4:].decode()):
                return _send(client, correlation + struct.pack(">hhi", 0, -1, 0))
            else:
                said = b"Authentication failed: Invalid username or password"
                refusal = struct.pack(">hh", _SASL_AUTHENTICATION_FAILED, len(said)) + said + bytes(4)
                _send(client, correlation + refusal)
                raise ConnectionError

    def _admits(self, message):
        return self._login(message) if callable(self._login) else message.split("\0")[1:] == [*self._login]


def _offering_sasl(response, version):
    """An ApiVersions response that offers just the two SASL requests, in the versions that are spoken here."""
    if response[4:6] != bytes(2):
        return response
    compact = version >= 3
    start, size = (7, 7) if compact else (10, 6)
    count = response[6] - 1 if compact else int.from_bytes(response[6:10])
    entries = [response[start + size * n :][:size] for n in range(count)]
    entries = [entry for entry in entries if _type(entry) not in (_HANDSHAKE, _AUTHENTICATE)]
    entries += [
        struct.pack(">hhh", *offer).ljust(size, b"\0")
        for offer in ((_HANDSHAKE, 0, 1), (_AUTHENTICATE, 0, 0))
    ]
    length = bytes([len(entries) + 1]) if compact else struct.pack(">i", len(entries))
    return response[:6] + length + b"".join(entries) + response[start + size * count :]


def _type(request):
    return int.from_bytes(request[:2])


def _body(request):
    return request[10 + int.from_bytes(request[8:10]) :]


def _receive(connection):
    def exactly(size):
        data = bytearray()
        while len(data) < size:
            if not (more := connection.recv(min(size - len(data), 1 << 20))):
                raise ConnectionError
            data += more
        return bytes(data)

    return exactly(int.from_bytes(exactly(4)))


def _send(connection, frame):
    connection.sendall(struct.pack(">i", len(frame)) + frame)


def _hang_up(connection):
    with contextlib.suppress(OSError):
        socket.socket.shutdown(connection, socket.SHUT_RDWR)


def _in_background(task, *arguments):
    def until_disconnected():
        with contextlib.suppress(OSError):
            task(*arguments)

    threading.Thread(target=until_disconnected, daemon=True).start()
