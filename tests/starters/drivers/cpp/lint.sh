#!/bin/sh
# Usage: lint.sh STARTER_DIR WORK_DIR
# Covers the stdio starter too, which has no rules of its own and so no driver.
# Compiler warnings are caught where the starters are built, in test_starters.py.
set -eu
clang-format --dry-run --Werror --style="file:$1/.clang-format" \
    "$1"/*.[ch]pp "$1"/../cpp_stdio/*.[ch]pp "$(dirname "$0")/driver.cpp"
