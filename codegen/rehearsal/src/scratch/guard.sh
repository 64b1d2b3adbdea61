#!/bin/sh
# Runs a server until this script's input closes, and then removes its folder. It leads a process group of its own.
dialect=$1 folder=$2 server=$3 installer=$4 port=$5
cd "$folder" || exit

set -- --no-defaults --datadir="$folder/data" --tmpdir="$folder" --innodb-flush-log-at-trx-commit=0

install() {
  case $dialect in
    postgres) "$installer" -D data -U postgres --auth-local=trust --auth-host=scram-sha-256 -E UTF8 --no-locale --no-sync ;;
    mysql) "$installer" "$@" --initialize-insecure --innodb-doublewrite=OFF ;;
    mariadb) "$installer" "$@" --skip-test-db --auth-root-authentication-method=normal ;;
  esac
}

serve() {
  set -- "$@" --socket="$folder/socket" --secure-file-priv="$folder"
  # A migration tool needs a port. Only the run's own account, which has a password, can log in there.
  if [ -n "$port" ]; then
    echo "DROP USER IF EXISTS root@'127.0.0.1', root@'::1';" >init.sql
    set -- "$@" --bind-address=127.0.0.1 --port="$port" --skip-name-resolve --init-file="$folder/init.sql"
  else
    set -- "$@" --skip-networking
  fi
  case $dialect in
    postgres) exec "$server" -D data -k "$folder" -p "${port:-5432}" -h "${port:+127.0.0.1}" -F -c autovacuum=off -c shared_buffers=16MB ;;
    mysql) exec "$server" "$@" --mysqlx=OFF --skip-log-bin --performance-schema=OFF --innodb-doublewrite=OFF ;;
    mariadb) exec "$server" "$@" ;;
  esac
}

{
  install "$@" && {
    serve "$@" &
    echo "$!" >pid
    wait
  }
  : >ended
} </dev/null >log 2>&1 &

read -r _
trap '' TERM
# PostgreSQL must end its children and free its shared memory. It ignores the signal while it starts.
if [ "$dialect" = postgres ]; then signal=QUIT; else signal=KILL; fi
[ -s pid ] || kill -TERM 0
while [ ! -e ended ] && kill "-$signal" "$(cat pid)"; do
  sleep 0.05 || sleep 1
done
wait
# An installer that was stopped may write a moment longer.
rm -rf ./* || { sleep 2 && rm -rf ./*; }
cd / && rmdir "$folder"
