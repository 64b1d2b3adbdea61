#!/usr/bin/env bash
# The generated TypeScript, on Node.
# shellcheck disable=SC2034,SC2154 # tests/run and the files that it loads share their variables.

suite in-typescript ci in_typescript 'generated TypeScript, with Node, tsc and Biome'

install_node_modules() {
  has npm || install_packages npm
  if ! cmp -s tests/languages/typescript/package-lock.json "$tools/typescript/complete"; then
    mkdir -p "$tools/typescript"
    cp tests/languages/typescript/package{,-lock}.json "$tools/typescript/"
    npm ci --silent --no-audit --ignore-scripts --prefix "$tools/typescript"
    cp tests/languages/typescript/package-lock.json "$tools/typescript/complete"
  fi
}

install_for_in-typescript() {
  if ! { has node && cmp -s tests/languages/typescript/package-lock.json "$tools/typescript/complete"; }; then
    locked install_node_modules
  fi
}

provide_in-typescript() {
  install_for_in-typescript
  node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)' || lacking='Node is older than 20'
  export EVENTPACT_TEST_NODE_MODULES=$tools/typescript/node_modules
}
