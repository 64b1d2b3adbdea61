#!/usr/bin/env bash
# The libraries, the type checker and the linter of generated Python, apart from the tools' own Python.
# shellcheck disable=SC2034,SC2154 # tests/run and the files that it loads share their variables.

suite in-python ci in_python 'generated Python, with tests/languages/python/requirements.txt'

install_for_in-python() { python_environment in-python tests/languages/python/requirements.txt; }

provide_in-python() {
  install_for_in-python
  export EVENTPACT_TEST_IN_PYTHON=$tools/in-python/bin/python
}
