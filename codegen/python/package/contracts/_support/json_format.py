"""JSON and text keys, over the standard library's parser. Every format reads its defaults here."""

from __future__ import annotations

import json
import math
import re
from contextlib import suppress
from typing import Any

from . import json_pattern, scalars
from .errors import Fault, fail
from .program import MISSING, Lines, Program, in_range, indented
from .roots import Format, Reader
from .schema import FIELDS, SYMBOLS, Field, Type, branches_of, fields_of, kind_of, label

# A number with a fraction or an exponent stays as its bytes, so that it is not rounded before its type is known.
_raw_decode = json.JSONDecoder(
    parse_float=str.encode, parse_constant=lambda _: fail("not JSON: it has no NaN or Infinity")
).raw_decode
_is_zero = re.compile("-?[0.]+(?:[eE].*)?").fullmatch
_has_surrogate = re.compile(r"\\u[dD][89a-fA-F]").search
_is_integer = re.compile("[+-]?[0-9]{1,19}").fullmatch


class Json(Format):
    def compile(self, cls: type, writer: str | None) -> Reader:
        program, ty = Program(), ("record", cls)
        parsed = [f"v = {program.name(_parse)}(text)", f"return {_value(program, ty)}"]
        return program.finish(["text = x.decode()", *json_pattern.attempt(program, ty, _value), *parsed])


class Text(Format):
    """A key that is the text of its only field, or a JSON array of several."""

    def compile(self, cls: type, writer: str | None) -> Reader:
        program = Program()
        members = f"v = {program.name(_key_members)}(x, {program.name(FIELDS[cls])})"
        return program.finish([members, f"return {_value(program, ('record', cls))}"])


def default(program: Program, field: Field) -> str:
    """What a field that is absent reads as. It is made anew each time, since lists and maps can be changed."""
    text = field.default
    if text is None:
        return "None" if kind_of(field.type) == "optional" else program.fail(MISSING)
    key = ("default", field.type, text)
    return program.call(key, lambda: ["v = x", f"return {_value(program, field.type)}"], program.name(_parse(text)))


def _parse(text: str) -> Any:
    text = text.strip(" \t\r\n")
    try:
        value, end = _raw_decode(text)
    except json.JSONDecodeError as error:
        cause = "a byte order mark" if text.startswith("\ufeff") else error.msg.removesuffix(" at")
        raise Fault(f"not JSON: {cause} at character {error.pos}") from None
    if end != len(text):
        fail("not JSON: text follows the value")
    if "\\" in text and _has_surrogate(text):
        # The parser lets half a pair through, and such a string fails only when it is printed or stored.
        json.dumps(value, ensure_ascii=False, default=repr).encode()
    return value


def _key_members(body: bytes, fields: list[Field]) -> dict[str, object]:
    parts = [body.decode()] if len(fields) == 1 else _parse(body.decode())
    if type(parts) is not list or len(parts) != len(fields) or any(type(part) not in (str, int) for part in parts):
        fail(f"not a JSON array of {len(fields)} strings and integers")
    return {
        field.name: int(text) if field.type in ("int32", "int64") and _is_integer(text) else text
        for field, text in zip(fields, map(str, parts), strict=True)
    }


def _float(value: Any, is_single: bool) -> float:
    text = value.decode() if type(value) is bytes else str(value) if type(value) is int else fail("not a number")
    number = scalars.float32(text) if is_single else float(text)
    return number if math.isfinite(number) and (number or _is_zero(text)) else fail("the number is out of range")


def _whole(value: Any) -> int | None:
    """JSON Schema counts `1.0` and `1e2` as integers."""
    with suppress(Fault):
        return int(scalars.decimals(19, 0).parse(value.decode())) if type(value) is bytes else None
    return None


def _renamed(members: dict[str, object], names: list[str]) -> str:
    given = [name for name in names if name in members]
    return (given or names)[0] if len(given) < 2 else fail("it is given under two of its names")


def _value(program: Program, ty: Type) -> str:
    wrong = program.fail(f"not a valid {label(ty)}")
    match ty:
        case "bool":
            return f"(v if v is True or v is False else {wrong})"
        case "string":
            return f"(v if type(v) is str else {wrong})"
        case "int32" | "int64":
            is_integer = f"(type(v) is int or (v := {program.name(_whole)}(v)) is not None)"
            return f"(v if {is_integer} and {in_range('v', ty)} else {wrong})"
        case "float32" | "float64":
            return f"{program.name(_float)}(v, {ty == 'float32'})"
        case "bytes":
            return f"{program.name(scalars.parse_base64)}(v)"
        case ("fixed", size):
            return f"{program.name(scalars.sized)}({_value(program, 'bytes')}, {size})"
        case ("optional", inner):
            return f"(None if v is None else {_value(program, inner)})"
        case ("enum", cls):
            known, unknown = program.name(SYMBOLS[cls].by_name.get), program.unknown_symbol(cls)
            return f"({known}(v) or ({unknown} if type(v) is str else {wrong}))"
        case ("list" | "map" | "union" | "record" | "claim", _):
            return program.call(("json", ty), lambda: _container(program, ty), "v")
    return program.parsed(ty)


def _container(program: Program, ty: Type) -> Lines:
    kind, inner = ty
    if kind == "list":
        check = f"if type(x) is not list: {program.fail('not an array')}"
        return [check, *program.items("for v in x:", inner, _value(program, inner))]
    lines = [f"if type(x) is not dict: {program.fail('not an object')}"]
    if kind == "map":
        return lines + program.entries(["for key, v in x.items():"], inner, _value(program, inner))
    if kind == "union":
        for branch, field in branches_of(ty):
            read = [f"v = x[{field.name!r}]", *program.branch(branch, field, _value(program, field.type))]
            lines += [f"if len(x) == 1 and {field.name!r} in x:", *indented(read)]
        return [*lines, program.fail("a union has exactly one key, which is a known branch")]
    fields = fields_of(ty)
    members = [line for field in fields for line in program.field(field, _member(program, field, fields))]
    return lines + program.record(ty, members)


def _member(program: Program, field: Field, fields: list[Field]) -> Lines:
    aliases = [alias for alias in field.aliases if all(other.name != alias for other in fields)]
    name = f"{program.name(_renamed)}(x, {[field.name, *aliases]!r})" if aliases else repr(field.name)
    return [
        f"try: v = x[{name}]",
        f"except KeyError: r.{field.attribute} = {default(program, field)}",
        f"else: r.{field.attribute} = {_value(program, field.type)}",
    ]
