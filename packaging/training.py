"""Profiles the gate, so that rustc can lay out its code for what really runs."""

import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

# Where the gate spends its time. In a profiled crate, whatever the training does not run is compiled as cold.
CRATES = ["eventpact_model", "eventpact_check", "eventpact_project"]
TYPES = [
    "string", "int64", "optional<string>", "timestamp", "uuid", "bool", "decimal(12, 2)", "list<string>", "map<int32>", "date",
    "optional<Address>", "Colour", "{type: int32, default: 1, min: 0}", "{type: string, max_length: 80, description: Some text.}",
]
SHARED = "types:\n  Colour: {symbols: [UNKNOWN, RED], default: UNKNOWN}\n  Address:\n    fields:\n      city: string\n"


def write_wrapper(path: Path, flags: tuple[str, ...]) -> None:
    """A rustc that gives `flags` to those crates, and to the program's own, which links the profiler.

    In RUSTFLAGS they would rebuild every dependency, C included.
    """
    names = " | ".join(["eventpact:eventpact", *(f"{name}:" for name in CRATES)])
    case = f'case $CARGO_CRATE_NAME:$CARGO_BIN_NAME in {names}) set -- "$@" {shlex.join(flags)} ;; esac'
    path.write_text(f'#!/bin/sh\n{case}\nexec "$@"\n')
    path.chmod(0o755)


def write_contracts(folder: Path, count: int, added: int) -> None:
    for n in range(count):
        fields = [f"  part_{k}: {TYPES[(n + k) % (len(TYPES) if n % 2 else 10)]}\n" for k in range(5 + n % 30)]
        fields += [f"  later_{k}: optional<int64>\n" for k in range(added)]
        top = f"# One of many.\ncontract: thing{n}\nowner: shop\ntopic: things.{n}\nkey: [id]\nformat: {['avro', 'protobuf', 'json'][n % 3]}\n"
        (folder / f"thing{n}.yaml").write_text(f"{top}fields:\n  id: int64\n{''.join(fields)}")


def train(program: Path, shop: Path) -> None:
    def run(project: Path, *arguments: str | Path) -> None:
        subprocess.run([program, "-C", project, *arguments], check=True, stdout=subprocess.DEVNULL)

    with tempfile.TemporaryDirectory() as scratch:
        base, branch, out = (Path(scratch, name) for name in ("base", "branch", "out"))
        base.mkdir()
        (base / "eventpact.yaml").write_text("eventpact: 1\nnamespace: shop\nteams:\n  shop: {contact: shop@example.com}\n")
        (base / "types.yaml").write_text(SHARED)
        write_contracts(base, 300, 0)
        run(base, "lock")
        shutil.copytree(base, branch)
        for added, changed in enumerate([1, 2, 3, 5, 10, 300], 1):
            write_contracts(branch, changed, added)
            run(branch, "lock", "--against", base)
            run(branch, "check", "--against", base)
        for project in branch, shop:
            run(project, "generate", "--out", out)
        run(shop, "check", "--against", shop)
