"""Protobuf, parsed by its library with descriptors that are made from the contract's types in a private pool.

Fields are matched by number alone, so each is named after its number. Enums are integers here, and maps are lists of
the type `("entry", T)`.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import Any

from google.protobuf import (  # type: ignore[import-untyped, unused-ignore]
    descriptor_pb2,
    descriptor_pool,
    message,
    message_factory,
    unknown_fields,
)

from . import scalars
from .errors import TOO_DEEP, TRUNCATED, Fault
from .json_format import default
from .program import MAX_DEPTH, Lines, Program, indented
from .roots import Format, Reader
from .schema import SYMBOLS, Field, Type, branches_of, fields_of, kind_of

_Declared = descriptor_pb2.FieldDescriptorProto
_PLAIN = {
    "bool": _Declared.TYPE_BOOL,
    "int32": _Declared.TYPE_INT32,
    "int64": _Declared.TYPE_INT64,
    "float32": _Declared.TYPE_FLOAT,
    "float64": _Declared.TYPE_DOUBLE,
    "string": _Declared.TYPE_STRING,
    "bytes": _Declared.TYPE_BYTES,
}
_SCALARS = {**_PLAIN, "fixed": _Declared.TYPE_BYTES, "enum": _Declared.TYPE_INT32}
_DAMAGED = "the bytes are not valid Protobuf for this type"
_VARINT, _LENGTH, _FIXED_SIZES = 0, 2, {1: 8, 5: 4}


class Protobuf(Format):
    has_message_indexes = True

    def compile(self, cls: type, writer: str | None) -> Reader:
        program, ty = Program(), ("record", cls)
        classes = message_classes(ty)
        return program.finish(
            [
                f"try: v = {program.name(classes[ty].FromString)}(x)",
                f"except {program.name(message.DecodeError)}:",
                f"    raise {program.name(_locate)}({program.name(classes)}, {program.name(ty)}, memoryview(x), 0)",
                f"return {_value(program, ty)}",
            ]
        )


def _members(ty: Type) -> list[Field] | None:
    """The fields of the message that holds one value of the type, unless a scalar does."""
    match ty:
        case "timestamp" | "timestamp_millis":
            return [Field("", "int64", 1), Field("", "int32", 2)]
        case ("record" | "claim", _):
            return fields_of(ty)
        case ("union", _):
            return [field for _, field in branches_of(ty)]
        case ("list" | "map" | "optional", _):
            return [Field("", ty, 1)]
        case ("entry", inner):
            return [Field("", "string", 1), Field("", inner, 2)]
    return None


def _slot(holder: Type, field: Field) -> tuple[str, Type]:
    """How a field holds its values, and the type of each. A branch and a map's value are always one value."""
    if kind_of(holder) not in ("union", "entry"):
        match field.type:
            case ("list", inner):
                return "repeated", inner
            case ("map", inner):
                return "repeated", ("entry", inner)
            case ("optional", inner):
                return "optional", inner
    return "optional" if field.presence else "plain", field.type


def message_classes(root: Type) -> dict[Type, Any]:
    file = descriptor_pb2.FileDescriptorProto(name="contract.proto", syntax="proto3")
    names, pending = {root: "M0"}, [root]
    while pending:
        ty = pending.pop()
        declared = file.message_type.add(name=names[ty])
        for field in _members(ty) or []:
            slot, item = _slot(ty, field)
            own = declared.field.add(name=f"f{field.number}", number=field.number)
            own.label = _Declared.LABEL_REPEATED if slot == "repeated" else _Declared.LABEL_OPTIONAL
            if _members(item) is None:
                own.type = _SCALARS.get(kind_of(item), _Declared.TYPE_STRING)
            else:
                if item not in names:
                    names[item] = f"M{len(names)}"
                    pending.append(item)
                own.type, own.type_name = _Declared.TYPE_MESSAGE, f".{names[item]}"
            # A `oneof` of one field is how proto3 tells a zero from no value.
            if slot == "optional" or (kind_of(ty) == "union" and not declared.oneof_decl):
                declared.oneof_decl.add(name=f"o{len(declared.oneof_decl)}")
            if slot == "optional" or kind_of(ty) == "union":
                own.oneof_index = len(declared.oneof_decl) - 1
    pool: Any = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    return {ty: message_factory.GetMessageClass(pool.FindMessageTypeByName(name)) for ty, name in names.items()}


def _value(program: Program, ty: Type) -> str:
    if _members(ty) is not None:
        return program.call(ty, lambda: _message(program, ty), "v")
    match ty:
        case ("fixed", size):
            return f"{program.name(scalars.sized)}(v, {size})"
        case ("enum", cls):
            return f"({program.name(SYMBOLS[cls].by_number.get)}(v) or {program.unknown_symbol(cls)})"
    return "v" if ty in _PLAIN else program.parsed(ty)


def _message(program: Program, ty: Type) -> Lines:
    kind, members = kind_of(ty), _members(ty) or []
    if kind == "union":
        lines = ["which = x.WhichOneof('o0')"]
        for branch, field in branches_of(ty):
            read = [f"v = x.f{field.number}", *program.branch(branch, field, _value(program, field.type))]
            lines += [f"if which == 'f{field.number}':", *indented(read)]
        return [*lines, program.fail("the union has no branch that is known")]
    check = _check(program, members)
    if kind in scalars.PARSERS:
        micros = "nanos // 1000" if kind == "timestamp" else "nanos // 1000000 * 1000"
        return [
            "seconds, nanos = x.f1, x.f2",
            f"if not (seconds and nanos): {check}",
            f"if not 0 <= nanos < 1000000000: {program.fail('the nanoseconds are not within a second')}",
            f"return {program.after(scalars.EPOCH, f'seconds * 1000000 + {micros}')}",
        ]
    if kind not in ("record", "claim"):
        return [*_field(program, ty, members[0], "r", check), "return r"]
    lines = ["lacks = False"]
    for field in members:
        lines += program.field(field, _field(program, ty, field, f"r.{field.attribute}", "lacks = True"))
    return program.record(ty, [*lines, f"if lacks: {check}"])


def _field(program: Program, holder: Type, field: Field, target: str, if_absent: str) -> Lines:
    (slot, item), name = _slot(holder, field), f"f{field.number}"
    if slot == "repeated":
        given, absent = "v", "[]" if field.type[0] == "list" else "{}"
        value = program.call(("repeated", item), lambda: _repeated(program, item), "v")
    else:
        value, is_message = _value(program, item), _members(item) is not None
        given = f"x.HasField({name!r})" if is_message else f"v or x.HasField({name!r})" if slot == "optional" else "v"
        if kind_of(field.type) == "optional":
            absent = "None"
        elif field.default is None:
            absent = value if item in _PLAIN or kind_of(item) == "enum" else default(program, field)
        else:
            absent = value if item in _PLAIN and not field.presence else default(program, field)
    return [f"v = x.{name}", f"if {given}: {target} = {value}", f"else: {if_absent}; {target} = {absent}"]


def _repeated(program: Program, item: Type) -> Lines:
    # A slice is made in one call, where iterating takes one for each item and ends with an exception.
    if kind_of(item) == "entry":
        check = _check(program, _members(item) or [], "entry")
        loop = ["for entry in x[:]:", "    key, v = entry.f1, entry.f2", f"    {check}"]
        return program.entries(loop, item[1], _value(program, item[1]))
    return ["return x[:]"] if item in _PLAIN else program.items("for v in x[:]:", item, _value(program, item))


def _check(program: Program, members: list[Field], parsed: str = "x") -> str:
    return f"{program.name(_refuse_other_types)}({parsed}, {program.name({it.number: it for it in members})})"


def _refuse_other_types(parsed: Any, fields: dict[int, Field]) -> None:
    """The library sets aside a field that was written with another wire type, which would then read as absent."""
    unknown = unknown_fields.UnknownFieldSet(parsed)
    for index in range(len(unknown)):
        if field := fields.get(unknown[index].field_number):
            raise Fault("it was written as another type").in_field(field.name)


def _locate(classes: dict[Type, Any], ty: Type, data: memoryview, depth: int) -> Fault:
    """The library does not say where it failed, so each field is given to it alone."""
    if depth == MAX_DEPTH:
        return Fault(TOO_DEEP)
    fields = {field.number: (field, count()) for field in _members(ty) or []}
    unknown = (Field("", "bytes"), count())
    for number, whole, payload in _occurrences(data):
        field, indexes = fields.get(number, unknown)
        index = next(indexes)
        if payload is not None and _parses(classes[ty], whole):
            continue
        slot, item = _slot(ty, field)
        if payload is None:
            found = Fault(TRUNCATED)
        else:
            found = _locate(classes, item, payload, depth + 1) if item in classes else Fault(_DAMAGED)
        if slot == "repeated" and item in classes and kind_of(item) != "entry":
            found.in_item(index)
        return found.in_field(field.name)
    # Each field is sound by itself, so the library's own limit on nesting was met.
    return Fault(TOO_DEEP)


def _parses(cls: Any, data: memoryview) -> bool:
    try:
        cls.FromString(bytes(data))
    except message.DecodeError:
        return False
    return True


def _occurrences(data: memoryview) -> Iterator[tuple[int, memoryview, memoryview | None]]:
    """Each field's number, its bytes, and those after its length unless they are cut short."""
    while data:
        tag, start = _varint(data, 0)
        end = start + _FIXED_SIZES.get(tag & 7, 0)
        if tag & 7 == _VARINT:
            _, end = _varint(data, start)
        elif tag & 7 == _LENGTH:
            size, start = _varint(data, start)
            end = start + size
        yield tag >> 3, data[:end], data[start:end] if end <= len(data) else None
        data = data[end:]


def _varint(data: memoryview, start: int) -> tuple[int, int]:
    """Its value and its end, which is past the data's if it has none."""
    value = 0
    for index, byte in enumerate(data[start : start + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, start + index + 1
    return value, len(data) + 1
