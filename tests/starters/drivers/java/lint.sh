#!/bin/sh
# Usage: lint.sh STARTER_DIR WORK_DIR
set -eu
version=1.28.0 # The last that runs on Java 17.
here=$(cd "$(dirname "$0")" && pwd)
starter=$(cd "$1" && pwd)
mkdir -p "$2"
cd "$2"
MAVEN_OPTS="${MAVEN_OPTS:-} -XX:TieredStopAtLevel=1" mvn --batch-mode --quiet -Dmaven.repo.local="$PWD/repository" \
  org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy -DoutputDirectory="$PWD" \
  -Dartifact="com.google.googlejavaformat:google-java-format:$version:jar:all-deps"
exec java -XX:TieredStopAtLevel=1 -jar "google-java-format-$version-all-deps.jar" --dry-run --set-exit-if-changed \
  "$starter"/src/main/java/bot/*.java "$here/Driver.java"
