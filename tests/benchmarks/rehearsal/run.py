#!/usr/bin/env python3
"""Times the rehearsal of the shop's move beside psql on the same server, and prints the table of docs/benchmarks.md."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
ROUNDS = 21


def run(*command: object) -> tuple[float, str]:
    started = time.perf_counter()
    child = subprocess.run([str(part) for part in command], check=True, text=True, stdout=subprocess.PIPE)
    return time.perf_counter() - started, child.stdout


def moved_shop(folder: Path) -> Path:
    shop = shutil.copytree(ROOT / "contracts", folder / "shop")
    shutil.copytree(ROOT / "examples/move-a-column", shop, dirs_exist_ok=True)
    settings = shop / "eventpact.yaml"
    settings.write_text(settings.read_text().replace("ddl: [schema.sql]", "ddl: [schema.sql, migrations]"))
    return shop


def measure(program: Path, shop: Path) -> None:
    server = os.environ["EVENTPACT_TEST_POSTGRES"]
    admin, database = (f"{server}/{name}?sslmode=disable" for name in ["postgres", "peer"])
    psql = [os.environ["EVENTPACT_TEST_PSQL"], "-Xq", "-v", "ON_ERROR_STOP=1"]
    scripts = [f"--file={file}" for file in [shop / "schema.sql", *sorted(shop.glob("migrations/*.sql"))]]
    rounds = []
    for _ in range(ROUNDS):
        ours, report = run(program, "-C", shop, "check", "--against", ROOT / "contracts", "--scratch", admin)
        if report.count("notice[rehearsed]") != 1:
            sys.exit(f"only `item` should be rehearsed:\n{report}")
        create, _ = run(*psql, admin, "-c", "CREATE DATABASE peer TEMPLATE template0")
        alone, _ = run(*psql, database, *scripts)
        drop, _ = run(*psql, admin, "-c", "DROP DATABASE peer")
        rounds.append((ours, create + alone + drop, alone))
    print("| psql | Its time | `check --against` | Ratio |\n|---|---|---|---|")
    ours = statistics.median(times[0] for times in rounds)
    for index, work in enumerate(["Creates a database, runs the scripts and drops it", "Only runs the scripts"], 1):
        peer = statistics.median(times[index] for times in rounds)
        print(f"| {work} | {peer * 1000:.0f} ms | {ours * 1000:.0f} ms | {ours / peer:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=lambda path: Path(path).resolve(), help="eventpact [default: build it]")
    program = parser.parse_args().program
    if program is None:
        run("cargo", "build", "--release", "-p", "eventpact", "--manifest-path", ROOT / "Cargo.toml")
        program = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release/eventpact"
    if "EVENTPACT_TEST_POSTGRES" not in os.environ:
        os.execv(ROOT / "tests/run", [ROOT / "tests/run", "postgres", "--", Path(__file__).resolve(), "--program", program])
    with tempfile.TemporaryDirectory() as scratch:
        measure(program, moved_shop(Path(scratch)))


if __name__ == "__main__":
    main()
