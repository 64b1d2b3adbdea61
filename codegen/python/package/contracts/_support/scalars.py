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
MICROSECOND = timedelta(microseconds=1)
_FLOAT32 = Struct("<f")

_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_HOUR = "(?:[01][0-9]|2[0-3])"
_HEX = "[0-9a-fA-F]"
_HYPHENATED = f"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}"
_date = re.compile(_DAY).fullmatch
_time = re.compile(rf"({_HOUR}):([0-5][0-9])(?::([0-5][0-9]|60)(?:\.([0-9]+))?)?").fullmatch
_instant = re.compile(rf"(.{{19}}(?:\.[0-9]+)?)(?:[Zz]|([+-])({_HOUR}):([0-5][0-9]))").fullmatch
# Every version's `fromisoformat` reads these forms, which are the ones that eventpact writes.
_USUAL_TIME = rf"{_HOUR}:[0-5][0-9]:[0-5][0-9](?:\.[0-9]{{6}}|\.[0-9]{{3}}|)"
USUAL_LOCAL = f"{_DAY}T{_USUAL_TIME}"
_usual_time = re.compile(_USUAL_TIME).fullmatch
_usual_local = re.compile(USUAL_LOCAL).fullmatch
_usual_instant = re.compile(f"{USUAL_LOCAL}Z").fullmatch
_uuid = re.compile(rf"{_HYPHENATED}|{_HEX}{{32}}|\{{{_HYPHENATED}\}}|urn:uuid:{_HYPHENATED}").fullmatch
_number = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,10})?").fullmatch


def parse_uuid(text: str) -> UUID:
    return UUID(text) if _uuid(text) else fail("not a UUID")


def parse_date(text: str) -> date:
    return date.fromisoformat(text) if _date(text) else fail('not a date such as "2024-01-15"')


def parse_time(text: str) -> time:
    if _usual_time(text):
        return time.fromisoformat(text)
    hour, minute, second, fraction = (_time(text) or fail('not a time such as "12:00:00"')).groups("0")
    if second == "60":
        second, fraction = "59", "999999"
    return time(int(hour), int(minute), int(second), int(fraction[:6].ljust(6, "0")))


def parse_local_timestamp(text: str) -> datetime:
    if _usual_local(text):
        return datetime.fromisoformat(text)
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


def float32(exact: int | str) -> float:
    """The nearest one. It is reached through a double, which must not land halfway between two by its own rounding."""
    double = float(exact)
    if double and (math.frexp(double)[0] * 2**25).is_integer():
        side = Decimal(exact).compare(Decimal.from_float(double))
        double = math.nextafter(double, float(side) * math.inf) if side else double
    nearest: float = _FLOAT32.unpack(_FLOAT32.pack(double))[0]
    return nearest


def time_of_micros(micros: int) -> time:
    return (LOCAL_EPOCH + timedelta(0, 0, micros)).time() if 0 <= micros < 86_400_000_000 else fail("not a time of day")


class Decimals:
    """The values of one decimal type. They never round, whatever the thread's decimal context is."""

    def __init__(self, precision: int, scale: int) -> None:
        whole = f"[0-9]{{1,{precision - scale}}}" if precision > scale else "0"
        fraction = rf"\.[0-9]{{{scale}}}" if scale else ""
        self.usual = f"-?{whole}{fraction}"
        """The pattern of text that `of_usual` may be given."""
        self._limit: int = 10**precision
        self._unit = Decimal(f"1E-{scale}")
        self._context = Context(precision, Emin=MIN_EMIN, Emax=MAX_EMAX, clamp=0, traps=[Inexact, InvalidOperation])
        self.of_usual = self._context.create_decimal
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
