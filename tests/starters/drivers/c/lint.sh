#!/bin/sh
# Usage: lint.sh STARTER_DIR WORK_DIR
# Compiler warnings are caught where the starter is built, in test_starters.py.
set -eu
clang-format --dry-run --Werror --style="file:$1/.clang-format" "$1"/*.[ch] "$(dirname "$0")/driver.c"
