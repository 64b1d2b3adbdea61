#!/usr/bin/env bash
# Every engine at once, for the tests in which PostgreSQL judges the others, and for the relay on those.
# shellcheck disable=SC2034,SC2154 # tests/run and the files that it loads share their variables.

suite engines ci on_all_engines 'PostgreSQL, MySQL and MariaDB side by side, with a broker'

provide_engines() {
  provide mysql
  provide mariadb
  provide kafka
}
