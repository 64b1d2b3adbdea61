# A tag such as v1.2.3 builds the packages, tries each on its own platform, and attaches them to a draft release.
# A run by hand does all but the last. Nothing goes to a package registry.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95.0"

jobs:
  build:
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: x86_64-pc-windows-gnu, runner: ubuntu-24.04 }
          # The program links Apple's frameworks, which come only with Apple's SDK.
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: The tag must name the version, since the action and the hook find the release by it
        if: github.ref_type == 'tag'
        run: test "$(packaging/release-of .)" = "./releases/download/$GITHUB_REF_NAME"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: packaging/build "$TARGET"
      - if: matrix.target == 'x86_64-unknown-linux-gnu'
        run: tests/run packages
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  try:
    needs: build
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: x86_64-pc-windows-gnu, runner: windows-2025 }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          name: ${{ matrix.target }}
          path: dist
      - uses: ./
        with:
          release: dist
      - shell: bash
        run: |
          eventpact generate --out generated
          pipx install dist/*.whl
          npm install --global --offline ./dist/*.tgz
          "$(pipx environment --value PIPX_BIN_DIR)/eventpact" generate --out generated --check
          node "$(npm root --global)/eventpact/launcher.js" generate --out generated --check

  release:
    if: github.event_name == 'push'
    needs: try
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Every platform has its own copy of the npm launcher, and the copies must not be written to one file at once.
      - uses: actions/download-artifact@v5
        with:
          path: platforms
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          mkdir dist
          for platform in platforms/*; do cp "$platform"/* dist/; done
          (cd dist && sha256sum --check ./*.sha256)
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes 'See CHANGELOG.md.' dist/* examples/ci/gitlab.yml
