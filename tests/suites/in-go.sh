#!/usr/bin/env bash
# The generated Go, with the Go of the PATH or else conda-forge's.
# shellcheck disable=SC2034,SC2154 # tests/run and the files that it loads share their variables.

suite in-go ci in_go 'the generated Go, with go vet and gofmt'

provide_in-go() {
  if [[ ! $(go env GOVERSION 2>/dev/null) =~ ^go1\.(2[6-9]|[3-9][0-9]) ]]; then
    from_forge go 'go-nocgo=1.26'
    PATH=$tools/go/bin:$PATH
  fi
  # Without cgo no C compiler is needed. The build cache is for one setting, so all the tests share it.
  export CGO_ENABLED=0
}

# Downloads and compiles the libraries. The support code stands in for the generated module.
install_for_in-go() {
  provide in-go
  has go || return 0
  mkdir -p "$scratch/go/generated"
  cp -r examples/consumers/go "$scratch/go/example"
  cp -r codegen/go/support "$scratch/go/generated/go"
  go -C "$scratch/go/generated/go" vet ./...
  cat >"$scratch/go/example/main.go" <<'END'
package main

import (
	_ "net/http/httptest"
	_ "testing"

	_ "github.com/twmb/franz-go/pkg/kadm"
)

func main() {}
END
  go -C "$scratch/go/example" vet
  go -C "$scratch/go/example" build
}
