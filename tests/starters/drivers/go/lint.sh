#!/bin/sh
# Usage: lint.sh STARTER_DIR WORK_DIR. Fails on a finding of gofmt or go vet, or an untidy go.mod.
set -eu
changes=$(gofmt -s -d "$1" "$(dirname "$0")" 2>&1 || echo "gofmt failed")
if [ -n "$changes" ]; then
    printf '%s\n' "$changes" >&2
    exit 1
fi
cd "$1"
go mod tidy -diff
go vet .
