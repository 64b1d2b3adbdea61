#!/usr/bin/env bash
# Installs programs from Debian, PyPI and conda-forge. Copies of tests/run share the tools, so one installs at a time.
# shellcheck disable=SC2034,SC2154 # tests/run and the files that it loads share their variables.

tools=$(realpath -m "${EVENTPACT_TEST_TOOLS:-target/test-tools}")

has() { command -v "$1" >/dev/null; }

# Runs a command while no other copy installs.
locked() {
  mkdir -p "$tools"
  (
    flock 9
    "$@" >&2
  ) 9>"$tools/lock"
}

run_apt() {
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 "$@" >/dev/null
}

install_packages() {
  has apt-get || die "install these first: $*"
  echo "tests/run: installing $*" >&2
  # An update fails while another copy runs one, which serves as well.
  run_apt update || true
  run_apt install -y --no-install-recommends "$@"
}

# What librdkafka is built with.
install_for_build() {
  if ! { has make && has pkg-config && pkg-config --exists openssl; }; then install_packages make pkg-config libssl-dev; fi
}

create_environment() {
  if [ ! -e "$tools/$1/complete" ]; then
    rm -rf "${tools:?}/$1"
    micromamba create -q -y -p "$tools/$1" -c conda-forge "${@:2}"
    touch "$tools/$1/complete"
  fi
}

# from_forge FOLDER PACKAGE...: installs into $tools/FOLDER, or sets `lacking`.
from_forge() {
  if [ -e "$tools/$1/complete" ]; then
    return
  elif has micromamba; then
    locked create_environment "$@"
  else
    lacking="$1 is absent, and so is micromamba to install it"
  fi
}

install_requirements() {
  if ! cmp -s "$2" "$tools/$1/requirements.txt"; then
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
    python3 -m venv "$tools/$1"
    "$tools/$1/bin/pip" install -q --disable-pip-version-check -r "$2"
    cp "$2" "$tools/$1/requirements.txt"
  fi
}

# python_environment FOLDER REQUIREMENTS: keeps a virtual environment in $tools/FOLDER.
python_environment() {
  has python3 || install_packages python3
  cmp -s "$2" "$tools/$1/requirements.txt" || locked install_requirements "$@"
}

provide_python() {
  python_environment python tests/requirements.txt
  export EVENTPACT_TEST_PYTHON=$tools/python/bin/python
}
