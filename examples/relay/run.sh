#!/usr/bin/env bash
# From an empty PostgreSQL database to a consumer, with no triggers and no Kafka Connect.
#
#   DATABASE_URL=postgres://user@localhost/kitchen ./run.sh localhost:9092
#
# The server needs wal_level = logical, and the user REPLICATION. eventpact, psql and Kafka's tools must be on the PATH.
set -euo pipefail
cd "$(dirname "$0")"
brokers=${1:?name a broker, such as localhost:9092}

psql -q "$DATABASE_URL" -f contracts/schema.sql
psql -q "$DATABASE_URL" -c "INSERT INTO brand VALUES (1, 'Acme'); INSERT INTO item VALUES (1, 'Kettle', 1), (2, 'Toaster', 1)"
eventpact db install

eventpact relay --to "kafka://$brokers" --create-topics &
relay=$!
# A slot holds WAL for as long as it exists.
trap 'kill "$relay"; wait; eventpact relay --teardown' EXIT
until eventpact db status --check >/dev/null; do kill -0 "$relay" && sleep 0.5; done

psql -q "$DATABASE_URL" -c "UPDATE brand SET name = 'Apex'"
kafka-console-consumer.sh --bootstrap-server "$brokers" --topic kitchen.item.v1 --from-beginning --max-messages 4
