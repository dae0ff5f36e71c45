#!/bin/sh
# Usage: run.sh STARTER_DIR WORK_DIR. Answers the positions on stdin with the starter's rules.
set -eu
mkdir -p "$2/driver"
cp "$1/src/rules.rs" "$(dirname "$0")/driver.rs" "$2/driver"
cd "$2/driver"
# Unoptimised, so that an overflow panics.
rustc --edition 2024 driver.rs >&2
exec ./driver
