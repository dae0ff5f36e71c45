#!/bin/sh
# Usage: run.sh STARTER_DIR WORK_DIR
set -eu
exec node "$(dirname "$0")/driver.mjs" "$1/rules.js"
