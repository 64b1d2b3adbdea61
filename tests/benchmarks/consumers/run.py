#!/usr/bin/env python3
"""Times typed decoding beside each language's bare library, and prints the table of docs/benchmarks.md.

Each folder here has a program `run WORK`. WORK holds `generated`, and `messages/CONTRACT.hex` with a framed message on
each line. It prints a JSON object for each contract, with the median nanoseconds for a message:

typed    the generated type's `decode`
bare     the library's own generic decoding of the same bytes
by_hand  that, and then making the same exact values as a program without generated code would

`bare_with_strings` is for a library that leaves text undecoded unless it is told otherwise, and
`bare_with_fields_read` for one that makes a value only when its field is read.
"""

import argparse
import json
import random
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parent / "codecs/contracts"
FRAMINGS = {"avro": "single_object", "protobuf": "confluent", "json": "confluent"}
MESSAGES = 50


def event(kind: str, rng: random.Random) -> dict[str, object]:
    def price() -> str:
        return f"{rng.randrange(1, 1000)}.{rng.randrange(100):02}"

    def words(count: int) -> str:
        return " ".join(rng.choices(["steel", "garden", "rake", "kettle", "café", "large"], k=count))

    common = {"id": rng.randrange(1 << 40), "status": "ACTIVE"}
    at = f"2026-03-{rng.randrange(1, 29):02}T12:00:00.{rng.randrange(10**6):06}Z"
    if kind == "order":
        lines = [{"sku": f"SKU-{rng.randrange(10**6)}", "quantity": n + 1, "price": price()} for n in range(10)]
        return {**common, "customer": words(2), "placed_at": at, "lines": lines}
    texts = {"name": words(3), "description": words(20), "brand": words(1), "sku": f"SKU-{rng.randrange(10**6)}"}
    return {**common, **texts, "price": price(), "stock": rng.randrange(500), "published": True, "updated_at": at}


def prepare(eventpact: str, work: Path, languages: list[str]) -> None:
    project = work / "contracts"
    project.mkdir()
    (work / "messages").mkdir()
    for name in ["eventpact.yaml", "types.yaml"]:
        (project / name).write_text((SOURCE / name).read_text())

    def run(*words: object, given: str = "") -> bytes:
        command = [eventpact, "-C", project, *map(str, words)]
        return subprocess.run(command, input=given.encode(), stdout=subprocess.PIPE, check=True).stdout

    for kind in ["item", "order"]:
        for form, framing in FRAMINGS.items():
            name, rng = f"{kind}_{form}", random.Random(1)
            text = (SOURCE / f"{kind}_avro.yaml").read_text().replace("avro", form)
            (project / f"{name}.yaml").write_text(f"{text}framing: {framing}\nstatus: draft\n")
            flags = ["--schema-id", 1] if framing == "confluent" else []
            messages = [run("encode", name, *flags, given=json.dumps(event(kind, rng))) for _ in range(MESSAGES)]
            (work / f"messages/{name}.hex").write_text("".join(f"{message.hex()}\n" for message in messages))
    run("generate", "--lang", ",".join(languages), "--out", work / "generated")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("eventpact", help="the program that generates the code")
    parser.add_argument("languages", nargs="*", default=sorted(path.parent.name for path in HERE.glob("*/run")))
    arguments = parser.parse_args()
    print("| Language | Contract | Typed, in µs | Against the bare library | Against it with exact values |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as work:
        prepare(arguments.eventpact, Path(work), arguments.languages)
        for language in arguments.languages:
            printed = subprocess.run([HERE / language / "run", work], stdout=subprocess.PIPE, check=True).stdout
            for row in map(json.loads, printed.splitlines()):
                typed = row["typed"]
                bare = f"{typed / row['bare']:.2f}"
                for way in [way for way in row if way.startswith("bare_with_")]:
                    bare += f" ({typed / row[way]:.2f} {way.removeprefix('bare_').replace('_', ' ')})"
                figures = f"{typed / 1000:.2f} | {bare} | {typed / row['by_hand']:.2f}"
                print(f"| {language} | {row['contract']} | {figures} |")


if __name__ == "__main__":
    main()
