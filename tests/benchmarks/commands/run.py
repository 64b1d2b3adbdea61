#!/usr/bin/env python3
"""Times the command line and the build script beside their peers, and prints the tables of docs/benchmarks.md."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
TOOLS = ROOT / os.environ.get("EVENTPACT_TEST_TOOLS", "target/test-tools")
SETTINGS = "eventpact: 1\nnamespace: bench\nteams:\n  shop: {contact: shop@example.com}\n"
TYPES = ["int64", "string", "optional<string>", "int32", "bool", "decimal(10, 2)", "timestamp", "list<string>"]
# The last release that has `breaking`. It imports pytz without declaring it.
DATACONTRACT = ["datacontract-cli[avro]==0.10.41", "pytz"]

Figures = tuple[float, float]


def run(*command: object, cwd: Path | None = None, status: int = 0, **variables: str) -> Figures:
    """Seconds, and peak resident megabytes."""
    with tempfile.NamedTemporaryFile("r") as memory:
        # A child of this process would count the memory of Python too.
        timed = ["/usr/bin/time", "-qo", memory.name, "-f", "%M", *map(str, command)]
        started = time.perf_counter()
        child = subprocess.run(timed, cwd=cwd, env={**os.environ, **variables}, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - started
        if child.returncode != status:
            sys.exit(f"{command} gave {child.returncode}\n{child.stdout[:2000]}{child.stderr[:2000]}")
        return seconds, int(memory.read()) / 1000


def medians(rounds: int, *commands: list[object], **variables: str) -> list[Figures]:
    """The commands take turns."""
    runs = [[run(*command, **variables) for command in commands] for _ in range(rounds)]
    return [tuple(map(statistics.median, zip(*figures))) for figures in zip(*runs)]


def row(work: str, *figures: Figures) -> None:
    (time_a, memory_a), (time_b, memory_b) = figures
    cells = [f"{seconds:.3f} s, {memory:.0f} MB" for seconds, memory in figures]
    print(f"| {work} | {' | '.join(cells)} | {time_b / time_a:.2f}× | {memory_b / memory_a:.2f}× |", flush=True)


def head(first: str, second: str) -> None:
    print(f"\n| Work | {first} | {second} | Time | Memory |\n|---|---|---|---|---|")


class Bench:
    def __init__(self, program: Path, scratch: Path):
        self.program, self.scratch = program, scratch

    def project(self, name: str, contracts: int, added: int = 0, base: Path | None = None, form: str = "avro") -> Path:
        """Locked contracts of 25 fields, and `added` optional ones."""
        folder = self.scratch / name
        if base and base != folder:
            shutil.copytree(base, folder)
        folder.mkdir(exist_ok=True)
        (folder / "eventpact.yaml").write_text(SETTINGS)
        fields = [f"field_{n}: {TYPES[n % len(TYPES)]}" for n in range(25)] + [f"added_{n}: optional<string>" for n in range(added)]
        for n in range(contracts):
            top = f"contract: event{n}\nowner: shop\ntopic: event{n}\nkey: [field_0]\nformat: {form}\nfields:\n"
            (folder / f"event{n}.yaml").write_text(top + "".join(f"  {field}\n" for field in fields))
        run(self.program, "-C", folder, "lock")
        return folder

    def protos(self, project: Path) -> Path:
        out = project.with_name(project.name + "-out")
        run(self.program, "-C", project, "generate", "--out", out)
        return out / "proto"

    def buf(self) -> None:
        buf = shutil.which("buf") or TOOLS / "buf/bin/buf"
        if not Path(buf).exists():
            run("micromamba", "create", "-qy", "-p", TOOLS / "buf", "-c", "conda-forge", "buf")
        old = self.project("old", 1000, form="protobuf")
        protos = self.protos(old)
        for name, changed in ("all", 1000), ("one", 1):
            # The others stay as they were copied.
            new = self.project(f"changed-{name}", changed, 1, old, "protobuf")
            ours, theirs = [self.program, "-C", new, "check", "--against", old], [buf, "breaking", self.protos(new), "--against", protos]
            row(f"1,000 contracts, {name} changed, `buf breaking`", *medians(11, ours, theirs))

    def datacontract(self) -> None:
        venv = TOOLS / "datacontract-breaking"
        if not (venv / "bin/datacontract").exists():
            run(sys.executable, "-m", "venv", venv)
            run(venv / "bin/pip", "install", *DATACONTRACT)
        old = self.project("one", 1)
        new, files = self.project("other", 1, 1, old), []
        for project in old, new:
            files.append(project.with_suffix(".yaml"))
            schema = self.protos(project).with_name("avro") / "event0-value.avsc"
            run(venv / "bin/datacontract", "import", "--format", "avro", "--source", schema, "--output", files[-1])
        ours = [self.program, "-C", new, "check", "--against", old]
        row("One contract, `datacontract breaking`", *medians(11, ours, [venv / "bin/datacontract", "breaking", *files]))

    def build(self) -> None:
        project = self.project("hundred", 100)
        protos = self.protos(project)
        files = json.dumps([str(file) for file in sorted(protos.rglob("*.proto"))])
        peers = {
            "ours": (f'eventpact-codegen = {{ path = "{ROOT}/codegen" }}', f'eventpact_codegen::compile("{project}")'),
            "theirs": ('prost-build = "0.14"\nprotox = "0.10"', f'prost_build::compile_fds(protox::compile({files}, ["{protos}"]).unwrap())'),
        }
        compiled = []
        for name, (dependencies, call) in peers.items():
            crate = self.scratch / name
            (crate / "src").mkdir(parents=True)
            (crate / "Cargo.toml").write_text(f'[package]\nname = "script"\nedition = "2024"\n[profile.dev]\ndebug = false\n[dependencies]\n{dependencies}\n')
            (crate / "src/main.rs").write_text(f"fn main() {{ {call}.unwrap(); }}")
            run("cargo", "fetch", cwd=crate)
            compiled.append(run("cargo", "build", cwd=crate, CARGO_TARGET_DIR="target"))
        scripts = [[self.scratch / name / "target/debug/script"] for name in peers]
        row("build.rs on 100 contracts, `prost-build`", *medians(11, *scripts, OUT_DIR=str(self.scratch)))
        row("Compiling that build script", *compiled)

    def growth(self) -> None:
        head("Small", "Ten times as much")
        sizes = [self.project("small", 1000), self.project("large", 10_000)]
        histories = []
        for revisions in 10, 100:
            histories.append(self.project(f"history{revisions}", 20))
            for number in range(1, revisions):
                # The event keeps its size: each revision changes a description.
                for file in histories[-1].glob("event[0-9]*.yaml"):
                    file.write_text(f"{file.read_text().split('description')[0]}description: Revision {number}.\n")
                run(self.program, "-C", histories[-1], "lock")
        for what, projects in [("1,000 contracts", sizes), ("20 contracts of 10 revisions", histories)]:
            for command in ["check"], ["generate", "--out"]:
                commands = [[self.program, "-C", it, *command, *[f"{it}-out"] * (len(command) - 1)] for it in projects]
                row(f"`{command[0]}`, {what}", *medians(3, *commands))

    def refusals(self) -> None:
        print("\n| Past the limit of | Time | Memory |\n|---|---|---|")
        source = "fields: {id: int64}\nsource: {table: t, where: '%s'}"
        cases = {
            "File size": "#" * 100_000_000,
            "Nesting": "x-a: " + "[" * 3_000_000,
            "Alias expansion": "x-0: &a0 a\n" + "".join(f"x-{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 50)),
            "Fields": "fields:\n  id: int64\n" + "".join(f"  f{n}: bool\n" for n in range(200_000)),
            "Expression depth": source % ("(" * 1_000_000 + "true" + ")" * 1_000_000),
        }
        folder = self.project("refused", 0)
        (folder / "eventpact.yaml").write_text(SETTINGS + "database: {dialect: postgres, ddl: schema.sql}\n")
        (folder / "schema.sql").write_text("CREATE TABLE t (id bigint PRIMARY KEY);")
        for limit, text in cases.items():
            (folder / "a.yaml").write_text(f"contract: a\nowner: shop\ntopic: a\nkey: [id]\n{text}\n")
            seconds, memory = run(self.program, "-C", folder, "check", status=1)
            print(f"| {limit} | {seconds:.2f} s | {memory:.0f} MB |", flush=True)


def main() -> None:
    parts = ["buf", "datacontract", "build", "growth", "refusals"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=parts)
    parser.add_argument("--program", type=lambda path: Path(path).resolve(), help="eventpact [default: build it]")
    arguments = parser.parse_args()
    if not Path("/usr/bin/time").exists():
        sys.exit("install GNU time first")
    if arguments.program is None:
        run("cargo", "build", "--release", "-p", "eventpact", cwd=ROOT)
        arguments.program = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release/eventpact"
    with tempfile.TemporaryDirectory() as scratch:
        head("eventpact", "Peer")
        for part in arguments.only or parts:
            getattr(Bench(arguments.program, Path(scratch)), part)()


if __name__ == "__main__":
    main()
