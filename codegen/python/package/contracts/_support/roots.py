"""The records that are decoded by themselves (values, keys and bodies): their framing, and a reader for each writer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import Any, Literal
from uuid import UUID

from .errors import DecodeError, SchemaId, fault
from .registry import Lookup, Registry

Reader = Callable[[bytes], Any]
Framing = Literal["confluent", "single_object", "none"]


class Format(ABC):
    has_message_indexes = False
    writers: Mapping[int, str] = MappingProxyType({})
    """The schemas that need no look-up, by fingerprint. A format that names its fields has none, and needs none."""
    current = 0
    """The fingerprint of today's writer."""

    @abstractmethod
    def compile(self, cls: type, writer: str | None) -> Reader:
        """Reads what this schema wrote, or today's. A ValueError says why the schema cannot be used."""


class Root:
    def __init__(self, cls: type, framing: Framing, format: Format, subject: str | None = None) -> None:
        self.format, self._framing, self._subject = format, framing, subject
        self.usual_frame = {"confluent": 5 + format.has_message_indexes, "single_object": 10, "none": 0}[framing]
        """Its length, unless it has a GUID or the long form of message indexes."""
        self.reader = lru_cache(256)(lambda writer: format.compile(cls, writer))

    def unframe(self, message: bytes, header: bytes | None = None) -> tuple[SchemaId | None, bytes]:
        """The writer and the body. `header` is where Confluent's newer serializers put the framing."""
        if self._framing == "none":
            return None, message
        if self._framing == "single_object":
            if len(message) < 10 or message[:2] != b"\xc3\x01":
                raise _unframed(message, "`single_object` framing: the bytes C3 01 and a fingerprint")
            return SchemaId("fingerprint", int.from_bytes(message[2:10], "little")), message[10:]
        frame = message if header is None else header
        if len(frame) >= 5 and frame[0] == 0:
            writer, rest = SchemaId("id", int.from_bytes(frame[1:5], "big")), frame[5:]
        elif len(frame) >= 17 and frame[0] == 1:
            writer, rest = SchemaId("guid", UUID(bytes=frame[1:17])), frame[17:]
        else:
            raise _unframed(frame, "`confluent` framing: the byte 00 and a registry id")
        if self.format.has_message_indexes:
            rest = _after_indexes(rest)
        return writer, rest if header is None else message

    def resolve(self, writer: SchemaId | None, lookup: Lookup | None) -> Reader:
        """From the lock, or else the look-up, or else the environment's registry."""
        if writer is None or not self.format.writers:
            return self.reader(None)
        if writer.kind == "fingerprint" and (locked := self.format.writers.get(int(writer.value))):
            return self.learn(writer, locked)
        try:
            lookup = Registry.from_environment() if lookup is None else lookup
            schema = None if lookup is None else lookup(writer, self._subject)
        except DecodeError:
            raise
        except Exception as cause:
            raise DecodeError("unavailable", f"the look-up of {writer} raised {type(cause).__name__}") from cause
        if schema is not None:
            return self.learn(writer, schema)
        if writer.kind == "fingerprint" and self._subject is None:
            reason = f"the lock has no {writer}; generate again from the producer's newest, or give a `lookup`"
        elif lookup is None:
            reason = f"the schema of {writer} is not known; set EVENTPACT_REGISTRY_URL, or give the decoder a `lookup`"
        else:
            reason = f"the registry has no {writer}; check that it is the producer's, or give the schema to `learn`"
        raise DecodeError("unknown-schema", reason, missing_schema=writer)

    def learn(self, writer: SchemaId, schema: str) -> Reader:
        try:
            return self.reader(schema)
        except ValueError as cause:
            raise DecodeError("unknown-schema", f"{writer} cannot be read: {cause}") from None


ROOTS: dict[type, Root] = {}


def root(cls: type, framing: Framing, format: Format, subject: str | None = None) -> None:
    ROOTS[cls] = Root(cls, framing, format, subject)


def run(read: Reader, body: bytes) -> Any:
    try:
        return read(body)
    except Exception as cause:  # noqa: BLE001
        error = fault(cause, "message").public()
    raise error


def _unframed(message: bytes, expected: str) -> DecodeError:
    start = "does not start with" if message else "is empty, which is not a tombstone; expected"
    return DecodeError("malformed", f"the message {start} {expected}")


def _after_indexes(rest: bytes) -> bytes:
    """They must name the first message of the file, in the short or the long form."""
    for indexes in (b"\x00", b"\x02\x00"):
        if rest.startswith(indexes):
            return rest[len(indexes) :]
    if len(rest) > 1 and rest[0] % 2 == 0:
        reason = "the message indexes name a Protobuf message other than the first in its file"
        raise DecodeError("unknown-schema", reason)
    raise DecodeError("malformed", "Protobuf message indexes are missing after the registry id")
