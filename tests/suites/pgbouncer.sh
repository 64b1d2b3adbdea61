#!/usr/bin/env bash
# Debian's PgBouncer in transaction mode, before every database of the PostgreSQL server.
# shellcheck disable=SC2034,SC2154 # tests/run and the files that it loads share their variables.

suite pgbouncer ci on_pgbouncer 'PostgreSQL behind PgBouncer in transaction mode'

pgbouncer_server() {
  echo "\"postgres\" \"$password\"" >"$folder/users.txt"
  # Taking turns moves a client to another server connection after each transaction.
  cat >"$folder/pgbouncer.ini" <<END
[databases]
* = host=127.0.0.1 port=${EVENTPACT_TEST_POSTGRES##*:}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $port
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
END
  exec "${as_postgres[@]}" /usr/sbin/pgbouncer pgbouncer.ini
}

pgbouncer_answers() { postgres_answers; }

install_for_pgbouncer() { [ -x /usr/sbin/pgbouncer ] || install_packages pgbouncer; }

provide_pgbouncer() {
  install_for_pgbouncer
  provide postgres
  postgres_folder pgbouncer
  # It has no handler for QUIT, which a background job ignores.
  serve pgbouncer KILL
  export EVENTPACT_TEST_PGBOUNCER=postgres://postgres:$password@127.0.0.1:$port
}
