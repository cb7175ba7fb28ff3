#!/bin/bash
# A module graph that comes from an image is the one that the run would have built.
set -euo pipefail
# shellcheck source=tests/scripts/expectations.sh
source "$SOURCE_DIR/tests/scripts/expectations.sh"

report() {
  "$IJEN" "$@" -cp "$TEST_CLASSES" ModuleGraphReport 2>errors || echo "exit $?"
  grep -v '^\[cache\]' errors || true
}

# The first argument says how the second run must come by its graph.
check() {
  local how=$1
  shift
  report -Xcache:off "$@" >expected
  report -Xcache:dir=images -Xcache:train "$@" >first
  report -Xcache:dir=images -Xcache:readonly -Xstress:verify -verbose:cache "$@" >second
  for run in first second; do diff expected $run || fail "The graph differs on $JAVA_HOME with: $*"; done
  grep -q "The module graph $how" errors || fail "Expected that the graph $how on $JAVA_HOME with $*: $(cat errors)"
  grep -q '^module java.base in boot' expected || fail "The report is empty: $(cat expected)"
}

for JAVA_HOME in "$JAVA_HOME" "$JDK_21" "$JDK_25"; do
  export JAVA_HOME
  rm -rf images
  check 'came from'
  grep -q '^not exported' second || fail "jdk.internal.misc is exported"
  check 'came from' --add-opens java.base/java.lang=ALL-UNNAMED --add-exports java.base/jdk.internal.misc=ALL-UNNAMED \
    --add-reads java.sql=ALL-UNNAMED --add-opens absent/p=ALL-UNNAMED --enable-native-access=ALL-UNNAMED
  grep -q '^true' second || fail "--add-exports did not reach the VM"
  check 'was built' --limit-modules java.sql,jdk.jartool
  check 'was built' -esa

  report -Xcache:off --add-opens malformed >expected
  report -Xcache:dir=images --add-opens malformed | diff expected - || fail "A malformed option is reported differently"

  rm -rf images
  # JDK 25 puts a shared object in a hash table for this, so its graph cannot be kept.
  check '' --add-modules java.se --add-opens java.base/java.util=ALL-UNNAMED
  rm -rf images
  check 'came from' --add-modules jdk.incubator.vector --add-exports java.base/jdk.internal.misc=java.sql
  grep -q 'Using incubator modules' second || fail "The warning is lost"
  # What that run exported is not exported in the next.
  report -Xcache:off --add-modules jdk.incubator.vector >expected
  report -Xcache:dir=images --add-modules jdk.incubator.vector | diff expected - || fail "An option has outlived its run"

  "$IJEN" -Xcache:dir=images -Xcache:train -m jdk.jartool/sun.tools.jar.Main --version >expected
  "$IJEN" -Xcache:dir=images -verbose:cache -m jdk.jartool/sun.tools.jar.Main --version 2>errors | diff expected -
  grep -q 'The module graph came from' errors || fail "-m builds its graph: $(cat errors)"
done
