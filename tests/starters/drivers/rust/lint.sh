#!/bin/sh
# Usage: lint.sh STARTER_DIR WORK_DIR. Fails on a finding of rustfmt or Clippy.
set -eu
# Cargo writes a lock file beside the manifest, so it works on a copy.
mkdir -p "$2/lint"
cp -R "$1/." "$2/lint"
cp "$(dirname "$0")/driver.rs" "$2/lint/src"
cd "$2/lint"
rustfmt --check --edition 2024 src/main.rs src/driver.rs
# `cargo clippy` would check every library anew. This way Clippy sees only the starter.
RUSTC_WORKSPACE_WRAPPER=clippy-driver CLIPPY_ARGS=-Dwarnings cargo build --release --quiet --target-dir target
