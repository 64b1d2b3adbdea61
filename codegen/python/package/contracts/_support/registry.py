"""Looks up writers' schemas through Confluent's registry API. No error quotes a secret, or what the server says."""

from __future__ import annotations

import json
import os
import random
import ssl
import threading
import time
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from http.client import HTTPException
from importlib import import_module
from typing import Any
from urllib import request
from urllib.parse import quote, unquote, urlsplit

from .errors import DecodeError, SchemaId

Lookup = Callable[[SchemaId, str | None], str | None]
"""Gives the text of an Avro schema, or None if there is none. It also gets the contract's subject, if there is one."""

_MAX_REPLY_MB = 16
_UNKNOWN_SECONDS, _MAX_UNKNOWN = 5, 1024
_PASSING = (408, 429, 500, 502, 503, 504)
_VARIABLES = ("URL", "USER", "PASSWORD", "TOKEN", "CONTEXT", "CA", "CERT", "KEY")


class Registry:
    """A look-up that fetches each schema once. Threads may share it."""

    def __init__(
        self,
        url: str,
        *,
        user: str = "",
        password: str = "",
        token: str = "",
        context: str = "",
        tls: ssl.SSLContext | None = None,
        timeout: float = 15,
        retries: int = 3,
    ) -> None:
        """`url` may have a path, and a user and password. `timeout` is in seconds, for each attempt."""
        self._url, login = _address(url)
        login = f"{user}:{password}" if user or password else login
        if login and token:
            raise ValueError("the registry has both a password and a token; give one")
        if not (token.isascii() and token.isprintable()):
            raise ValueError("the registry's token holds a character that HTTP forbids")
        self._headers = {"Accept": "application/vnd.schemaregistry.v1+json"}
        if login or token:
            basic = b64encode(login.encode()).decode()
            self._headers["Authorization"] = f"Bearer {token}" if token else f"Basic {basic}"
        self._context = f":.{name}:" if (name := context.strip(".:")) else ""
        self._timeout, self._retries = timeout, retries
        # The usual opener would follow a redirect, and take the credentials to another host.
        self._opener = request.OpenerDirector()
        for handler in (request.ProxyHandler(), request.HTTPHandler(), request.HTTPSHandler(context=tls)):
            self._opener.add_handler(handler)
        self._lock = threading.Lock()
        self._schemas: dict[SchemaId, str] = {}
        self._unknown_until: dict[tuple[SchemaId, str | None], float] = {}

    @staticmethod
    def from_environment() -> Registry | None:
        """The registry of `EVENTPACT_REGISTRY_URL` and the variables beside it, if that is set."""
        # A secret that was read from a file often ends with its line.
        settings = [os.environ.get(f"EVENTPACT_REGISTRY_{name}", "").rstrip("\r\n") for name in _VARIABLES]
        return _shared(*settings) if settings[0] else None

    def __call__(self, writer: SchemaId, subject: str | None) -> str | None:
        if schema := self._schemas.get(writer):
            return schema
        with self._lock:
            if writer not in self._schemas and self._unknown_until.get((writer, subject), 0) <= time.monotonic():
                if (schema := self._fetch(writer, subject)) is not None:
                    self._schemas[writer] = schema
                else:
                    if len(self._unknown_until) == _MAX_UNKNOWN:
                        self._unknown_until.clear()
                    self._unknown_until[writer, subject] = time.monotonic() + _UNKNOWN_SECONDS
            return self._schemas.get(writer)

    def _fetch(self, writer: SchemaId, subject: str | None) -> str | None:
        if writer.kind != "fingerprint":
            query = f"?subject={quote(self._context, safe=':')}" if self._context else ""
            return self._schema(f"schemas/{writer.kind}s/{writer.value}{query}")
        if subject is None:
            return None
        # A subject that names its context keeps it.
        subject = subject if subject.startswith(":.") else self._context + subject
        path = f"subjects/{quote(subject, safe=':')}/versions"
        numbers = self._get(path, lambda reply: type(reply) is list and all(type(it) is int for it in reply))
        schemas = (self._schema(f"{path}/{number}") for number in sorted(numbers or [], reverse=True))
        return next((schema for schema in schemas if schema and _fingerprint(schema) == writer.value), None)

    def _schema(self, path: str) -> str | None:
        reply = self._get(path, lambda reply: type(reply) is dict and type(reply.get("schema")) is str)
        return None if reply is None else str(reply["schema"])

    def _get(self, path: str, is_valid: Callable[[Any], bool]) -> Any:
        """None if the registry says that there is no such thing."""
        url = f"{self._url}/{path}"
        for attempt in range(max(self._retries, 0) + 1):
            if attempt:
                time.sleep(min(0.125 * 2**attempt * (1 + random.random()), 20))
            try:
                status, reply = self._exchange(url)
            except HTTPException as error:
                problem = f"the reply is not valid HTTP ({type(error).__name__})"
                continue
            except OSError as error:
                cause = getattr(error, "reason", error)
                problem = str(cause)
                if isinstance(cause, ssl.SSLCertVerificationError):
                    break
                continue
            if status // 100 == 2 and is_valid(reply):
                return reply
            # The 404 of a wrong URL has no such code.
            if status == 404 and type(reply) is dict and reply.get("error_code") in range(40401, 40410):
                return None
            problem = f"the registry answered {status}{_hint(status)}"
            if status not in _PASSING:
                break
        raise DecodeError("unavailable", f"GET {url}: {problem}")

    def _exchange(self, url: str) -> tuple[int, Any]:
        body, deadline = bytearray(), time.monotonic() + self._timeout
        with self._opener.open(request.Request(url, headers=self._headers), timeout=self._timeout) as response:
            while chunk := response.read1(1 << 16):
                body += chunk
                if len(body) > _MAX_REPLY_MB << 20:
                    raise DecodeError("unavailable", f"GET {url}: the reply is longer than {_MAX_REPLY_MB} MB")
                if time.monotonic() > deadline:
                    raise TimeoutError("timed out")
            if response.length:
                raise ConnectionError("the connection closed before the whole reply")
        with suppress(ValueError, RecursionError):
            return response.status, json.loads(body)
        return response.status, None


def _hint(status: int) -> str:
    if status in (401, 403):
        return "; check the credentials"
    if status // 100 == 3:
        return "; give the URL that it redirects to"
    return ", which is not a schema registry's reply; check the URL" if status in (200, 404) else ""


def _address(url: str) -> tuple[str, str]:
    """The URL without its user and password, and those."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        # An `@` further on, or a query, is a password that was not encoded.
        is_plain = not (parts.query or parts.fragment or "@" in parts.path)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and is_plain:
            login, _, host = parts.netloc.rpartition("@")
            login = login and f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
            return f"{parts.scheme}://{host}{quote(parts.path.rstrip('/'), safe='/%:')}", login
    raise ValueError(
        "the registry's URL must be http:// or https://, a host and at most a path; "
        "percent-encode a password in it, or set EVENTPACT_REGISTRY_PASSWORD"
    )


@lru_cache(1)
def _shared(url: str, user: str, password: str, token: str, context: str, ca: str, cert: str, key: str) -> Registry:
    try:
        tls = ssl.create_default_context(cafile=ca or None) if ca or cert or key else None
        if tls and (cert or key):
            # One file may hold both. With no password given, OpenSSL would ask for one on the terminal.
            tls.load_cert_chain(cert or key, key or cert, password="")
        return Registry(url, user=user, password=password, token=token, context=context, tls=tls)
    except OSError as error:
        reason = f"cannot read the PEM file of EVENTPACT_REGISTRY_CA, _CERT or _KEY: {error.strerror}"
    except ValueError as error:
        reason = str(error)
    raise DecodeError("unavailable", reason)


def _fingerprint(schema: str) -> int | None:
    # Only a project with Avro contracts has fingerprints, or depends on fastavro.
    fastavro = import_module("fastavro.schema")
    with suppress(Exception):
        canonical = fastavro.to_parsing_canonical_form(json.loads(schema))
        return int.from_bytes(bytes.fromhex(fastavro.fingerprint(canonical, "CRC-64-AVRO")), "little")
    return None
