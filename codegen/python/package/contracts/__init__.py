"""Typed readers of event contracts. Each version has a module, such as `contracts.item.v1`."""

from ._support.claims import ClaimCheck, Store
from ._support.decoder import Decoder, Event, Key
from ._support.errors import DecodeError, SchemaId
from ._support.messages import Change, Delete, Insert, Message, Received, Update
from ._support.registry import Lookup, Registry
from ._support.table import Table

__all__ = [
    "Change",
    "ClaimCheck",
    "DecodeError",
    "Decoder",
    "Delete",
    "Event",
    "Insert",
    "Key",
    "Lookup",
    "Message",
    "Received",
    "Registry",
    "SchemaId",
    "Store",
    "Table",
    "Update",
]
