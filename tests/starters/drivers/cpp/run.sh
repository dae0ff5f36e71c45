#!/bin/sh
# Usage: run.sh STARTER_DIR WORK_DIR
set -eu
c++ -std=c++17 -D_GLIBCXX_ASSERTIONS -I "$1" -o "$2/driver" \
    "$(dirname "$0")/driver.cpp" "$1/rules.cpp" >&2
exec "$2/driver"
