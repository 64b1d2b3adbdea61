"""Reads JSON as eventpact writes it: today's fields in their order, with no spaces or escapes.

A regular expression checks and splits such text in less time than the parser takes to make dicts of it. It refuses
nothing: any other text, and any value that fails, is left to the parser, which alone reports errors.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from datetime import datetime
from itertools import count

from . import scalars
from .program import Lines, Program, in_range, indented
from .schema import Type, fields_of

# Recursive types end here too.
_MAX_DEPTH, _MAX_VALUES = 16, 1000
# A possessive repeat matches the same here, and gives up sooner on text that does not match.
_ALL = "*+" if sys.version_info >= (3, 11) else "*"
_TEXT = f'"([^"]{_ALL})"'
_INTEGER = "([1-9][0-9]{0,18}|0|-[1-9][0-9]{0,18})"
_NUMBER = r"((?:-?[1-9][0-9]{0,30}|0|-0(?=\.))(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,2})?)"
# `int` takes four times as long as this table.
_SMALL = {str(number): number for number in range(1000)}
_WITHOUT_CONTROLS = bytes.maketrans(bytes(range(32)), b" " * 32)

Convert = Callable[[Program, Type], str]


class _Irregular(Exception):
    """The type has a map, a union or a list inside a list, or is too large."""


def attempt(program: Program, ty: Type, convert: Convert) -> Lines:
    """Returns the record if `text`, whose bytes are `x`, has the usual form. `convert` types what the parser gives."""
    groups: list[str] = []
    try:
        pattern, lines = _Builder(program, convert).value(ty, "r", groups, 0, False)
    except _Irregular:
        return []
    match, plain = program.name(re.compile(pattern).fullmatch), program.name(_WITHOUT_CONTROLS)
    body = [f"[{', '.join(groups)}] = found.groups()", *lines, "return r"]
    return [
        f"if '\\\\' not in text and (found := {match}(text)) and x.translate({plain}) == x:",
        *indented(["try:", *indented(body), "except Exception: pass"]),
    ]


class _Builder:
    def __init__(self, program: Program, convert: Convert) -> None:
        self._program, self._convert, self._numbers = program, convert, count()

    def value(self, ty: Type, target: str, groups: list[str], depth: int, is_in_list: bool) -> tuple[str, Lines]:
        """The pattern, and lines that set `target`. The variables of its groups are added to `groups`."""
        number = next(self._numbers)
        if depth == _MAX_DEPTH or number == _MAX_VALUES:
            raise _Irregular
        own = f"v{number}"
        match ty:
            case ("record" | "claim", _):
                members, lines = [], []
                for field in fields_of(ty):
                    pattern, more = self.value(field.type, f"{own}.{field.attribute}", groups, depth + 1, is_in_list)
                    members.append(f'"{re.escape(field.name)}":{pattern}')
                    lines += more
                return rf"\{{{','.join(members)}\}}", [*self._program.filled(ty, own, lines), f"{target} = {own}"]
            case ("optional", inner):
                groups.append(own)
                pattern, lines = self.value(inner, target, groups, depth + 1, is_in_list)
                return f"(?:(null)|{pattern})", [f"if {own}: {target} = None", "else:", *indented(lines)]
            case ("list", inner) if not is_in_list:
                groups.append(own)
                return rf"\[([^\]]{_ALL})\]", self._items(inner, own, target, depth + 1)
            case ("list" | "map" | "union", _):
                raise _Irregular
        groups.append(own)
        return self._scalar(ty, own, target)

    def _scalar(self, ty: Type, text: str, target: str) -> tuple[str, Lines]:
        name = self._program.name
        match ty:
            case "string":
                return _TEXT, [f"{target} = {text}"]
            case "bool":
                return "(true|false)", [f"{target} = {text} == 'true'"]
            case "int32" | "int64":
                large = f"v if {in_range(f'(v := int({text}))', ty)} else fail('too large')"
                return _INTEGER, [f"{target} = {name(_SMALL.get)}({text}) or ({large})"]
            case "float32" | "float64":
                return _NUMBER, [f"v = {text}.encode()", f"{target} = {self._convert(self._program, ty)}"]
            case "timestamp":
                instant = f"{name(datetime.fromisoformat)}({text} + '+00:00')"
                return f'"({scalars.USUAL_LOCAL})Z"', [f"{target} = {instant}"]
            case ("decimal", precision, scale):
                usual = scalars.decimals(precision, scale).usual
                return f'"({usual})"', [f"{target} = {self._program.usual_decimal(ty, text)}"]
        return _TEXT, [f"v = {text}", f"{target} = {self._convert(self._program, ty)}"]

    def _items(self, ty: Type, text: str, target: str, depth: int) -> Lines:
        """The last group takes the rest as soon as an item does not match, so no text is passed over."""
        groups: list[str] = []
        pattern, lines = self.value(ty, "item", groups, depth, True)
        find = self._program.name(re.compile(f"{pattern},|(.+)", re.DOTALL).findall)
        return [
            f"{target} = items = []",
            f"for {', '.join([*groups, 'rest'])} in {text} and {find}({text} + ','):",
            *indented(["if rest: raise ValueError", *lines, "items.append(item)"]),
        ]
