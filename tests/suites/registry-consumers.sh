#!/usr/bin/env bash
# The generated code of each language, on the schemas that a real registry holds.
# shellcheck disable=SC2034,SC2154 # tests/run and the files that it loads share their variables.

suite registry-consumers named on_registry_consumers 'generated consumers in every language, with the registry of the suite registry'

provide_registry-consumers() {
  local name
  for name in "${known[@]}"; do
    if [[ $name == in-* ]]; then provide "$name"; fi
  done
  provide registry
}
