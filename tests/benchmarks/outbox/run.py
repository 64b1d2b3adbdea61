#!/usr/bin/env python3
"""Measures the PostgreSQL outbox beside its peers on a private server, and prints the tables of docs/benchmarks.md."""

import argparse
import itertools
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
PARTS = ["drains", "fan-out", "updates", "installs"]
# Of a variant's drains and backfills.
OPTIONS = {"alone": ["--workers", "1"]}


def output(*command: object, **options) -> str:
    return subprocess.run([str(part) for part in command], check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        sys.exit(f"{what}: found {found}, expected {wanted}")


@contextmanager
def durable_server(suite: str = "postgres", environment: dict[str, str] | None = None) -> Iterator[dict[str, str]]:
    """The variables of a server that flushes its commits. It stops when its input ends."""
    command = [ROOT / "tests/run", suite, "--crashable"]
    environment = os.environ | (environment or {})
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment) as server:
        variables = dict(line.split("=", 1) for line in iter(lambda: server.stdout.readline().strip(), ""))
        if not variables:
            sys.exit("the server did not start")
        yield variables


class Bench:
    def __init__(self, server: dict[str, str], arguments: argparse.Namespace, scratch: Path):
        self.server = server["EVENTPACT_TEST_POSTGRES"]
        self.tools = Path(server["EVENTPACT_TEST_PSQL"]).parent
        self.arguments = arguments
        self.scratch = scratch
        self.variants = ["none", "naive", "commit", "queue", *(["earlier"] if arguments.earlier else [])]

    def url(self, database: str) -> str:
        # TLS would add the same time to every variant, and so flatter the ratios.
        return f"{self.server}/{database}?sslmode=disable"

    def psql(self, database: str, *arguments: object) -> str:
        return output(self.tools / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", *arguments, self.url(database)).strip()

    def events(self, variant: str) -> int:
        schema = "naive" if variant == "naive" else "eventpact"
        return int(self.psql(variant, "-c", f"SELECT count(*) FROM {schema}.outbox"))

    def load(self, database: str, items: int) -> None:
        self.psql("postgres", "-c", f'CREATE DATABASE "{database}"')
        self.psql(database, "-v", f"items={items}", "-f", HERE / "project/schema.sql", "-f", HERE / "rows.sql")

    def program(self, database: str) -> Path:
        return self.arguments.earlier if database == "earlier" else self.arguments.program

    def eventpact(self, database: str, *command: str) -> tuple[float, int]:
        """Runs `eventpact db`, and returns its seconds and its peak resident bytes."""
        started = time.perf_counter()
        child = subprocess.Popen(
            [self.program(database), "db", *command],
            cwd=self.scratch / database,
            env={**os.environ, "DATABASE_URL": self.url(database)},
            stdout=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        expect(f"the status of db {command[0]}", child.returncode, 0)
        return time.perf_counter() - started, usage.ru_maxrss * 1024

    def copy(self, database: str, template: str) -> None:
        self.psql("postgres", "-c", f'CREATE DATABASE "{database}" TEMPLATE "{template}"')

    def drop(self, *databases: str) -> None:
        for database in databases:
            self.psql("postgres", "-c", f'DROP DATABASE "{database}" WITH (FORCE)')
            shutil.rmtree(self.scratch / database, ignore_errors=True)

    def make_project(self, database: str, capture: str) -> None:
        project = shutil.copytree(HERE / "project", self.scratch / database)
        contract = project / "item.yaml"
        contract.write_text(contract.read_text().replace("capture: commit", f"capture: {capture}"))
        output(self.program(database), "lock", cwd=project)

    def install_and_backfill(self, database: str, capture: str, items: int) -> tuple[float, int]:
        self.make_project(database, capture)
        self.eventpact(database, "install")
        self.psql(database, "-c", "CHECKPOINT")
        measured = self.eventpact(database, "backfill", *OPTIONS.get(database, []))
        expect("backfilled events", self.events(database), items)
        return measured

    def set_up(self, variants: list[str], items: int) -> None:
        """Makes the database `none`, and one for each of the other variants."""
        self.load("none", items)
        for variant in variants:
            self.copy(variant, "none")
            if variant == "naive":
                self.psql("naive", "-f", HERE / "naive.sql")
            else:
                self.install_and_backfill(variant, "queue" if variant == "queue" else "commit", items)
        ours = "SELECT convert_from(payload, 'UTF8')::jsonb FROM eventpact.outbox WHERE event_key = '4'"
        theirs = "SELECT payload FROM naive.item WHERE id = 4"
        expect("an item's state", self.psql("commit", "-c", ours), self.psql("naive", "-c", theirs))

    def interleaved(self, rounds: int, measure: Callable[[str], float], variants: list[str]) -> dict[str, list[float]]:
        """Each round measures every variant, and starts with the next one."""
        figures: dict[str, list[float]] = {variant: [] for variant in variants}
        for number in range(rounds):
            for place in range(len(variants)):
                variant = variants[(number + place) % len(variants)]
                figures[variant].append(measure(variant))
        return figures

    def update(self, variant: str, clients: int, flushed: str) -> float:
        """The mean milliseconds of a one-row update."""
        report = output(
            self.tools / "pgbench",
            *("--no-vacuum", "--protocol=prepared", f"--client={clients}", f"--jobs={min(clients, 2)}", "--time=1"),
            *(f"--define=items={self.arguments.items}", f"--file={HERE / 'update.sql'}", self.url(variant)),
            env={**os.environ, "PGOPTIONS": f"-c synchronous_commit={flushed}"},
        )
        return clients * 1000 / float(re.search(r"tps = ([\d.]+)", report)[1])

    def fan_out(self, variant: str, items: int) -> float:
        """The seconds until every item has its event."""
        before = self.events(variant)
        self.psql(variant, "-c", "VACUUM", "-c", "CHECKPOINT")
        started = time.perf_counter()
        self.psql(variant, "-f", HERE / "fan-out.sql")
        if variant != "naive":
            self.eventpact(variant, "drain", *OPTIONS.get(variant, []))
        seconds = time.perf_counter() - started
        expect(f"events of the fan-out under {variant}", self.events(variant) - before, items)
        return seconds

    @contextmanager
    def application(self, database: str, script: str) -> Iterator[list[tuple[float, float]]]:
        """Runs one client meanwhile, which leaves a core free. Afterwards the list has each transaction's end and seconds."""
        prefix = self.scratch / f"latencies-{time.monotonic_ns()}"
        command = [self.tools / "pgbench", "--no-vacuum", "--protocol=prepared", "--client=1", "--time=3600", "--log"]
        command += [f"--log-prefix={prefix}", f"--define=items={self.arguments.items}", f"--file={HERE / script}"]
        ended: list[tuple[float, float]] = []
        with subprocess.Popen([*command, self.url(database)], stdout=subprocess.DEVNULL) as clients:
            try:
                yield ended
            finally:
                # As when its time is over, so that it writes its whole log.
                clients.send_signal(signal.SIGALRM)
        expect("the status of the application", clients.returncode, 0)
        for line in Path(f"{prefix}.{clients.pid}").read_text().splitlines():
            _, _, micros, _, seconds, fraction = map(int, line.split())
            ended.append((seconds + fraction / 1e6, micros / 1e6))

    @contextmanager
    def holding(self, database: str, statement: str) -> Iterator[None]:
        """Keeps a transaction open after a statement."""
        command = [self.tools / "psql", "-XqAt", self.url(database)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as session:
            print(f"BEGIN; {statement}; SELECT 1;", file=session.stdin, flush=True)
            session.stdout.readline()
            yield

    def installs_beside(self, statement: str, seconds: int) -> tuple[float, float, int]:
        """The application's throughput beside installs over that without them, its longest write, and how many ended."""
        contract = self.scratch / "commit/item.yaml"
        plain = contract.read_text()
        # Nothing changes; then an expression; then a table loses its triggers; then it gets them back.
        no_promo = re.sub(r" +promo: \{.*\n", "", plain).replace("promo.name", "item.name")
        versions = itertools.cycle([plain, plain.replace("brand.name", "upper(brand.name)"), no_promo, plain])
        spans: dict[bool, list[tuple[float, float]]] = {False: [], True: []}
        with self.holding("commit", statement), self.application("commit", "update.sql") as ended:
            deadline = time.time() + seconds
            while time.time() < deadline:
                contract.write_text(next(versions))
                started = time.time()
                self.eventpact("commit", "install")
                spans[True].append((started, time.time()))
                started = time.time()
                time.sleep(0.5)
                spans[False].append((started, time.time()))
        contract.write_text(plain)
        self.eventpact("commit", "install")
        self.eventpact("commit", "drain")
        during = {busy: [taken for at, taken in ended if any(a <= at < b for a, b in spans[busy])] for busy in spans}
        rate = {busy: len(during[busy]) / sum(b - a for a, b in spans[busy]) for busy in spans}
        return rate[True] / rate[False], max(during[True]), len(spans[True])

    def rename(self, database: str) -> float:
        """The milliseconds of the rename's own commit, in a session that has done it before."""
        statement = (HERE / "fan-out.sql").read_text()
        timed = self.psql(database, "-c", statement, "-c", r"\timing on", "-c", statement)
        return float(re.search(r"Time: ([\d.]+)", timed)[1])

    def longest_write(self, meanwhile: Callable[[], object]) -> float:
        """Of inserts under another tax status, in milliseconds."""
        with self.application("commit", "insert.sql") as ended:
            time.sleep(1)
            started = time.time()
            meanwhile()
        return max(taken for at, taken in ended if at > started) * 1000


def ratio(figures: dict[str, list[float]], ours: str, peer: str) -> str:
    ratios = [a / b for a, b in zip(figures[ours], figures[peer])]
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def head(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def report_drain(bench: Bench) -> None:
    items, variants = bench.arguments.fan_out, ["naive", "commit", "alone"]
    bench.set_up(variants, items)
    figures = bench.interleaved(bench.arguments.rounds, partial(bench.fan_out, items=items), variants)
    bench.drop("none", *variants)
    head("Fan-out, with its drain", "Naive", "`commit`", "With one worker", "`commit` / naive")
    seconds = [f"{statistics.median(figures[variant]):.2f} s" for variant in variants]
    row(f"{items:,} items", *seconds, ratio(figures, "commit", "naive"))


def report_backfill(bench: Bench) -> None:
    items, peers = bench.arguments.backfill, ["earlier"] if bench.arguments.earlier else []
    bench.load("rows", items)
    peaks = []

    def backfill(variant: str) -> float:
        bench.copy(variant, "rows")
        seconds, peak = bench.install_and_backfill(variant, "commit", items)
        bench.drop(variant)
        if variant == "commit":
            peaks.append(peak)
        return seconds

    figures = bench.interleaved(min(bench.arguments.rounds, 3), backfill, ["commit", "alone", *peers])
    bench.drop("rows")
    head("Backfill", "Time", "With one worker", *peers, *(f"{peer} / ours" for peer in peers), "Client's peak memory")
    seconds = [f"{statistics.median(taken):.1f} s" for taken in figures.values()]
    row(f"{items:,} rows", *seconds, *(ratio(figures, peer, "commit") for peer in peers), f"{max(peaks) / 1e6:.0f} MB")


def report_fan_out(bench: Bench) -> None:
    items, rounds = bench.arguments.items, bench.arguments.rounds
    figures = bench.interleaved(rounds, bench.rename, ["none", "commit"])
    bench.eventpact("commit", "drain")
    bench.psql("commit", "-c", "INSERT INTO tax_status VALUES (2, 'other')", "-c", f"CREATE SEQUENCE next_id START {items + 1}")
    alone = bench.longest_write(partial(time.sleep, 5))
    beside = bench.longest_write(lambda: (bench.rename("commit"), bench.eventpact("commit", "drain")))
    head("A fan-out's own commit", "No triggers", "`commit`", "Ratio", "Longest unrelated insert", "The same with no rename")
    times = [f"{statistics.median(figures[variant]):.2f} ms" for variant in figures]
    row(f"{items:,} items", *times, ratio(figures, "commit", "none"), f"{beside:.0f} ms", f"{alone:.0f} ms")


def report_updates(bench: Bench) -> None:
    pairs = [("commit", "naive"), ("queue", "none"), *([("commit", "earlier")] if bench.arguments.earlier else [])]
    head("One-row update", *bench.variants, *(" / ".join(pair) for pair in pairs))
    for flushed, note in [("on", ""), ("off", ", no flush")]:
        for clients, label in [(1, "1 client"), (8, "8 clients")]:
            update = partial(bench.update, clients=clients, flushed=flushed)
            figures = bench.interleaved(bench.arguments.rounds, update, bench.variants)
            times = [f"{statistics.median(figures[variant]):.3f} ms" for variant in bench.variants]
            row(label + note, *times, *(ratio(figures, *pair) for pair in pairs))


def report_installs(bench: Bench) -> None:
    reader = "DO $$ BEGIN PERFORM FROM item, brand, promo, eventpact.state, eventpact.contracts LIMIT 1; END $$"
    kept, longest, count = bench.installs_beside(reader, bench.arguments.reader)
    head("Installs beside a reader", "Installs", "Throughput kept", "Longest write")
    row(f"{bench.arguments.reader} s", count, f"{kept:.0%}", f"{longest * 1000:.0f} ms")


def report(bench: Bench) -> None:
    version = bench.psql("postgres", "-c", "SHOW server_version").split()[0]
    print(f"PostgreSQL {version}, {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f} at the start.")
    wanted = bench.arguments.only or PARTS
    if "drains" in wanted:
        report_drain(bench)
        report_backfill(bench)
    # These share their databases. The fan-out is first, while the queue holds nothing else.
    shared = {"fan-out": report_fan_out, "updates": report_updates, "installs": report_installs}
    if parts := [part for name, part in shared.items() if name in wanted]:
        bench.set_up(bench.variants[1:], bench.arguments.items)
        for part in parts:
            part(bench)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=200_000)
    parser.add_argument("--fan-out", type=int, default=100_000, help="the keys of the fan-out that is drained")
    parser.add_argument("--backfill", type=int, default=1_000_000, help="the rows of the backfill")
    parser.add_argument("--only", choices=PARTS, action="append", help="`drains` is those two")
    parser.add_argument("--reader", type=int, default=60, help="the seconds for which it holds the tables")
    parser.add_argument("--rounds", type=int, default=5, help="for each variant; a backfill has at most 3")
    parser.add_argument("--program", type=lambda path: Path(path).resolve(), help="eventpact [default: build it]")
    parser.add_argument("--earlier", type=lambda path: Path(path).resolve(), help="another release, as a further peer")
    arguments = parser.parse_args()
    if arguments.program is None:
        output("cargo", "build", "--quiet", "-p", "eventpact-tests", cwd=ROOT)
        arguments.program = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug/eventpact-under-test"
    with durable_server() as server, tempfile.TemporaryDirectory() as scratch:
        report(Bench(server, arguments, Path(scratch)))


if __name__ == "__main__":
    main()
