#!/usr/bin/env bash
# Debian's MariaDB.
# shellcheck disable=SC2034,SC2154 # tests/run and the files that it loads share their variables.

suite mariadb ci on_mariadb MariaDB

mariadb_server() {
  run_mysqld "$folder" mariadbd --no-defaults --plugin-dir="$mariadb_plugins" --plugin-load-add=ha_blackhole
}

mariadb_answers() { mysqld_answers "$folder" mariadb; }

# The BLACKHOLE engine comes in a package that would also set up a system-wide server, so that is only unpacked.
unpack_mariadb_plugins() {
  [ ! -e "$mariadb_plugins/ha_blackhole.so" ] || return 0
  local download=(env -C "$scratch" apt-get -qq -o APT::Sandbox::User="$(id -un)" download "mariadb-server=$1")
  "${download[@]}" || { run_apt update && "${download[@]}"; }
  dpkg-deb -x "$scratch"/mariadb-server_*.deb "$2"
}

install_for_mariadb() {
  PATH=$PATH:/usr/sbin
  if ! has mariadbd || ! has mariadb-dump; then install_packages mariadb-server-core mariadb-client; fi
  mariadb_plugins=$(mariadbd --no-defaults --help --verbose 2>/dev/null | awk '$1 == "plugin-dir" { print $2 }')
  if [ ! -e "$mariadb_plugins/ha_blackhole.so" ]; then
    local version
    version=$(dpkg-query -W -f '${Version}' mariadb-server-core)
    local unpacked=$tools/mariadb-${version//:/-}
    mariadb_plugins=$unpacked/usr/lib/mysql/plugin
    [ -e "$mariadb_plugins/ha_blackhole.so" ] || locked unpack_mariadb_plugins "$version" "$unpacked"
  fi
}

provide_mariadb() {
  install_for_mariadb
  server_folder mariadb
  write_mysql_account "$folder"
  mariadb-install-db --no-defaults --datadir="$folder/data" --tmpdir="$folder" --skip-test-db \
    >"$scratch/mariadb.log" 2>&1 || did_not_start mariadb
  serve mariadb KILL
  export_mysqld "$folder" MARIADB mariadb mariadb-dump mariadb-binlog
}

# These go the same way through the product as on MySQL, so a merge does without them.
obstacle_mariadb() {
  if [[ $is_default = 1 && ($1 == operations::* || $1 == rollout::* || $1 == rehearsal::* || $1 == *a_killed_*) ]]; then
    echo 'left to MySQL; tests/run mariadb runs them'
  fi
}
