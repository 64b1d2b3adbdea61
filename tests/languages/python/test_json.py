"""The two ways of reading JSON agree, and both keep numbers exact."""

from __future__ import annotations

import random
import re
import unittest
from unittest import mock

from contracts import DecodeError
from contracts.flat.v1 import Flat

USUAL = (
    '{"id":9223372036854775807,"parts":[{"name":"é,{","count":2147483647,"price":"-0.00"},'
    '{"name":"","count":null,"price":"-12.50"}],"marks":[true,null,false],"blanks":[{},{}],'
    '"main":{"name":"a]","count":0,"price":"1.00"},"size":"L","at":"2024-02-29T23:59:59.120Z","day":"2024-01-15",'
    '"weight":0.1,"ratio":-1e-7,"note":{"uri":"u","sha256":"ab","size":12}}'
)
# What follows the value keeps the pattern from matching.
ENDS = ("", " ")


def outcome(text: str) -> str:
    try:
        return repr(Flat.decode(text.encode()))
    except DecodeError as error:
        return f"{error.kind} at {error.path}"


def values(name: str, number: str) -> list[object]:
    text = re.sub(f'"{name}":[^,]*', f'"{name}":{number}', USUAL)
    return [getattr(Flat.decode((text + end).encode()), name) for end in ENDS]


class Json(unittest.TestCase):
    def test_usual_text_needs_no_parser(self) -> None:
        parsed = Flat.decode(f"{USUAL} ".encode())
        with mock.patch("contracts._support.json_format._raw_decode", side_effect=ValueError):
            self.assertEqual(Flat.decode(USUAL.encode()), parsed)
            self.assertEqual(outcome(f"{USUAL} "), "malformed at ")
        self.assertEqual(parsed and str(parsed.parts[0].price), "0.00")

    def test_changed_text_reads_as_the_parser_reads_it(self) -> None:
        rng, pieces = random.Random(1), ["", *'"\\{}[],:-+.019eZ \n\0٣', "null", "{}", '\\"', "\\u0041"]
        for _ in range(10_000):
            text = USUAL
            for _ in range(rng.randint(1, 2)):
                at = rng.randrange(len(text))
                text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 1, 1, 4]) :]
            self.assertEqual(outcome(text), outcome(f"{text} "), text)

    def test_a_float32_is_rounded_once(self) -> None:
        # The nearest double of each lies halfway between two of them.
        self.assertEqual(values("weight", "7.038531e-26"), [7.038530691851209e-26] * 2)
        self.assertEqual(values("weight", "16777217.0000000001"), [16777218.0] * 2)
        self.assertEqual(values("weight", "16777217"), [16777216.0] * 2)

    def test_an_integer_may_have_a_point_or_an_exponent(self) -> None:
        self.assertEqual(values("id", "9007199254740993.0"), [2**53 + 1] * 2)
        self.assertEqual(values("id", "1e2"), [100] * 2)

    def test_a_number_that_its_type_cannot_hold_is_refused(self) -> None:
        for name, number in [("id", "1.00000000000000000001"), ("id", "9.3e18"), ("id", "true"), ("ratio", "1e-400")]:
            with self.subTest(number), self.assertRaisesRegex(DecodeError, f"`{name}`"):
                values(name, number)
