#!/usr/bin/env bash
# What packaging/build has written to dist/, installed and run as users do.
# shellcheck disable=SC2034,SC2154 # tests/run and the files that it loads share their variables.

suite packages named with_packages 'the packages in dist/ and the CI scripts that fetch them, with PostgreSQL and Kafka'

install_for_packages() {
  python_environment pre-commit tests/commands/packaging/with_packages/requirements.txt
  has npm || install_packages npm
  has curl || install_packages curl
  has objdump || install_packages binutils
}

provide_packages() {
  if [ ! -e "dist/eventpact-$(uname -m)-unknown-linux-gnu.tar.gz" ]; then
    lacking='dist/ has no packages for this machine: run packaging/build'
    return
  fi
  install_for_packages
  export EVENTPACT_TEST_PRE_COMMIT=$tools/pre-commit/bin/pre-commit
  provide kafka
}
