"""Exact values from the text of JSON, Protobuf strings and keys, and from the counts of the binary formats.

The standard library's parsers take more spellings than the other languages' do, and differ between versions of Python,
so a pattern comes first. Each function raises an exception for what is not valid.
"""

from __future__ import annotations

import math
import re
from base64 import b64decode, b64encode
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, Inexact, InvalidOperation
from functools import cache
from struct import Struct
from uuid import UUID

from .errors import fail

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
LOCAL_EPOCH = EPOCH.replace(tzinfo=None)
_FLOAT32 = Struct("<f")

_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_HOUR = "(?:[01][0-9]|2[0-3])"
_HEX = "[0-9a-fA-F]"
_HYPHENATED = f"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}"
_date = re.compile(_DAY).fullmatch
_time = re.compile(rf"({_HOUR}):([0-5][0-9])(?::([0-5][0-9]|60)(?:\.([0-9]+))?)?").fullmatch
_instant = re.compile(rf"(.{{19}}(?:\.[0-9]+)?)(?:[Zz]|([+-])({_HOUR}):([0-5][0-9]))").fullmatch
_usual_instant = re.compile(rf"{_DAY}T{_HOUR}:[0-5][0-9]:[0-5][0-9](?:\.[0-9]{{6}}|\.[0-9]{{3}}|)Z").fullmatch
_uuid = re.compile(rf"{_HYPHENATED}|{_HEX}{{32}}|\{{{_HYPHENATED}\}}|urn:uuid:{_HYPHENATED}").fullmatch
_number = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,10})?").fullmatch


def parse_uuid(text: str) -> UUID:
    return UUID(text) if _uuid(text) else fail("not a UUID")


def parse_date(text: str) -> date:
    return date.fromisoformat(text) if _date(text) else fail('not a date such as "2024-01-15"')


def parse_time(text: str) -> time:
    hour, minute, second, fraction = (_time(text) or fail('not a time such as "12:00:00"')).groups("0")
    if second == "60":
        second, fraction = "59", "999999"
    return time(int(hour), int(minute), int(second), int(fraction[:6].ljust(6, "0")))


def parse_local_timestamp(text: str) -> datetime:
    if text[10:11] not in ("T", "t", " "):
        fail('not a timestamp such as "2024-01-15T12:00:00"')
    return datetime.combine(parse_date(text[:10]), parse_time(text[11:]))


def parse_timestamp(text: str) -> datetime:
    if _usual_instant(text):
        return datetime.fromisoformat(text[:-1] + "+00:00")
    found = _instant(text) or fail('not a timestamp with a zone, such as "2024-01-15T12:00:00Z"')
    local, sign, hours, minutes = found.groups("0")
    offset = timedelta(hours=int(hours), minutes=int(minutes))
    return (parse_local_timestamp(local) + (offset if sign == "-" else -offset)).replace(tzinfo=timezone.utc)


def parse_timestamp_millis(text: str) -> datetime:
    instant = parse_timestamp(text)
    finer = instant.microsecond % 1000
    return instant - timedelta(0, 0, finer) if finer else instant


def parse_base64(text: str) -> bytes:
    data = b64decode(text + "=" * (-len(text) % 4))
    # The library skips other characters, and ignores bits that are left over.
    return data if b64encode(data).decode().startswith(text) else fail("not base64")


def sized(data: bytes, size: int) -> bytes:
    return data if len(data) == size else fail(f"not exactly {size} byte(s)")


def float32(number: float) -> float:
    nearest: float = _FLOAT32.unpack(_FLOAT32.pack(number))[0]
    return nearest


def float32_of_integer(number: int) -> float:
    # A plain conversion rounds twice. Here the bits that a double would lose leave a trace in its last one.
    size = abs(number)
    if size >> 53 and size & 0x7FF:
        size = size & ~0x7FF | 0x800
    return float32(math.copysign(size, number))


def time_of_micros(micros: int) -> time:
    return (LOCAL_EPOCH + timedelta(0, 0, micros)).time() if 0 <= micros < 86_400_000_000 else fail("not a time of day")


class Decimals:
    """The values of one decimal type. They never round, whatever the thread's decimal context is."""

    def __init__(self, precision: int, scale: int) -> None:
        whole = f"[0-9]{{1,{precision - scale}}}" if precision > scale else "0"
        fraction = rf"\.[0-9]{{{scale}}}" if scale else ""
        self.is_usual = re.compile(whole + fraction).fullmatch
        """Whether `Decimal(text)` needs no other check."""
        self._limit: int = 10**precision
        self._unit = Decimal(f"1E-{scale}")
        self._context = Context(precision, Emin=MIN_EMIN, Emax=MAX_EMAX, clamp=0, traps=[Inexact, InvalidOperation])
        self._unfit = f"the value does not fit decimal({precision}, {scale}), which never rounds"

    def parse(self, text: str) -> Decimal:
        if not _number(text):
            fail('not a decimal number such as "-12.50"')
        try:
            value = self._context.quantize(Decimal(text), self._unit)
        except ArithmeticError:
            fail(self._unfit)
        return value or value.copy_abs()

    def of_bytes(self, data: bytes, added_digits: int) -> Decimal:
        """`added_digits` is how far this type's scale is above the writer's."""
        unscaled, lost = int.from_bytes(data, "big", signed=True), 0
        if added_digits > 0:
            unscaled *= 10**added_digits
        elif added_digits < 0:
            unscaled, lost = divmod(unscaled, 10**-added_digits)
        if lost or abs(unscaled) >= self._limit:
            fail(self._unfit)
        return self._context.multiply(unscaled, self._unit)


decimals = cache(Decimals)

PARSERS: dict[str, Callable[[str], object]] = {
    "uuid": parse_uuid,
    "date": parse_date,
    "time": parse_time,
    "timestamp": parse_timestamp,
    "timestamp_millis": parse_timestamp_millis,
    "local_timestamp": parse_local_timestamp,
}
