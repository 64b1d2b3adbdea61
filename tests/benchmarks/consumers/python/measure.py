"""Prints the times that ../run.py describes. The code by hand fills slotted dataclasses, and checks nothing."""

from __future__ import annotations

import importlib
import json
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, make_dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from enum import Enum
from io import BytesIO
from pathlib import Path
from typing import Any

import fastavro
from contracts._support.protobuf_format import message_classes
from contracts._support.roots import ROOTS

Decode = Callable[[bytes], Any]
ROUNDS, MESSAGES_IN_A_ROUND = 41, 1000
EPOCH = datetime.fromisoformat("1970-01-01T00:00:00Z")


class Status(Enum):
    UNKNOWN = 1
    ACTIVE = 2
    RETIRED = 3


NAMED, NUMBERED = {it.name: it for it in Status}, {it.value: it for it in Status}
ITEM = ["id", "name", "description", "brand", "sku", "status", "price", "stock", "published", "updated_at"]
Item = make_dataclass("Item", ITEM, slots=True)
Order = make_dataclass("Order", ["id", "customer", "status", "placed_at", "lines"], slots=True)


@dataclass(slots=True)
class Line:
    sku: str
    quantity: int
    price: Decimal


def avro(event: type) -> tuple[Decode, Decode, Decode]:
    own = ROOTS[event].format
    schema, read = fastavro.parse_schema(json.loads(own.writers[own.current])), fastavro.schemaless_reader

    def item(value: bytes) -> object:
        x: Any = read(BytesIO(value[10:]), schema)
        x["status"] = NAMED[x["status"]]
        return Item(*x.values())

    def order(value: bytes) -> object:
        x: Any = read(BytesIO(value[10:]), schema)
        lines = [Line(it["sku"], it["quantity"], it["price"]) for it in x["lines"]]
        return Order(x["id"], x["customer"], NAMED[x["status"]], x["placed_at"], lines)

    return lambda value: read(BytesIO(value[10:]), schema), item, order


def protobuf(event: type) -> tuple[Decode, Decode, Decode]:
    # The library's own class, with each field named after its number.
    read = message_classes(("record", event))["record", event].FromString

    def instant(x: Any) -> datetime:
        return EPOCH + timedelta(0, x.f1, x.f2 // 1000)

    def item(value: bytes) -> object:
        x = read(value[6:])
        description = x.f3 if x.HasField("f3") else None
        return Item(x.f1, x.f2, description, x.f4, x.f5, NUMBERED[x.f6], Decimal(x.f7), x.f8, x.f9, instant(x.f10))

    def order(value: bytes) -> object:
        x = read(value[6:])
        return Order(x.f1, x.f2, NUMBERED[x.f3], instant(x.f4), [Line(it.f1, it.f2, Decimal(it.f3)) for it in x.f5])

    return lambda value: read(value[6:]), item, order


def fields_read(event: type, kind: str) -> Decode:
    """Protobuf's parser makes a Python value only when its field is read. This reads each once, and converts none."""
    read = message_classes(("record", event))["record", event].FromString

    def item(value: bytes) -> object:
        x = read(value[6:])
        at = x.f10
        return x.f1, x.f2, x.f3, x.f4, x.f5, x.f6, x.f7, x.f8, x.f9, at.f1, at.f2

    def order(value: bytes) -> object:
        x = read(value[6:])
        at = x.f4
        return x.f1, x.f2, x.f3, at.f1, at.f2, [(it.f1, it.f2, it.f3) for it in x.f5[:]]

    return item if kind == "item" else order


def plain_json(_: type) -> tuple[Decode, Decode, Decode]:
    def item(value: bytes) -> object:
        x = json.loads(value[5:].decode())
        x["status"], x["price"] = NAMED[x["status"]], Decimal(x["price"])
        x["updated_at"] = datetime.fromisoformat(x["updated_at"])
        return Item(*x.values())

    def order(value: bytes) -> object:
        x = json.loads(value[5:].decode())
        lines = [Line(it["sku"], it["quantity"], Decimal(it["price"])) for it in x["lines"]]
        return Order(x["id"], x["customer"], NAMED[x["status"]], datetime.fromisoformat(x["placed_at"]), lines)

    return lambda value: json.loads(value[5:].decode()), item, order


def nanoseconds(decode: Decode, messages: list[bytes]) -> float:
    started = time.process_time_ns()
    for message in messages:
        decode(message)
    return (time.process_time_ns() - started) / len(messages)


def main() -> None:
    for kind in ["item", "order"]:
        for form, baselines in {"avro": avro, "protobuf": protobuf, "json": plain_json}.items():
            name = f"{kind}_{form}"
            event = getattr(importlib.import_module(f"contracts.{name}.v1"), name.title().replace("_", ""))
            messages = [bytes.fromhex(line) for line in Path(sys.argv[1], f"messages/{name}.hex").read_text().split()]
            bare, item, order = baselines(event)
            ways = {"typed": event.decode, "bare": bare, "by_hand": item if kind == "item" else order}
            if form == "protobuf":
                ways["bare_with_fields_read"] = fields_read(event, kind)
            for message in messages:
                typed, by_hand = (repr(ways[way](message)).partition("(")[2] for way in ["typed", "by_hand"])
                assert typed.replace("'ACTIVE'", "2") == by_hand, (typed, by_hand)
            messages *= MESSAGES_IN_A_ROUND // len(messages)
            rounds = [{way: nanoseconds(decode, messages) for way, decode in ways.items()} for _ in range(ROUNDS)]
            print(json.dumps({"contract": name, **{way: statistics.median(it[way] for it in rounds) for way in ways}}))


if __name__ == "__main__":
    main()
