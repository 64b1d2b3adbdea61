"""The package of ./project as a program uses it. mypy checks each `assert_type`."""

from __future__ import annotations

import copy
import dataclasses
import decimal
import importlib
import json
import pickle
import sys
import unittest
import warnings
from io import BytesIO
from typing import Any

import confluent_kafka
import contracts
import fastavro
from confluent_kafka.serialization import MessageField, SerializationContext
from contracts import DecodeError, Decoder, Delete, Insert, Message, Table, Update
from contracts._support.roots import ROOTS
from contracts.class_ import v1 as awkward
from contracts.order import v1 as order
from contracts.order.v1 import Order, OrderEnvelope, OrderKey
from typing_extensions import assert_never, assert_type

SCHEMA = next(iter(ROOTS[OrderEnvelope].format.writers.values()))
STATE = {"id": 7, "total": decimal.Decimal("1234567890.50"), "payment": 3, "weight": 0, "note": None}
AWKWARD = {
    "self": 1,
    "from": "mro",
    "decode": {"branch": "b"},
    "mro": {"value": "v"},
    "__class__": True,
    "str": "s",
    "field": "hunter2",
}


def avro(op: str, before: object = None, after: object = None, schema: str = SCHEMA) -> bytes:
    body = BytesIO()
    fastavro.schemaless_writer(body, json.loads(schema), {"op": op, "before": before, "after": after})
    return b"\0\0\0\0\1" + body.getvalue()


def awkward_event(**changes: object) -> awkward.Class:
    event = assert_type(awkward.Class.decode(json.dumps(AWKWARD | changes).encode()), awkward.Class | None)
    assert event
    return event


class Records(unittest.TestCase):
    def test_awkward_names_and_text(self) -> None:
        event = awkward_event()
        self.assertEqual((event.self, event.from_, event.class_, event.str), (1, awkward.True_.MRO, True, "s"))
        self.assertEqual((event.decode_.branch, event.mro_.value, event.list), ("branch", "v", ["'\"\\\n"]))
        self.assertEqual(awkward.Class.__doc__, 'It ends a docstring: """ \\N{x} \u200b {{x}} \\')
        self.assertEqual((awkward.CONTRACT, awkward.VERSION, awkward.TOPIC), ("class", 1, "class"))

    def test_an_event_is_an_ordinary_frozen_dataclass(self) -> None:
        event = awkward_event()
        self.assertIs(type(event), awkward.Class)
        self.assertRaises(dataclasses.FrozenInstanceError, setattr, event, "str", "other")
        self.assertEqual([pickle.loads(pickle.dumps(event)), copy.deepcopy(event)], [event, event])
        self.assertNotIn("hunter2", repr(event))

    def test_events_share_no_default(self) -> None:
        awkward_event().dict["doc"].append(2)
        self.assertEqual(awkward_event().dict, {"doc": [1]})

    def test_other_spellings_of_an_instant(self) -> None:
        for text in ["2024-01-15T13:30:00.5+01:30", "2024-01-15t12:00:00.500000999z"]:
            self.assertEqual(str(awkward_event(datetime=text).datetime), "2024-01-15 12:00:00.500000+00:00")

    def test_an_error_has_no_cause_that_could_quote_the_value(self) -> None:
        faults: list[dict[str, object]] = [
            {"datetime": "2024-01-15T12:00:00"},
            {"datetime": "2024-13-15T12:00:00Z"},
            {"date": "20240115"},
            {"field": "hunter2\ud800"},
            {"former": "hunter2"},
            {"key": 1e39},
        ]
        for changes in faults:
            with self.subTest(changes), self.assertRaises(DecodeError) as raised:
                awkward_event(**changes)
            error = raised.exception
            self.assertEqual((error.kind, error.__context__, error.__cause__), ("malformed", None, None))
            self.assertEqual(str(pickle.loads(pickle.dumps(error))), str(error))

    def test_a_path_has_indexes_and_keys(self) -> None:
        with self.assertRaises(DecodeError) as raised:
            awkward_event(dict={"a": [1, "2"]})
        self.assertEqual(str(raised.exception), '`dict["a"][1]`: not a valid int32')

    def test_a_deprecated_version_warns_when_it_is_imported(self) -> None:
        sys.modules.pop("contracts.internal.v1", None)
        with self.assertWarnsRegex(DeprecationWarning, "internal@1 is deprecated.*2999-01-01"):
            importlib.import_module("contracts.internal.v1")

    def test_a_protobuf_field_of_another_wire_type_is_not_taken_for_zero(self) -> None:
        with warnings.catch_warnings(record=True):
            from contracts.internal.v1 import Internal
        self.assertEqual(Internal.decode(b"\x08\x01\x7a\x00"), Internal(1, 0, {}))
        with self.assertRaisesRegex(DecodeError, "`count`: it was written as another type"):
            Internal.decode(b"\x08\x01\x12\x01x")


class Decoding(unittest.TestCase):
    def setUp(self) -> None:
        self.decoder = Decoder(OrderEnvelope, schema_ids=[1])

    def test_keys_states_and_branches_are_typed(self) -> None:
        table = Table(OrderEnvelope)
        received = self.decoder.read(Message(b"7", avro("INSERT", after=STATE)))
        change = assert_type(table.apply(received), Insert[Order] | Update[Order] | Delete[Order] | None)
        state = assert_type(table[assert_type(received.key, OrderKey)], Order)
        assert_type(state.note, contracts.ClaimCheck[order.OrderNoteBody] | None)
        self.assertEqual(change, Insert(state))
        match state.payment:
            case order.PaymentPoints(points):
                self.assertEqual((assert_type(points, int), state.payment.branch), (3, "points"))
            case order.PaymentCard():
                self.fail()
            case _:
                assert_never(state.payment)

    def test_changes_and_forgetting(self) -> None:
        table, sequence = Table(OrderEnvelope), [("eventpact-sequence", b"5")]
        update = self.decoder.read(Message(b"7", avro("UPDATE", STATE, STATE | {"payment": "visa"}), sequence))
        change = update.change()
        assert isinstance(change, Update)
        self.assertEqual(change.changed_fields(), ["payment"])
        self.assertEqual([table.apply(update), table.apply(update)], [Insert(change.after), None])
        table.retain(lambda key, _: key.id != 7)
        self.assertEqual((len(table), table.apply(update)), (0, Insert(change.after)))

    def test_confluent_kafka(self) -> None:
        value = avro("INSERT", after=STATE)
        headers: Any = [("__value_schema_id", value[:5])]
        event = self.decoder(value[5:], SerializationContext("order", MessageField.VALUE, headers))
        self.assertEqual(event, self.decoder(value, SerializationContext("order", MessageField.VALUE)))
        self.assertEqual(self.decoder.key(b"7", SerializationContext("order", MessageField.KEY)), OrderKey(7))
        received = self.decoder.read(confluent_kafka.Message("order", 2, 9, b"7", value[5:], headers))
        self.assertEqual((received.event, received.partition, received.offset), (event, 2, 9))

    def test_the_threads_decimal_context_rounds_nothing(self) -> None:
        value = avro("INSERT", after=STATE)
        with decimal.localcontext(decimal.Context(prec=3)):
            event = self.decoder.decode(value)
        self.assertEqual(event and event.after and str(event.after.total), "1234567890.50")

    def test_a_learnt_schema_replaces_the_last_and_a_long_rounds_once(self) -> None:
        decoder, older = Decoder(OrderEnvelope, lambda *_: SCHEMA), SCHEMA.replace('"float"', '"long"')
        decoder.decode(avro("DELETE"))
        decoder.learn(1, older)
        event = decoder.decode(avro("INSERT", after=STATE | {"weight": 2**60 + 2**36 + 1}, schema=older))
        self.assertEqual(event and event.after and event.after.weight, 2**60 + 2**37)

    def test_a_writers_schema_cannot_make_work_out_of_no_bytes(self) -> None:
        doubled: object = {"type": "record", "name": "R0", "fields": []}
        for level in range(1, 60):
            fields = [{"name": "a", "type": doubled}, {"name": "b", "type": f"R{level - 1}"}]
            doubled = {"type": "record", "name": f"R{level}", "fields": fields}
        schema = json.loads(SCHEMA)
        schema["fields"].append({"name": "')\nraise SystemExit #", "type": doubled})
        with self.assertRaisesRegex(DecodeError, "more values than the bytes can hold"):
            Decoder(OrderEnvelope, lambda *_: json.dumps(schema)).decode(avro("DELETE"))

    def test_a_look_up_that_raises_is_unavailable(self) -> None:
        schemas: dict[object, str] = {}
        with self.assertRaises(DecodeError) as raised:
            Decoder(OrderEnvelope, lambda writer, _: schemas[writer]).decode(avro("DELETE"))
        self.assertEqual(raised.exception.kind, "unavailable")

    def test_a_store_is_asked_only_for_a_bodys_uri_and_its_failure_is_unavailable(self) -> None:
        stored: dict[str, bytes] = {}
        for prefix, kind in ("eventpact://a.order.v1/", "unavailable"), ("eventpact://../", "malformed"):
            with self.assertRaises(DecodeError) as raised:
                contracts.ClaimCheck(prefix + "0" * 64, "", 0, order.OrderNoteBody).fetch(lambda uri: stored[uri])
            self.assertEqual(raised.exception.kind, kind)
