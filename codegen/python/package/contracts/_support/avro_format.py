"""Avro, read value by value with fastavro's compiled primitives, as the writer's schema resolves against the contract.

Its reader of whole records cannot be given untrusted bytes: it takes a negative index for a symbol or a branch, does not
end on a false count of items that take no bytes, and overflows the C stack on deep nesting. As in other readers, parts
of two schemas that do not match fail only where an event has them.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from datetime import timedelta
from importlib import import_module
from io import BytesIO
from itertools import chain
from uuid import UUID

from . import scalars
from .avro_schema import Node, parse
from .errors import TRUNCATED, fail
from .json_format import default
from .program import MISSING, UNKNOWN_SYMBOL, Lines, Program, in_range, indented
from .roots import Format, Reader
from .schema import SYMBOLS, Field, Type, branches_of, fields_of, kind_of

# Its stubs leave the primitives out.
_fastavro = import_module("fastavro._read")
_read_long = _fastavro.read_long
_BOOLEANS = {b"\x00": False, b"\x01": True}


class Avro(Format):
    def __init__(self, current: int, writers: dict[int, str], reader: str | None = None, is_body: bool = False) -> None:
        """`reader` is today's schema without the fields that are not consumed, if there are any."""
        self.current, self.writers = current, writers
        self._reader, self._is_body = reader or writers[current], is_body

    def compile(self, cls: type, writer: str | None) -> Reader:
        written, wanted = parse(self.writers[self.current] if writer is None else writer), parse(self._reader)
        if self._is_body:
            # A body is named after its field, which an alias can rename.
            written.name = wanted.name
        plan = _Plan()
        left_over = plan.fail("the event ends before its message does; was it written with another schema?")
        return plan.finish(
            [
                "size = len(x)",
                f"x = {plan.name(_Input)}(x)",
                "x.items, x.values = size + 65536, 64 * size + 131072",
                f"r = {plan.value(written, wanted, ('record', cls))}",
                f"return r if x.tell() == size else {left_over}",
            ]
        )


class _Input(BytesIO):
    """Nulls and records take no bytes of their own, so the input has allowances of items and of such values."""

    __slots__ = ("items", "values")
    items: int
    values: int


def _blocks(source: _Input) -> Iterator[range]:
    while count := _read_long(source):
        if count < 0:
            # The block's size follows, for readers that skip it.
            _read_long(source)
        source.items -= abs(count)
        yield range(abs(count)) if source.items >= 0 else fail("more items than the bytes can hold")


def _fixed(source: _Input, size: int) -> bytes:
    data = source.read(size)
    return data if len(data) == size else fail(TRUNCATED)


def _boolean(source: _Input) -> bool:
    value = _BOOLEANS.get(source.read(1))
    return fail("not a boolean") if value is None else value


_PRIMITIVES = {
    "boolean": _boolean,
    "int": _read_long,
    "long": _read_long,
    "float": _fastavro.read_float,
    "double": _fastavro.read_double,
    "bytes": _fastavro.read_bytes,
    "string": _fastavro.read_bytes,
}


class _Plan(Program):
    def __init__(self) -> None:
        super().__init__()
        self._long = f"{self.name(_read_long)}(x)"
        self._text = f"{self.name(_fastavro.read_utf8)}(x)"
        self._loop = f"for _ in {self.name(chain.from_iterable)}({self.name(_blocks)}(x)):"

    def value(self, written: Node, wanted: Node, ty: Type, first: str | None = None) -> str:
        """`first` is the field's default, whose branch is the first in its union."""
        if written.kind == "union":
            key = (written, wanted, ty)
            return self.call(
                key, lambda: self._either([self.value(it, wanted, ty, first) for it in written.parts]), "x"
            )
        if wanted.kind == "union":
            return self._branch(written, wanted, ty, first)
        if wanted.kind in ("record", "array", "map") and wanted.accepts(written):
            return self.call((written, wanted, ty), lambda: self._container(written, wanted, ty), "x")
        if wanted.kind == "enum" and wanted.accepts(written):
            own = SYMBOLS[ty[1]]
            return self._symbol([own.by_name.get(name, own.default) for name in written.names])
        return self._scalar(written, wanted, ty) or self.fail(f"{written} was written, and the reader needs {wanted}")

    def _either(self, branches: list[str]) -> Lines:
        chosen = [f"if index == {index}: return {value}" for index, value in enumerate(branches)]
        return [f"index = {self._long}", *chosen, self.fail("the union has no branch of this index")]

    def _symbol(self, members: list[object]) -> str:
        member = f"{self.name(members)}[n] or {self.fail(UNKNOWN_SYMBOL)}"
        past = self.fail("the enum has no symbol of this index")
        return f"(({member}) if 0 <= (n := {self._long}) < {len(members)} else {past})"

    def _branch(self, written: Node, wanted: Node, ty: Type, first: str | None) -> str:
        found = wanted.branch_for(written)
        if found is None:
            return self.fail(f"{written} was written, and the reader has no such branch")
        if found.kind == "null":
            return "None"
        ty = ty[1] if kind_of(ty) == "optional" else ty
        if kind_of(ty) != "union":
            return self.value(written, found, ty)
        branches = sorted(branches_of(ty), key=lambda it: it[1].name not in json.loads(first or "{}"))
        branch, field = branches[[part for part in wanted.parts if part.kind != "null"].index(found)]
        key = (written, found, branch)
        return self.call(key, lambda: self.branch(branch, field, self.value(written, found, field.type)), "x")

    def _container(self, written: Node, wanted: Node, ty: Type) -> Lines:
        if written.kind == "record":
            return self._record(written, wanted, ty)
        value = self.value(written.parts[0], wanted.parts[0], ty[1])
        if written.kind == "array":
            return self.items(self._loop, ty[1], value)
        return self.entries([self._loop, f"    key = {self._text}"], ty[1], value)

    def _record(self, written: Node, wanted: Node, ty: Type) -> Lines:
        fields, lines = fields_of(ty), self._spend(written)
        places = {alias: at for at, it in enumerate(fields) if it.name not in written.names for alias in it.aliases}
        places |= {field.name: at for at, field in enumerate(fields)}
        absent = dict(enumerate(fields))
        for name, part in zip(written.names, written.parts, strict=True):
            # Of two former names of one field, the first is read.
            if field := absent.pop(places.get(name, -1), None):
                value = self.value(part, wanted.parts[places[name]], field.type, field.default)
                lines += self.field(field, [f"r.{field.attribute} = {value}"])
            else:
                lines += self._skip_field(name, part)
        for at, field in absent.items():
            value = default(self, field) if wanted.has_default[at] else self.fail(MISSING)
            lines += self.field(field, [f"r.{field.attribute} = {value}"])
        return self.record(ty, lines)

    def _spend(self, record: Node) -> Lines:
        if any(part.kind not in ("null", "record", "fixed") or part.size for part in record.parts):
            return []
        return ["x.values -= 1", f"if x.values < 0: {self.fail('more values than the bytes can hold')}"]

    def _raw(self, written: Node) -> str:
        if written.kind == "fixed":
            return f"{self.name(_fixed)}(x, {written.size})"
        raw = f"{self.name(_PRIMITIVES[written.kind])}(x)"
        return self._within(raw, "int32") if written.kind == "int" else raw

    def _within(self, number: str, kind: str) -> str:
        return f"(n if {in_range(f'(n := {number})', kind)} else {self.fail(f'the number does not fit {kind}')})"

    def _scalar(self, written: Node, wanted: Node, ty: Type) -> str | None:
        """None unless the value keeps its meaning."""
        kind, was, now = kind_of(ty), written.meaning, wanted.meaning
        if wanted.kind == "fixed":
            return self._raw(written) if wanted.accepts(written) and wanted.size == written.size else None
        if written.kind == "fixed":
            # A contract has one form of a decimal and of a UUID, and an adopted topic may hold the other.
            if not was or was != now:
                return None
        elif not (wanted.accepts(written) or wanted.promotes(written)):
            return None
        if was != now and ((was and now) or ("decimal" in (was, now) and written.kind != wanted.kind)):
            return None
        raw, added = self._raw(written), wanted.digits - written.digits if was == now else 0
        if kind == "decimal":
            return f"{self.name(scalars.decimals(*ty[1:]).of_bytes)}({raw}, {added})"
        if added and kind == "bytes":
            return None
        if added:
            raw = self._within(f"{raw} * {10**added}", "int64") if added > 0 else f"{raw} // {10**-added}"
        return self._typed(written, kind, raw)

    def _typed(self, written: Node, kind: str, raw: str) -> str:
        match kind:
            case "string":
                return self._text
            case "uuid" if written.kind == "fixed":
                return f"{self.name(UUID)}(bytes={raw})"
            case "uuid":
                return f"{self.name(scalars.parse_uuid)}({self._text})"
            case "float32" if written.kind != "float":
                return f"{self.name(scalars.float32)}({raw})"
            case "float64" if written.kind != "double":
                return f"float({raw})"
            case "date":
                return self.after(scalars.EPOCH.date(), raw, timedelta(days=1))
            case "time":
                return f"{self.name(scalars.time_of_micros)}({raw})"
            case "timestamp":
                return self.after(scalars.EPOCH, raw)
            case "timestamp_millis":
                return self.after(scalars.EPOCH, raw, timedelta(milliseconds=1))
            case "local_timestamp":
                return self.after(scalars.LOCAL_EPOCH, raw)
        return raw

    def _skip_field(self, name: str, written: Node) -> Lines:
        return self.field(Field(name, written.kind), [self._skip(written)])

    def _skip(self, written: Node) -> str:
        if written.kind == "null":
            return "None"
        if written.kind == "enum":
            return self._symbol([True] * len(written.names))
        if written.kind in ("union", "record", "array", "map"):
            return self.call(written, lambda: self._skip_parts(written), "x")
        return self._raw(written)

    def _skip_parts(self, written: Node) -> Lines:
        """Map keys stay out of the path, since nothing says whether a field that is not read is personal."""
        if written.kind == "union":
            return self._either([self._skip(part) for part in written.parts])
        if written.kind == "record":
            fields = map(self._skip_field, written.names, written.parts)
            return [*self.deeper(), *self._spend(written), *chain.from_iterable(fields)]
        key = [self._raw(Node("bytes"))] if written.kind == "map" else []
        return [self._loop, *indented([*key, self._skip(written.parts[0])])]
