#!/usr/bin/env bash
# Debian's PostgreSQL, or the one in POSTGRES_BIN.
# shellcheck disable=SC2034,SC2154 # tests/run and the files that it loads share their variables.

suite postgres ci on_postgres 'PostgreSQL, also for the postgres test binary'

debian_postgres() { printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1; }

postgres_server() {
  exec "${as_postgres[@]}" "$postgres_bin/postgres" -D data -p "$port" -c listen_addresses=127.0.0.1 \
    -c unix_socket_directories= -c fsync="$durable" -c wal_level=logical -c max_prepared_transactions=20 \
    -c max_connections=200 -c max_replication_slots=64 \
    -c ssl=on -c ssl_ca_file="$EVENTPACT_TEST_CA" \
    -c ssl_cert_file="$folder/server.crt" -c ssl_key_file="$folder/server.key"
}

postgres_answers() { "$postgres_bin/psql" -X "postgres://postgres:$password@127.0.0.1:$port/postgres" -c ''; }

# Makes a server's $folder, and sets `as_postgres` to what runs a program there as its user.
postgres_folder() {
  server_folder "$1"
  echo "$password" >"$folder/password"
  as_postgres=(env -C "$folder")
  # PostgreSQL refuses to run as root.
  if [ "$(id -u)" = 0 ]; then
    chmod 711 "$scratch"
    chown -R nobody "$folder"
    as_postgres+=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
  fi
}

# Serves from the given folder of programs.
serve_postgres() {
  postgres_bin=$1
  provide_python
  postgres_folder postgres
  "${as_postgres[@]}" test -x "$1/initdb" ||
    die "the server's user cannot run $1/initdb: set EVENTPACT_TEST_TOOLS or POSTGRES_BIN to a folder that all may read"
  "${as_postgres[@]}" "$1/initdb" -D data -U postgres -A password --pwfile password -E UTF8 \
    --locale C.UTF-8 --no-sync >/dev/null
  serve postgres QUIT
  export EVENTPACT_TEST_POSTGRES=postgres://postgres:$password@127.0.0.1:$port
  export EVENTPACT_TEST_PSQL=$1/psql EVENTPACT_TEST_PG_DUMP=$1/pg_dump
}

install_for_postgres() { [[ -n ${POSTGRES_BIN-} || -x $(debian_postgres)/initdb ]] || install_packages postgresql; }

obstacle_postgres() {
  [[ $1 != *on_version_18 || $("$postgres_bin/postgres" --version) =~ \ (1[89]|[2-9][0-9]) ]] || echo 'it needs PostgreSQL 18'
}

provide_postgres() {
  install_for_postgres
  serve_postgres "${POSTGRES_BIN:-$(debian_postgres)}"
}
