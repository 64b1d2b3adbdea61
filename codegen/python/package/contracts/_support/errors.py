"""The one error that decoding raises. It names a place and a reason, and never quotes a value."""

from __future__ import annotations

import json
from typing import Literal, NamedTuple, NoReturn
from uuid import UUID

Kind = Literal["malformed", "unknown-schema", "missing-body", "unavailable"]
TOO_DEEP = "the event nests too deeply"
TRUNCATED = "the bytes end inside this value"
_SHOWN_OF_A_KEY = 100


class SchemaId(NamedTuple):
    """How a message names the schema that wrote it. Only a GUID's value is a `UUID`."""

    kind: Literal["id", "guid", "fingerprint"]
    value: int | UUID

    def __str__(self) -> str:
        if self.kind == "fingerprint":
            return f"fingerprint {self.value:016x}"
        return f"{'registry id' if self.kind == 'id' else 'schema GUID'} {self.value}"


class DecodeError(Exception):
    """A message that was not decoded. Only after the kind `unavailable` can the same call succeed as it is."""

    def __init__(self, kind: Kind, reason: str, path: str = "", missing_schema: SchemaId | None = None) -> None:
        super().__init__(kind, reason, path, missing_schema)
        self.kind: Kind = kind
        self.reason = reason
        self.path = path
        """In the contract's names, such as `lines[2].quantity`. Empty if no field is at fault."""
        self.missing_schema = missing_schema
        """The writer's schema, if that is all that the decoder lacks. Give it to `Decoder.learn`."""

    def __str__(self) -> str:
        return f"`{self.path}`: {self.reason}" if self.path else self.reason


class Fault(Exception):
    """A failure on its way out of a value. Its chain of causes may quote the value, so it never reaches a caller."""

    def __init__(self, reason: str) -> None:
        self.reason = reason
        self.steps: list[str] = []

    def in_field(self, name: str, pii: bool = False) -> Fault:
        if pii:
            self.steps = ["[..]" if step.startswith('["') else step for step in self.steps]
        if name:
            self.steps.append(f".{name}")
        return self

    def in_item(self, index: int) -> Fault:
        self.steps.append(f"[{index}]")
        return self

    def in_entry(self, key: str) -> Fault:
        self.steps.append(f"[{json.dumps(key[:_SHOWN_OF_A_KEY])}]")
        return self

    def public(self) -> DecodeError:
        """Raise it outside any `except`, so that it gets no context."""
        return DecodeError("malformed", self.reason, "".join(reversed(self.steps)).removeprefix("."))


def fail(reason: str) -> NoReturn:
    raise Fault(reason)


def fault(cause: Exception, expected: str) -> Fault:
    """A library's message may quote the value, so only the exception's class is used."""
    match cause:
        case Fault():
            return cause
        case RecursionError():
            return Fault(TOO_DEEP)
        # Reading past the end of a number is an IndexError in fastavro.
        case EOFError() | IndexError():
            return Fault(TRUNCATED)
        case UnicodeError():
            return Fault("a string is not UTF-8")
    return Fault(f"not a valid {expected}")
