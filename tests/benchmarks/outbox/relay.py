#!/usr/bin/env python3
"""Measures the relay beside Debezium on private servers, and prints the tables of docs/benchmarks.md."""

import argparse
import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from run import (
    HERE,
    ROOT,
    Bench,
    durable_server,
    expect,
    head,
    output,
    ratio,
    report_backfill,
    report_drain,
    row,
)

PARTS = ["writers", "delivery", "drains"]
# As Kafka's own scripts start a JVM. The tests' launchers trade speed for a quick start.
JAVA = "-XX:TieredStopAtLevel=4 -XX:-UseSerialGC -XX:+UseG1GC -Xms256m -Xmx2g"
# Debezium as `generate` configures it, and with settings that favour this benchmark.
CONNECTORS = {
    "debezium": {},
    "tuned": {
        "poll.interval.ms": "5",
        "max.batch.size": "8192",
        "max.queue.size": "32768",
        "producer.override.batch.size": "262144",
    },
}
# Copies of a real event under other keys, 100 to a transaction.
BACKLOG = """DO $$ DECLARE sample eventpact.outbox := (SELECT s FROM sample s); BEGIN
  SET synchronous_commit = off;
  FOR batch IN 1 .. {events} / 100 LOOP
    INSERT INTO eventpact.outbox (topic, event_key, payload, contract, sequence, op)
    SELECT sample.topic, (batch * 100 + n)::text::bytea, sample.payload, sample.contract, batch, 'UPDATE' FROM generate_series(1, 100) n;
    COMMIT;
  END LOOP;
END $$"""
RATE = 500


class Carrier:
    """A database with the outbox installed, and what carries its events to a topic of its own."""

    def __init__(self, bench: Bench, kafka: dict[str, str], name: str, capture: str, items: int):
        self.bench, self.name, self.items = bench, name, items
        self.broker, self.tools = kafka["EVENTPACT_TEST_KAFKA"], Path(kafka["EVENTPACT_TEST_KAFKA_FOLDER"])
        self.python = kafka["EVENTPACT_TEST_PYTHON"]
        self.project = shutil.copytree(HERE / "project", bench.scratch / name)
        # A slot is named after the namespace.
        for file, old, new in [("eventpact.yaml", "com.example.benchmark", name), ("item.yaml", "commit", capture)]:
            (self.project / file).write_text((self.project / file).read_text().replace(old, new))
        output(bench.arguments.program, "lock", cwd=self.project)
        output(bench.arguments.program, "generate", "--out", "../out", "--topic-prefix", f"{name}.", cwd=self.project)
        self.out = (bench.scratch / "out").rename(bench.scratch / f"{name}.out")
        output("sh", self.out / "kafka/topics.sh", "--bootstrap-server", self.broker, env={**os.environ, "KAFKA_BIN": str(self.tools)})
        bench.load(name, items)
        bench.eventpact(name, "install")
        bench.eventpact(name, "backfill")
        self.sql("CREATE TABLE sample AS SELECT * FROM eventpact.outbox LIMIT 1")
        self.sent = items

    def sql(self, statement: str) -> str:
        return self.bench.psql(self.name, "-c", statement)

    def connector(self) -> tuple[list[object], dict[str, str]]:
        self.bench.psql(self.name, "-f", self.out / "debezium/setup.sql", "-c", f"ALTER ROLE eventpact_{self.name} PASSWORD 'secret'")
        connector = json.loads((self.out / "debezium/connector.json").read_text())
        connector["config"] |= CONNECTORS[self.name] | {"database.sslmode": "disable"}
        (self.out / "connector.json").write_text(json.dumps(connector))
        settings = (self.out / "debezium/worker.properties").read_text()
        converters = "".join(f"{side}.converter=org.apache.kafka.connect.json.JsonConverter\n" for side in ["key", "value"])
        (self.out / "worker.properties").write_text(
            f"{settings}{converters}bootstrap.servers={self.broker}\nlisteners=http://127.0.0.1:0\n"
            f"plugin.discovery=service_load\noffset.storage.file.filename={self.out}/offsets\n"
        )
        values = {"HOST": "127.0.0.1", "PORT": self.bench.server.rsplit(":")[-1], "DATABASE": self.name, "PASSWORD": "secret"}
        variables = {name: values[name.rsplit("_")[-1]] for name in re.findall(r"^#   (\w+)$", settings, re.MULTILINE)}
        command = [self.tools / "connect-standalone.sh", self.out / "worker.properties", self.out / "connector.json"]
        return command, variables | {"_JAVA_OPTIONS": JAVA}

    @contextmanager
    def running(self) -> Iterator[subprocess.Popen]:
        if self.name in CONNECTORS:
            command, variables = self.connector()
        else:
            command = [self.bench.arguments.program, "relay", "--to", f"kafka://{self.broker}", "--topic-prefix", f"{self.name}."]
            variables = {"DATABASE_URL": self.bench.url(self.name)}
        with (
            (self.out / "log").open("a") as log,
            subprocess.Popen(command, cwd=self.project, env=os.environ | variables, stdout=log, stderr=log) as process,
        ):
            try:
                yield process
            finally:
                process.send_signal(signal.SIGCONT)
                process.terminate()

    @contextmanager
    def watching(self, order: str) -> Iterator[list]:
        """Afterwards the list holds the answer of watch.py."""
        answer: list = []
        command = [self.python, HERE / "watch.py", self.broker, f"{self.name}.item"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as watcher:
            print(order, file=watcher.stdin, flush=True)
            watcher.stdout.readline()
            yield answer
            answer.append(json.loads(watcher.stdout.readline()))

    def await_sent(self) -> None:
        with self.watching(f"until {self.sent}"):
            pass

    def await_rest(self) -> None:
        """Until a relay has turned every change into an event, and has sent those."""
        status = [self.bench.arguments.program, "db", "status", "--check", "--database", self.bench.url(self.name)]
        while subprocess.run(status, cwd=self.project, check=False, stdout=subprocess.DEVNULL).returncode != 0:
            time.sleep(0.2)
        self.bench.eventpact(self.name, "drain")
        time.sleep(0.3)

    def add_backlog(self, events: int) -> None:
        self.sql(BACKLOG.format(events=events))
        self.sql("CHECKPOINT")
        self.sent += events

    def rate(self, process: subprocess.Popen, events: int) -> float:
        """Events a second, for a backlog that was written while the process stood still."""
        process.send_signal(signal.SIGSTOP)
        self.add_backlog(events)
        with self.watching(f"until {self.sent}") as ended:
            started = time.time()
            process.send_signal(signal.SIGCONT)
        # The relay prunes meanwhile, which must not slow the next round.
        time.sleep(7)
        return events / (ended[0] - started)

    def delays(self, seconds: int) -> list[float]:
        """The milliseconds from an update's commit to its consumer."""
        with self.watching(f"delays {RATE * seconds}") as answer:
            output(
                self.bench.tools / "pgbench",
                *("--no-vacuum", "--protocol=prepared", f"--rate={RATE}", f"--transactions={RATE * seconds}"),
                *(f"--define=items={self.items}", f"--file={HERE / 'update.sql'}", self.bench.url(self.name)),
            )
        self.sent += RATE * seconds
        return answer[0]

    def close(self) -> None:
        slots = "FROM pg_replication_slots WHERE database = current_database()"
        while self.sql(f"SELECT 1 {slots} AND active"):
            time.sleep(0.2)
        self.sql(f"SELECT pg_drop_replication_slot(slot_name) {slots}")
        self.bench.drop(self.name)


def peak_megabytes(process: subprocess.Popen) -> float:
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024 / 1e6


def report_delivery(bench: Bench, kafka: dict[str, str]) -> None:
    events, figures = bench.arguments.backlog, {}
    for name in [*CONNECTORS, "relay"]:
        carrier = Carrier(bench, kafka, name, "commit", 20_000)
        with carrier.running() as process:
            carrier.await_sent()
            # The first round of each warms it up.
            rates = [carrier.rate(process, events) for _ in range(4)][1:]
            delays = [carrier.delays(seconds) for seconds in (3, 20)][1]
            percentiles = statistics.quantiles(delays, n=100)
            figures[name] = [statistics.median(rates), percentiles[49], percentiles[98], peak_megabytes(process)]
        if name == "relay":
            peaks = []
            for backlog in (events, 10 * events):
                carrier.add_backlog(backlog)
                with carrier.running() as process:
                    carrier.await_sent()
                    peaks.append(peak_megabytes(process))
        carrier.close()
    head("Delivery", *figures, *(f"relay / {peer}" for peer in CONNECTORS))
    for at, label in enumerate(["Events a second", "Median delay, ms", "99th percentile, ms", "Peak memory, MB"]):
        ours = figures["relay"][at]
        row(label, *(f"{it[at]:,.0f}" for it in figures.values()), *(f"{ours / figures[peer][at]:.3f}" for peer in CONNECTORS))
    head("The relay's peak memory at a backlog of", f"{events:,}", f"{10 * events:,}")
    row("MB", *(f"{peak:.0f}" for peak in peaks))


def report_writers(bench: Bench, kafka: dict[str, str]) -> None:
    items, rounds = bench.arguments.items, bench.arguments.rounds
    carriers = {name: Carrier(bench, kafka, name, "log", items) for name in ["paused", "running"]}
    for carrier in carriers.values():
        with carrier.running():
            carrier.await_rest()
            carrier.await_sent()
            time.sleep(7)
        expect("triggers", carrier.sql("SELECT count(*) FROM pg_trigger WHERE tgrelid = 'item'::regclass AND NOT tgisinternal"), "0")
    # With FULL, as an install sets it where the primary key does not do.
    bench.copy("full", "paused")
    bench.psql("full", "-c", "ALTER TABLE item REPLICA IDENTITY FULL")
    bench.load("none", items)

    def beside_a_relay(variant: str, clients: int) -> float:
        if variant == "none":
            return bench.update(variant, clients, "on")
        with carriers[variant].running():
            carriers[variant].await_rest()
            measured = bench.update(variant, clients, "on")
            carriers[variant].await_rest()
        return measured

    head("One-row update under `log`", "No triggers", "Relay paused", "With FULL", "Relay running")
    for clients, label in [(1, "1 client"), (8, "8 clients")]:
        paused = bench.interleaved(3 * rounds, partial(bench.update, clients=clients, flushed="on"), ["none", "paused", "full"])
        running = bench.interleaved(rounds, partial(beside_a_relay, clients=clients), ["none", "running"])
        ratios = [ratio(paused, "paused", "none"), ratio(paused, "full", "none"), ratio(running, "running", "none")]
        row(label, f"{statistics.median(paused['none']):.3f} ms", *ratios)
    bench.drop("none", "full")
    for carrier in carriers.values():
        carrier.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--backlog", type=int, default=200_000, help="the events of one round of delivery")
    parser.add_argument("--fan-out", type=int, default=100_000, help="the keys of the fan-out that is drained")
    parser.add_argument("--backfill", type=int, default=1_000_000, help="the rows of the backfill")
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--program", type=lambda path: Path(path).resolve(), help="eventpact [default: build a release]")
    parser.add_argument("--earlier", type=lambda path: Path(path).resolve(), help="another release, as the backfill's peer")
    arguments = parser.parse_args()
    if arguments.program is None:
        output("cargo", "build", "--quiet", "--release", "-p", "eventpact", cwd=ROOT)
        arguments.program = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release/eventpact"
    wanted = arguments.only or PARTS
    with durable_server() as server, tempfile.TemporaryDirectory() as scratch:
        bench = Bench(server, arguments, Path(scratch))
        print(f"{len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f} at the start.")
        with durable_server("kafka", {"_JAVA_OPTIONS": JAVA}) as kafka:
            for name, part in [("writers", report_writers), ("delivery", report_delivery)]:
                if name in wanted:
                    part(bench, kafka)
        if "drains" in wanted:
            report_drain(bench)
            report_backfill(bench)


if __name__ == "__main__":
    main()
