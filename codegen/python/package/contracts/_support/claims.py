"""A value that travels outside its event. The event carries its hash and size, and no other bytes are decoded for it."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from .errors import DecodeError
from .registry import Lookup
from .roots import ROOTS, run

B = TypeVar("B")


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

    def decode(self, stored: bytes, lookup: Lookup | None = None) -> B:
        """Decodes the stored bytes, of any revision, if their size and hash are this check's."""
        if len(stored) != self.size or hashlib.sha256(stored).hexdigest() != self.sha256:
            raise DecodeError("malformed", "the body's size or hash is not the claim check's")
        root = ROOTS[self.body]
        writer, data = root.unframe(bytes(stored))
        body: B = run(root.resolve(writer, lookup), data)
        return body
