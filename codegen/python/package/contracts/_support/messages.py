"""A Kafka message from any client, what a decoder makes of it, and the change that it stands for."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeAlias, TypeVar
from uuid import UUID

from .errors import DecodeError
from .schema import FIELDS

if TYPE_CHECKING:
    from .decoder import Event

K = TypeVar("K")
S = TypeVar("S")
E_co = TypeVar("E_co", covariant=True)


class KafkaMessage(Protocol):
    """Its members are methods in confluent-kafka, and attributes in kafka-python and aiokafka."""

    @property
    def key(self) -> Any: ...
    @property
    def value(self) -> Any: ...
    @property
    def headers(self) -> Any: ...
    @property
    def partition(self) -> Any: ...
    @property
    def offset(self) -> Any: ...


@dataclass(frozen=True, slots=True)
class Message:
    """A message from any other source. Its bytes may be personal data, so its `repr` has only its position."""

    key: bytes | None = field(repr=False)
    value: bytes | None = field(repr=False)
    headers: Sequence[tuple[str, bytes | None]] = field(default=(), repr=False)
    partition: int | None = None
    offset: int | None = None


class Stream(NamedTuple):
    key: type
    is_changelog: bool
    has_envelope: bool


@dataclass(frozen=True, slots=True)
class Insert(Generic[S]):
    """The key is new."""

    after: S


@dataclass(frozen=True, slots=True)
class Update(Generic[S]):
    """The key has another state. `before` is known under `envelope: before_after`, and to a `Table`."""

    before: S | None
    after: S

    def changed_fields(self) -> list[str] | None:
        """The contract's names of the fields that differ. None if `before` is not known: any may have changed."""
        if self.before is None:
            return None
        return [
            it.name
            for it in FIELDS[type(self.after)]
            if not is_same(getattr(self.before, it.attribute), getattr(self.after, it.attribute))
        ]


@dataclass(frozen=True, slots=True)
class Delete(Generic[S]):
    """The key is gone. `before` is known under `envelope: before_after`, and to a `Table`."""

    before: S | None


Change: TypeAlias = Insert[S] | Update[S] | Delete[S]


@dataclass(frozen=True, slots=True)
class Received(Generic[E_co]):
    """A decoded message."""

    _key: Any
    event: E_co | None
    """None is a tombstone."""
    sequence: int | None
    """Rises with each message of the key, where an outbox wrote it."""
    id: UUID | None
    """The same in every delivery of one message."""
    traceparent: str | None
    """The W3C trace context of the transaction that caused it."""
    partition: int | None
    offset: int | None
    _op: str | None = field(repr=False)
    _stream: Stream = field(repr=False)

    @property
    def key(self: Received[Event[K, Any]]) -> K:
        """The decoded key."""
        key: K = self._key
        return key

    def change(self: Received[Event[Any, S]]) -> Change[S]:
        """What the message says happened to its key, whatever the contract's envelope.

        With no envelope and no `eventpact-op` header, an event is an insert on an append-only stream and an update on a
        changelog. The tombstone that follows an enveloped delete is a second delete; a `Table` drops it.
        """
        event: Any = self.event
        if event is None:
            return Delete(None)
        if not self._stream.has_envelope:
            is_update = self._op == "UPDATE" or (self._op != "INSERT" and self._stream.is_changelog)
            return Update(None, event) if is_update else Insert(event)
        op, before = event.op.value, getattr(event, "before", None)
        if op == "DELETE":
            return Delete(before)
        if event.after is None:
            raise DecodeError("malformed", "`after` is null, and `op` is not `DELETE`")
        return Insert(event.after) if op == "INSERT" else Update(before, event.after)


def is_same(a: Any, b: Any) -> bool:
    """`==`, except that a NaN equals a NaN. A loop compares the parts, since events may nest deeply."""
    pairs = [(a, b)]
    while pairs:
        a, b = pairs.pop()
        if type(a) is not type(b):
            return False
        if fields := FIELDS.get(type(a)):
            pairs += [(getattr(a, it.attribute), getattr(b, it.attribute)) for it in fields]
        elif type(a) is list and len(a) == len(b):
            pairs += zip(a, b, strict=True)
        elif type(a) is dict and a.keys() == b.keys():
            pairs += [(value, b[key]) for key, value in a.items()]
        elif a != b and not (type(a) is float and math.isnan(a) and math.isnan(b)):
            return False
    return True
