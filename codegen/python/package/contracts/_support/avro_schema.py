"""An Avro schema as a graph, and which of a reader's types takes a writer's.

fastavro's own resolution reads a decimal of another scale, or a time of another unit, as another value.
"""

from __future__ import annotations

import json
import math
from dataclasses import dataclass, field
from typing import Any

_PRIMITIVES = ("null", "boolean", "int", "long", "float", "double", "bytes", "string")
_PROMOTIONS = {
    "int": ("long", "float", "double"),
    "long": ("float", "double"),
    "float": ("double",),
    "string": ("bytes",),
    "bytes": ("string",),
}
_MAX_SCALE = 38
# What each logical type means, and how many digits of a second it counts.
_LOGICAL = {
    ("string", "uuid"): ("uuid", 0),
    ("int", "date"): ("date", 0),
    ("int", "time-millis"): ("time", 3),
    ("long", "time-micros"): ("time", 6),
    **{
        ("long", f"{meaning}-{unit}"): (meaning, digits)
        for meaning in ("timestamp", "local-timestamp")
        for unit, digits in (("millis", 3), ("micros", 6), ("nanos", 9))
    },
}


@dataclass(eq=False, repr=False)
class Node:
    kind: str
    name: str = ""
    parts: list[Node] = field(default_factory=list)
    """The types of a record's fields, a union's branches, or the one type in an array or a map."""
    names: list[str] = field(default_factory=list)
    """Of the fields or the symbols."""
    has_default: list[bool] = field(default_factory=list)
    size: int = 0
    meaning: str = ""
    digits: int = 0
    """After the point, of a decimal or a time."""

    def __str__(self) -> str:
        return f"`{self.name or self.meaning or self.kind}`"

    def accepts(self, written: Node) -> bool:
        """Whether the kinds and the names agree. Namespaces do not count."""
        return self.kind == written.kind and self.name.rpartition(".")[2] == written.name.rpartition(".")[2]

    def promotes(self, written: Node) -> bool:
        return self.kind in _PROMOTIONS.get(written.kind, ())

    def branch_for(self, written: Node) -> Node | None:
        """The same type comes before one that only shares its unqualified name, and that before a promotion."""
        fitting = (part for part in self.parts if part.accepts(written) or part.promotes(written))
        return min(fitting, key=lambda part: (part.kind != written.kind, part.name != written.name), default=None)


def parse(text: str) -> Node:
    try:
        return _node(json.loads(text), "", {})
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError("it is not an Avro schema, or not one that is supported") from None


def _qualified(name: str, namespace: str) -> str:
    return f"{namespace}.{name}" if namespace and "." not in name else name.lstrip(".")


def _node(schema: Any, namespace: str, defined: dict[str, Node]) -> Node:
    if isinstance(schema, list):
        parts = [_node(part, namespace, defined) for part in schema]
        if any(part.kind == "union" for part in parts):
            raise ValueError
        return Node("union", parts=parts)
    if isinstance(schema, str):
        schema = {"type": schema}
    kind = schema["type"]
    if not isinstance(kind, str):
        return _node(kind, namespace, defined)
    if kind in _PRIMITIVES:
        return _with_meaning(Node(kind), schema)
    if kind in ("array", "map") and (inner := schema.get("items" if kind == "array" else "values")) is not None:
        return Node(kind, parts=[_node(inner, namespace, defined)])
    if kind not in ("record", "error", "enum", "fixed") or "name" not in schema:
        return defined.get(_qualified(kind, namespace)) or defined[kind]
    own = schema.get("namespace")
    node = Node("record" if kind == "error" else kind, _qualified(schema["name"], namespace if own is None else own))
    if defined.setdefault(node.name, node) is not node:
        raise ValueError
    if kind == "enum":
        node.names = [str(symbol) for symbol in schema["symbols"]]
    elif kind == "fixed":
        node.size = schema["size"]
        if not _is_count(node.size):
            raise ValueError
        _with_meaning(node, schema)
    else:
        for member in schema["fields"]:
            node.names.append(str(member["name"]))
            node.parts.append(_node(member["type"], node.name.rpartition(".")[0], defined))
            node.has_default.append("default" in member)
    return node


def _is_count(value: object) -> bool:
    return type(value) is int and 0 <= value < 1 << 32


def _with_meaning(node: Node, schema: dict[str, Any]) -> Node:
    """The specification says to ignore an unknown or invalid logical type."""
    logical, precision, scale = str(schema.get("logicalType")), schema.get("precision", 0), schema.get("scale", 0)
    if logical == "decimal" and node.kind in ("bytes", "fixed") and _is_count(precision) and _is_count(scale):
        capacity = (8 * node.size - 1) * math.log10(2) if node.kind == "fixed" else math.inf
        if max(scale, 1) <= precision <= capacity:
            if scale > _MAX_SCALE:
                raise ValueError
            node.meaning, node.digits = logical, scale
    elif logical == "uuid" and node.size == 16:
        node.meaning = logical
    else:
        node.meaning, node.digits = _LOGICAL.get((node.kind, logical), ("", 0))
    return node
