#!/bin/sh
# Usage: lint.sh STARTER_DIR WORK_DIR
set -eu
npm install --prefix "$2" --ignore-scripts --no-audit --no-fund --no-update-notifier prettier@3.10.3 >&2
exec "$2/node_modules/.bin/prettier" --check "$1"/*.js "$1/package.json" "$(dirname "$0")/driver.mjs"
