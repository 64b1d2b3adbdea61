"""A value that travels outside its event. The event carries its hash and size, and no other bytes are decoded for it."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from .errors import DecodeError, SchemaId
from .roots import ROOTS, run

B = TypeVar("B")
Store = Callable[[str], bytes | bytearray | memoryview | None]
"""Gives the bytes that the producer stored under a URI, or None if there are none."""
# It admits only what a store can safely make a path of, since the URI comes from the event.
_BODY_URI = re.compile(r"(eventpact://\w[\w.]*/)[0-9a-f]{64}", re.ASCII)


@dataclass(frozen=True, slots=True)
class ClaimCheck(Generic[B]):
    """Stands in an event for a body that is stored elsewhere."""

    uri: str
    """Names the contract and the body, not a location."""
    sha256: str
    """The hash of the body, in lower-case hexadecimal."""
    size: int
    """The length of the body in bytes."""
    body: type[B] = field(repr=False)
    """The body's class, whose one field `value` has the declared type."""

    def fetch(self, store: Store) -> B:
        """Reads the body from `store`, verifies its size and hash, and decodes it, whichever revision wrote it.

        If a newer one wrote it in Avro, `store` is also asked for the schema that is stored beside it.
        """
        if (parts := _BODY_URI.fullmatch(self.uri)) is None:
            raise DecodeError("malformed", "the claim check's URI is not that of a body")
        if (stored := _get(store, self.uri)) is None:
            raise DecodeError("missing-body", f"the store has no {self.uri}")
        if len(stored) != self.size or hashlib.sha256(stored).hexdigest() != self.sha256:
            raise DecodeError("malformed", "the body's size or hash is not the claim check's")

        def lookup(writer: SchemaId, _: str | None) -> str:
            uri = f"{parts[1]}{writer.value:016x}.avsc"
            if (schema := _get(store, uri)) is None:
                reason = f"the store has no {uri}, which is the body's schema; the producer must store it"
                raise DecodeError("unknown-schema", reason)
            return schema.decode(errors="replace")

        root = ROOTS[self.body]
        writer, data = root.unframe(stored)
        body: B = run(root.resolve(writer, lookup), data)
        return body


def _get(store: Store, uri: str) -> bytes | None:
    try:
        stored = store(uri)
    except Exception as cause:
        raise DecodeError("unavailable", f"the store raised {type(cause).__name__} for {uri}") from cause
    return None if stored is None else bytes(stored)
