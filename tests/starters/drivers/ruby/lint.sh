#!/bin/sh
# Usage: lint.sh STARTER_DIR WORK_DIR
set -eu
exec rubocop --cache false --config "$1/.rubocop.yml" "$1" "$(dirname "$0")/driver.rb"
