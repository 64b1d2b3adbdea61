"""Decodes Kafka messages into events and tombstones, whichever revision wrote them."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, TypeVar
from uuid import UUID

from .errors import DecodeError, Fault, SchemaId, fault
from .messages import KafkaMessage, Received, Stream
from .registry import Lookup
from .roots import ROOTS, Reader, run
from .scalars import parse_uuid

if TYPE_CHECKING:
    from typing_extensions import Self

K = TypeVar("K")
K_co = TypeVar("K_co", covariant=True)
S_co = TypeVar("S_co", covariant=True)
E_co = TypeVar("E_co", bound="Event[Any, Any]", covariant=True)

_MAX_FRAMES = 1024
_is_sequence = re.compile(rb"\+?[0-9]{1,20}").fullmatch


class Key:
    """The key of a contract's messages."""

    __slots__ = ()

    @classmethod
    def decode(cls, key: bytes | None) -> Self:
        """Decodes a message's key. Its schema never changes, so no registry is asked."""
        decoded: Self = _key(cls, key, None)
        return decoded


class Event(Generic[K_co, S_co]):
    """The value of a contract's messages. Its arguments are the classes of the key and of the state."""

    __slots__ = ()
    _stream: ClassVar[Stream]
    _decoder: ClassVar[Decoder[Any]]

    @classmethod
    def decode(cls, value: bytes | None) -> Self | None:
        """Decodes a message's value. None is a tombstone, and an empty value never is.

        An Avro schema that the lock lacks is fetched from the registry of `EVENTPACT_REGISTRY_URL`.
        """
        decoder: Decoder[Self] = cls._decoder
        return decoder.decode(value)


def event(cls: type[Event[Any, Any]], key: type[Key], is_changelog: bool, has_envelope: bool) -> None:
    cls._stream = Stream(key, is_changelog, has_envelope)
    cls._decoder = Decoder(cls)


class Context(Protocol):
    """confluent-kafka's `SerializationContext`."""

    @property
    def headers(self) -> Any: ...


class Decoder(Generic[E_co]):
    """Decodes the messages of one contract, from any of its revisions. Threads may share it."""

    def __init__(self, event: type[E_co], lookup: Lookup | None = None, *, schema_ids: Iterable[int] = ()) -> None:
        """`lookup` finds writers' Avro schemas, in place of the registry of `EVENTPACT_REGISTRY_URL`.

        `schema_ids` are registry ids that hold exactly today's schema. For Protobuf and JSON, others are then errors.
        """
        self._stream, self._root, self._lookup = event._stream, ROOTS[event], lookup
        self._own = {SchemaId("id", number) for number in schema_ids}
        self._size = self._root.usual_frame
        self._lock = threading.RLock()
        self._readers: dict[SchemaId, Reader] = {}
        # The same by the bytes of the frame, which then need no parsing.
        self._frames: dict[bytes, Reader] = {}

    def learn(self, writer: SchemaId | int, schema: str) -> None:
        """Takes a writer's Avro schema from any source. A number is a registry id."""
        writer = SchemaId("id", writer) if isinstance(writer, int) else writer
        with self._lock:
            self._readers[writer] = self._root.learn(writer, schema)
            self._frames = {}

    def decode(self, value: bytes | None) -> E_co | None:
        """Decodes a message's value. None is a tombstone. It blocks while a new schema is fetched."""
        size = self._size
        if type(value) is not bytes or (read := self._frames.get(value[:size])) is None:
            return self._value(value, None)
        # This is `run`, without the cost of a call.
        try:
            decoded: E_co = read(value[size:])
        except Exception as cause:  # noqa: BLE001
            error = fault(cause, "message").public()
        else:
            return decoded
        raise error

    def __call__(self, value: bytes | None, context: Context | None = None) -> E_co | None:
        """`decode` as confluent-kafka's `value.deserializer`."""
        header = _headers(context and context.headers).get("__value_schema_id")
        return self.decode(value) if header is None else self._value(value, header)

    def key(self: Decoder[Event[K, Any]], key: bytes | None, context: Context | None = None) -> K:
        """Decodes a message's key, also as confluent-kafka's `key.deserializer`."""
        decoded: K = _key(self._stream.key, key, _headers(context and context.headers).get("__key_schema_id"))
        return decoded

    def read(self, message: KafkaMessage) -> Received[E_co]:
        """Decodes a whole message: its key and headers too."""
        parts = [message.key, message.value, message.headers, message.partition, message.offset]
        key, value, pairs, partition, offset = [part() for part in parts] if callable(message.value) else parts
        headers = _headers(pairs)
        key = _key(self._stream.key, key, headers.get("__key_schema_id"))
        header, sequence = headers.get("__value_schema_id"), headers.get("eventpact-sequence")
        decoded = self.decode(value) if header is None else self._value(value, header)
        # An event whose order is unknown must not pass for one that has none.
        if sequence is not None and not (_is_sequence(sequence) and int(sequence) < 1 << 64):
            raise DecodeError("malformed", "the header `eventpact-sequence` is not a number")
        return Received(
            _key=key,
            event=decoded,
            sequence=None if sequence is None else int(sequence),
            id=_uuid(_text(headers.get("id"))),
            traceparent=_text(headers.get("traceparent")),
            partition=partition,
            offset=offset,
            _op=_text(headers.get("eventpact-op")),
            _stream=self._stream,
        )

    def _value(self, value: bytes | None, header: bytes | None) -> E_co | None:
        if value is None:
            return None
        value, frames = bytes(memoryview(value)), self._frames
        writer, body = self._root.unframe(value, header)
        read = self._reader(writer)
        if header is None and len(value) - len(body) == self._size and len(frames) < _MAX_FRAMES:
            frames[value[: self._size]] = read
        decoded: E_co = run(read, body)
        return decoded

    def _reader(self, writer: SchemaId | None) -> Reader:
        if writer is None or writer in self._own:
            return self._root.reader(None)
        if not self._root.format.writers:
            if self._own:
                raise DecodeError("unknown-schema", f"{writer} is not among this decoder's `schema_ids`")
            return self._root.reader(None)
        if writer not in self._readers:
            with self._lock:
                if writer not in self._readers:
                    self._readers[writer] = self._root.resolve(writer, self._lookup)
        return self._readers[writer]


def _key(cls: type, key: bytes | None, header: bytes | None) -> Any:
    if key is None:
        raise DecodeError("malformed", "the message has no key")
    root = ROOTS[cls]
    try:
        return run(root.reader(None), root.unframe(bytes(memoryview(key)), header)[1])
    except DecodeError as error:
        raise DecodeError(error.kind, f"in the key: {error.reason}", error.path) from None


def _headers(pairs: Any) -> dict[str, bytes | None]:
    """The last of each counts, even if it is null."""
    return dict(pairs or ())


def _text(header: bytes | None) -> str | None:
    with suppress(UnicodeError):
        return None if header is None else header.decode()
    return None


def _uuid(text: str | None) -> UUID | None:
    with suppress(Fault):
        return None if text is None else parse_uuid(text)
    return None
