#!/bin/sh
# Usage: run.sh STARTER_DIR WORK_DIR
set -eu
javac --release 17 -Xlint:all -Werror -d "$2/classes" \
  "$1/src/main/java/bot/Position.java" "$(dirname "$0")/Driver.java" >&2
exec java -cp "$2/classes" bot.Driver
