#!/usr/bin/env bash
# Large outside programs that read the exports, and the part of the manual that compiles a crate.
# shellcheck disable=SC2034,SC2154 # tests/run and the files that it loads share their variables.

suite peers named with_peers "datacontract-cli, AsyncAPI's schemas, and the manual's Rust consumer"

install_asyncapi() {
  has npm || install_packages npm
  npm install --silent --prefix "$tools/peers" @asyncapi/specs@6
  touch "$tools/peers/complete"
}

provide_peers() {
  provide kafka
  provide in-python
  python_environment peers tests/suites/peers-requirements.txt
  [ -e "$tools/peers/complete" ] || locked install_asyncapi
  export EVENTPACT_TEST_DATACONTRACT=$tools/peers/bin/datacontract
  export EVENTPACT_TEST_ASYNCAPI=$tools/peers/node_modules/@asyncapi/specs/schemas/3.0.0-without-\$id.json
}
