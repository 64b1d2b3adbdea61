"""A contract's types as data, from which each format builds its reader."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from enum import Enum
from typing import Any, get_args

Type = Any
"""A scalar's name in a contract, or a tuple of a kind and its arguments:

`("decimal", 10, 2)`, `("fixed", 3)`, `("list", T)`, `("map", T)`, `("optional", T)`, `("record", Line)`,
`("enum", Status)`, `("union", Shape)`, `("branch", ShapePoint)` or `("claim", Body)`.
"""


@dataclass(frozen=True)
class Field:
    """A record's field, or a union's branch."""

    name: str
    type: Type
    number: int = 0
    """In Protobuf, as is `presence`."""
    presence: bool = False
    default: str | None = None
    """JSON text."""
    aliases: Sequence[str] = ()
    pii: bool = False
    attribute: str = ""


@dataclass(frozen=True)
class Symbols:
    by_name: dict[str, Enum]
    by_number: dict[int, Enum]
    default: Enum | None


FIELDS: dict[type, list[Field]] = {}
SYMBOLS: dict[type, Symbols] = {}
_CLAIM = [
    Field("uri", "string", 1, attribute="uri"),
    Field("sha256", "string", 2, attribute="sha256"),
    Field("size", "int64", 3, attribute="size"),
]


def record(cls: type, *members: Field) -> None:
    FIELDS[cls] = [replace(member, attribute=own.name) for member, own in zip(members, fields(cls), strict=True)]


def enum(cls: type[Enum], numbers: Sequence[int], default: str | None = None) -> None:
    by_name = {member.value: member for member in cls}
    SYMBOLS[cls] = Symbols(by_name, dict(zip(numbers, cls, strict=True)), by_name.get(default))


def kind_of(ty: Type) -> str:
    return ty if isinstance(ty, str) else str(ty[0])


def fields_of(ty: Type) -> list[Field]:
    return _CLAIM if ty[0] == "claim" else FIELDS[ty[1]]


def branches_of(ty: Type) -> list[tuple[Type, Field]]:
    # The alias of a union with one branch is that branch's class.
    return [(("branch", cls), FIELDS[cls][0]) for cls in get_args(ty[1]) or [ty[1]]]


def label(ty: Type) -> str:
    match ty:
        case ("decimal", precision, scale):
            return f"decimal({precision}, {scale})"
        case ("fixed", size):
            return f"fixed({size})"
        case ("optional", inner):
            return label(inner)
    return kind_of(ty)
