#!/usr/bin/env bash
# javac, and the libraries of generated Java.
# shellcheck disable=SC2034,SC2154 # tests/run and the files that it loads share their variables.

suite in-java ci in_java 'generated Java, on the vectors and beside Rust'

install_for_in-java() { from_maven tests/languages/java/libraries; }

provide_in-java() {
  install_for_in-java
  export EVENTPACT_TEST_JARS=$jars
}
