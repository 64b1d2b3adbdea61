"""Builds a reader as Python source at its first use, as `dataclasses` builds methods.

Straight-line code is several times as fast as a walk over the types. Nothing that a registry or a message says enters
the source: it is reached through `Program.name`. Each function takes its input as `x`, and `depth` counts the records
around it. An expression finds the library's value for it in `v`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable
from datetime import date, timedelta
from functools import cache
from typing import Any

from . import scalars
from .claims import ClaimCheck
from .errors import TOO_DEEP, fail, fault
from .schema import SYMBOLS, Field, Type, kind_of, label

Lines = list[str]
MAX_DEPTH = 100
MISSING = "the field is absent, and has no default"
UNKNOWN_SYMBOL = "the symbol is unknown, and the enum has no default"
# Far above any real pair of schemas. Recursive ones can pair each type of one with each of the other.
_MAX_FUNCTIONS = 1 << 14


def indented(lines: Iterable[str]) -> Lines:
    return [f"    {line}" for line in lines]


def in_range(number: str, kind: str) -> str:
    limit = 1 << (31 if kind == "int32" else 63)
    return f"{-limit} <= {number} < {limit}"


@cache
def _thawed(cls: type) -> type:
    """An instance is filled as one of these and then given its class. A frozen `__init__` takes five times as long."""
    plain = {name: getattr(object, name) for name in ("__init__", "__setattr__", "__delattr__")}
    return type(cls.__name__, (cls,), {"__slots__": (), **plain})


class Program:
    def __init__(self) -> None:
        self._names: dict[str, Any] = {"fail": fail, "fault": fault}
        self._functions: dict[Hashable, str] = {}
        self._pending: list[tuple[str, Callable[[], Lines]]] = []

    def name(self, value: object) -> str:
        name = f"c{len(self._names)}"
        self._names[name] = value
        return name

    def fail(self, reason: str) -> str:
        return f"fail({self.name(reason)})"

    def call(self, key: Hashable, body: Callable[[], Lines], argument: str) -> str:
        """Calls the function of this key. Its body is asked for later and once, so types may be recursive."""
        if key not in self._functions:
            if len(self._functions) == _MAX_FUNCTIONS:
                raise ValueError("it is too large to resolve")
            self._functions[key] = f"f{len(self._functions)}"
            self._pending.append((self._functions[key], body))
        return f"{self._functions[key]}({argument}, depth)"

    def finish(self, lines: Lines) -> Callable[[Any], Any]:
        source = ["def read(x):", *indented(["depth = 0", *lines])]
        while self._pending:
            name, body = self._pending.pop()
            source += [f"def {name}(x, depth):", *indented(body())]
        exec(compile("\n".join(source), "<eventpact reader>", "exec"), self._names)  # noqa: S102
        read: Callable[[Any], Any] = self._names["read"]
        return read

    def guarded(self, lines: Lines, ty: Type, step: str) -> Lines:
        """`step` calls the method of `Fault` that adds this place to the path."""
        return ["try:", *indented(lines), "except Exception as e:", f"    raise fault(e, {label(ty)!r}).{step}"]

    def field(self, field: Field, lines: Lines) -> Lines:
        return self.guarded(lines, field.type, f"in_field({self.name(field.name)}, {field.pii})")

    def deeper(self) -> Lines:
        return [f"if depth == {MAX_DEPTH}: {self.fail(TOO_DEEP)}", "depth += 1"]

    def record(self, ty: Type, lines: Lines) -> Lines:
        """Returns the record or branch whose attributes the lines set on `r`."""
        return [*([] if kind_of(ty) == "branch" else self.deeper()), *self.filled(ty, "r", lines), "return r"]

    def filled(self, ty: Type, target: str, lines: Lines) -> Lines:
        """Makes the record or branch whose attributes the lines set on `target`."""
        kind, cls = ty
        if kind == "claim":
            cls, lines = ClaimCheck, [*lines, f"{target}.body = {self.name(cls)}"]
        return [f"{target} = {self.name(_thawed(cls))}()", *lines, f"{target}.__class__ = {self.name(cls)}"]

    def branch(self, ty: Type, field: Field, value: str) -> Lines:
        return self.record(ty, self.field(field, [f"r.value = {value}"]))

    def items(self, loop: str, ty: Type, value: str) -> Lines:
        return ["r = []", *self.guarded([loop, f"    r.append({value})"], ty, "in_item(len(r))"), "return r"]

    def entries(self, loop: Lines, ty: Type, value: str) -> Lines:
        """The loop sets `key`."""
        return ["r = {}", *loop, *indented(self.guarded([f"r[key] = {value}"], ty, "in_entry(key)")), "return r"]

    def unknown_symbol(self, cls: type) -> str:
        default = SYMBOLS[cls].default
        return self.name(default) if default else self.fail(UNKNOWN_SYMBOL)

    def parsed(self, ty: Type) -> str:
        """A scalar from its text."""
        if kind_of(ty) != "decimal":
            return f"{self.name(scalars.PARSERS[ty])}(v)"
        own = scalars.decimals(*ty[1:])
        is_usual = self.name(re.compile(own.usual).fullmatch)
        return f"({self.usual_decimal(ty, 'v')} if {is_usual}(v) else {self.name(own.parse)}(v))"

    def usual_decimal(self, ty: Type, text: str) -> str:
        """A zero loses its sign."""
        own = scalars.decimals(*ty[1:])
        return f"({self.name(own.of_usual)}({text}) or {self.name(own.parse('0'))})"

    def after(self, epoch: date, count: str, unit: timedelta = scalars.MICROSECOND) -> str:
        # Multiplying a unit takes less time than making a `timedelta`.
        return f"({self.name(epoch)} + {self.name(unit)} * ({count}))"
