#!/usr/bin/env bash
# The catalog in real browsers.
# shellcheck disable=SC2034,SC2154 # tests/run and the files that it loads share their variables.

suite browsers ci in_browsers 'Chromium and Firefox, driven by Selenium'

provide_browsers() {
  provide_python
  { has chromedriver && has firefox-esr; } || install_packages chromium chromium-driver firefox-esr fonts-dejavu-core
  # Debian lacks Firefox's driver. Its absence skips only Firefox's test.
  local lacking
  has geckodriver || from_forge geckodriver geckodriver
  export PATH=$PATH:$tools/geckodriver/bin
}

install_for_browsers() { provide_browsers; }

obstacle_browsers() {
  if [[ $1 == *firefox* ]] && ! has geckodriver; then echo "geckodriver is absent, and so is micromamba to install it"; fi
}
