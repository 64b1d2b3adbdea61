#!/usr/bin/env bash
# The example in each language, on the shop's real topic.
# shellcheck disable=SC2034,SC2154 # tests/run and the files that it loads share their variables.

suite consumers ci on_consumers 'examples/consumers in every language, with Kafka and PostgreSQL'

provide_consumers() {
  local name
  for name in "${known[@]}"; do
    if [[ $name == in-* ]]; then provide "$name"; fi
  done
  provide kafka
}
