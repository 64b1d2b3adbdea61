"""Runs a file of cases on generated code: see tests/vectors/README.md."""

from __future__ import annotations

import base64
import dataclasses
import datetime
import enum
import importlib
import json
import keyword
import math
import os
import sys
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

from contracts import (
    ClaimCheck,
    DecodeError,
    Decoder,
    Event,
    Key,
    Lookup,
    Message,
    SchemaId,
    Table,
)


def unhex(text: str | None) -> bytes | None:
    return None if text is None else bytes.fromhex(text)


def subclass(contract: str, base: type) -> Any:
    name, version = contract.split("@")
    module = importlib.import_module(f"contracts.{name}{'_' * keyword.iskeyword(name)}.v{version}")
    return next(it for it in vars(module).values() if base in getattr(it, "__bases__", ()))


def chain(error: BaseException | None) -> Iterator[str]:
    while error is not None:
        yield f"{error} {error!r}"
        error = error.__cause__ or error.__context__


@dataclasses.dataclass
class Run:
    case: dict[str, Any]
    lookup: Lookup | None

    def result(self) -> dict[str, object]:
        event = subclass(self.case["contract"], Event)
        if "key" in self.case:
            return {"key": self.shown(subclass(self.case["contract"], Key).decode(unhex(self.case["key"])))}
        decoder = Decoder(event, self.lookup)
        if "messages" not in self.case:
            decode, value = (decoder if self.lookup else event).decode, unhex(self.case["value"])
            first = self.shown(decode(value))
            # A frame that was seen before takes a shorter way.
            assert first == self.shown(decode(value))
            return {"event": first}
        table, changes = Table(event), []
        for sent in self.case["messages"]:
            headers = [(name, unhex(value)) for name, value in sent["headers"]]
            position = sent.get("partition"), sent.get("offset")
            change = table.apply(decoder.read(Message(unhex(sent["key"]), unhex(sent["value"]), headers, *position)))
            changes.append(None if change is None else type(change).__name__.lower())
        return {"changes": changes, "rows": [self.shown(list(row)) for row in table.items()]}

    def shown(self, value: Any) -> object:
        match value:
            case None | int() | str():
                return value
            case float():
                return value if math.isfinite(value) else json.dumps(value)
            case bytes():
                return base64.b64encode(value).decode()
            case Decimal():
                return f"{value:f}"
            case UUID():
                return str(value)
            case datetime.date() | datetime.time():
                return value.isoformat()
            case enum.Enum():
                return value.value
            case list():
                return [self.shown(item) for item in value]
            case dict():
                return {key: self.shown(item) for key, item in value.items()}
            case ClaimCheck():
                bodies, prefix, body = self.case.get("bodies", {}), value.uri[:-64], []
                if value.sha256 in bodies:
                    body = [self.shown(value.fetch(lambda uri: unhex(bodies.get(uri.removeprefix(prefix)))))]
                return [value.uri, value.sha256, value.size, *body]
        if isinstance(getattr(type(value), "branch", None), str):
            return {value.branch: self.shown(value.value)}
        return [self.shown(getattr(value, field.name)) for field in dataclasses.fields(value)]


def main() -> None:
    cases, schemas = Path(sys.argv[1]).read_bytes(), json.loads(Path(sys.argv[2]).read_bytes())

    def lookup(writer: SchemaId, _: str | None) -> str | None:
        name = f"{writer.value:016x}" if writer.kind == "fingerprint" else writer.value
        schema: str | None = schemas.get(f"{writer.kind}:{name}")
        return schema

    for case in map(json.loads, cases.splitlines()):
        has_lookup = case.get("registry", True) and "EVENTPACT_REGISTRY_URL" not in os.environ
        try:
            result = Run(case, lookup if has_lookup else None).result()
        except DecodeError as error:
            result = {"error": error.kind, "path": error.path, "message": str(error), "chain": list(chain(error))}
        print(json.dumps(result))


if __name__ == "__main__":
    main()
