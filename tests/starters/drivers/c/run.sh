#!/bin/sh
# Usage: run.sh STARTER_DIR WORK_DIR
set -eu
cc -std=gnu17 -O1 -fsanitize=undefined -fno-sanitize-recover=all -I "$1" -o "$2/driver" \
    "$(dirname "$0")/driver.c" "$1/rules.c" >&2
exec "$2/driver"
