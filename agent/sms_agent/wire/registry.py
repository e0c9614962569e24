"""Fetches Avro schemas from a Schema Registry."""

import base64
import json
import ssl
import time
import urllib.request
import uuid
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote

from fastavro import parse_schema
from fastavro.schema import SchemaParseException, UnknownType
from fastavro.types import Schema

from sms_agent.options import SettingsError, secret
from sms_agent.settings import SchemaRegistry
from sms_agent.wire.parsing import Stalled, Unreadable

_TIMEOUT = 2.0
_ASK_AGAIN_AFTER = 10.0  # about an id that it did not know
_MOST_REFUSALS = 10_000
_NO_SUCH_SCHEMA = 40403


class Registry:
    def __init__(self, settings: SchemaRegistry) -> None:
        if not settings.schema_registry_url:
            raise SettingsError("--format avro needs --schema-registry-url")
        self._url, self._authorization = settings.schema_registry_url.rstrip("/"), _authorization(settings)
        try:
            self._tls = ssl.create_default_context(cafile=settings.schema_registry_ca_file)
        except OSError as error:
            raise SettingsError(f"cannot use --schema-registry-ca-file: {error}") from None
        self._refusals: dict[object, tuple[float, str]] = {}

    def schema(self, identity: int | uuid.UUID) -> Schema:
        """`Unreadable` only if the registry says that there is no such Avro schema; else `Stalled`."""
        until, why = self._refusals.get(identity, (0, ""))
        if time.monotonic() >= until:
            try:
                found = self._get(f"schemas/{'ids' if isinstance(identity, int) else 'guids'}/{identity}")
                return self._parsed(found, {}, set())
            except (Unreadable, SchemaParseException, UnknownType, ValueError) as error:
                why = f"schema {identity}: {error}"
            if len(self._refusals) >= _MOST_REFUSALS:
                self._refusals.clear()
            self._refusals[identity] = time.monotonic() + _ASK_AGAIN_AFTER, why
        raise Unreadable("no_schema", why)

    def _parsed(self, found: dict[str, Any], named: dict[str, Any], fetched: set[str]) -> Schema:
        if (kind := found.get("schemaType", "AVRO")) != "AVRO":
            raise Unreadable("no_schema", f"it is {kind}, not Avro")
        for reference in found.get("references") or ():
            path = f"subjects/{quote(reference['subject'], safe='')}/versions/{reference['version']}"
            if path not in fetched:
                fetched.add(path)
                self._parsed(self._get(path + "?deleted=true"), named, fetched)
        return parse_schema(json.loads(found["schema"]), named)

    def _get(self, path: str) -> dict[str, Any]:
        request = urllib.request.Request(f"{self._url}/{path}")
        if self._authorization:
            request.add_unredirected_header("Authorization", self._authorization)
        try:
            with urllib.request.urlopen(request, timeout=_TIMEOUT, context=self._tls) as response:
                found = json.load(response)
            if isinstance(found, dict) and "schema" in found:
                return found
            why = "its answer holds no schema"
        except HTTPError as error:
            if _error_code(error) == _NO_SUCH_SCHEMA:
                raise Unreadable("no_schema", "the registry does not have it") from None
            why = f"HTTP {error.code}" + "; check its user and password" * (error.code in (401, 403))
        except (OSError, HTTPException, ValueError) as error:
            why = str(error)
        raise Stalled(f"waiting for the schema registry at {self._url} ({why})")


def _error_code(error: HTTPError) -> object:
    try:
        with error:
            return json.load(error)["error_code"]
    except OSError, HTTPException, ValueError, LookupError, TypeError:
        return None


def _authorization(settings: SchemaRegistry) -> str | None:
    if token := secret(settings.schema_registry_token, settings.schema_registry_token_file):
        if not (token.isascii() and token.isprintable()):
            raise SettingsError("the schema registry's token must be one line of ASCII")
        return f"Bearer {token}"
    if user := settings.schema_registry_username:
        password = secret(settings.schema_registry_password, settings.schema_registry_password_file) or ""
        return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()
    return None
