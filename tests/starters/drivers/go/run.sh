#!/bin/sh
# Usage: run.sh STARTER_DIR WORK_DIR. Answers the positions on stdin with the starter's rules.
set -eu
mkdir -p "$2/driver"
cp "$1/rules.go" "$(dirname "$0")/driver.go" "$2/driver"
cd "$2/driver"
# Unoptimised, since most of the time goes to compiling the standard library.
go build -gcflags='all=-N -l' -o driver driver.go rules.go >&2
exec ./driver
