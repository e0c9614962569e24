"""Decides who is answered."""

import hmac
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlsplit

LOOPBACK_NAMES = frozenset({"localhost", "127.0.0.1", "::1"})


class Refusal(NamedTuple):
    status: int
    error: str

    @property
    def headers(self) -> dict[str, str]:
        return {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}.get(self.status, {})


class Access:
    """Refuses foreign hosts and origins, and where it is needed a request without the token, if there is one."""

    def __init__(self, token: str | None, hosts: Collection[str]) -> None:
        self._authorization = token and f"Bearer {token}".encode()
        self._hosts = LOOPBACK_NAMES | {host_name(host) for host in hosts} - {""}

    def refusal(self, headers: Mapping[bytes, bytes], needs_token: bool) -> Refusal | None:
        host, origin = headers.get(b"host", b"").lower(), headers.get(b"origin")
        if host_name(host.decode("latin-1")) not in self._hosts:
            return Refusal(403, "This host name is not allowed. Add it with --allowed-host.")
        if origin is not None and origin.lower() not in (b"http://" + host, b"https://" + host):
            return Refusal(403, "Requests from other sites are refused.")
        given = headers.get(b"authorization", b"")
        if needs_token and self._authorization and not hmac.compare_digest(given, self._authorization):
            return Refusal(401, "The token is needed.")
        return None


@lru_cache(16)
def host_name(host: str) -> str:
    """The name in `name`, `name:port`, `[address]:port` or a URL; empty if there is none."""
    try:
        return urlsplit(host if "://" in host else f"//{host}").hostname or ""
    except ValueError:
        return ""
