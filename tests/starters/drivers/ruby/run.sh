#!/bin/sh
# Usage: run.sh STARTER_DIR WORK_DIR
set -eu
exec ruby -w "$(dirname "$0")/driver.rb" "$1/rules.rb"
