"""Keeps each key's newest state, although messages may be repeated or arrive late."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import UUID

from .decoder import Event
from .messages import Change, Delete, Insert, Received, Update, is_same

K = TypeVar("K")
S = TypeVar("S")

# An older duplicate is followed by those after it, so the end is still right.
_REMEMBERED_IDS = 16


@dataclass(slots=True)
class _Seen:
    sequence: int | None = None
    position: tuple[int, int] | None = None
    ids: tuple[UUID, ...] = ()
    """Of the latest messages that had no sequence. A redelivered one has a new offset."""

    def includes(self, message: Received[Any]) -> bool:
        if self.sequence is not None and message.sequence is not None:
            return message.sequence <= self.sequence
        if self.position and message.offset is not None:
            partition, offset = self.position
            if message.partition == partition and message.offset <= offset:
                return True
        return message.id in self.ids

    def add(self, message: Received[Any]) -> None:
        if message.sequence is not None:
            self.sequence = message.sequence
        elif message.id is not None:
            self.ids = (*self.ids, message.id)[-_REMEMBERED_IDS:]
        if message.partition is not None and message.offset is not None:
            self.position = (message.partition, message.offset)


class Table(Mapping[K, S]):
    """The last state of every key, in memory. It is for one thread at a time.

    Delivery is at least once. A message is ignored unless its sequence is above the key's last one, also after a
    delete. Without sequences, it is ignored if its `id` was seen, or its offset is not above the last one.
    """

    def __init__(self, event: type[Event[K, S]]) -> None:
        self._event = event
        self._states: dict[K, S] = {}
        self._seen: dict[K, _Seen] = {}

    def apply(self, message: Received[Event[K, S]]) -> Change[S] | None:
        """Returns what the message changed here, with the stored state as `before`.

        That is None for a duplicate, a stale message, the same state again, and a delete of what is not there.
        """
        if message._stream is not self._event._stream:
            raise TypeError(f"this is a table of {self._event.__name__}, and the message is of another contract")
        key = message.key
        seen = self._seen.get(key) or _Seen()
        if seen.includes(message):
            return None
        change, before = message.change(), self._states.get(key)
        seen.add(message)
        self._seen[key] = seen
        if isinstance(change, Delete):
            return None if before is None else Delete(self._states.pop(key))
        self._states[key] = change.after
        if before is None:
            return Insert(change.after)
        return None if is_same(before, change.after) else Update(before, change.after)

    def retain(self, keep: Callable[[K, S | None], bool]) -> None:
        """Forgets the other keys, to bound memory. A deleted key has no state. A forgotten key starts anew."""
        self._seen = {key: seen for key, seen in self._seen.items() if keep(key, self._states.get(key))}
        self._states = {key: state for key, state in self._states.items() if key in self._seen}

    def __getitem__(self, key: K) -> S:
        return self._states[key]

    def __iter__(self) -> Iterator[K]:
        return iter(self._states)

    def __len__(self) -> int:
        return len(self._states)
