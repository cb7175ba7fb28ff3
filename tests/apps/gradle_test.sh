#!/bin/bash
# Gradle builds and tests a project, then again in the same daemon.
# shellcheck source=tests/apps/apps.sh
source "$SOURCE_DIR/tests/apps/apps.sh"
use_ijen

prepare_gradle
trap '"${gradle[@]}" --stop' EXIT
exits 0 'BUILD SUCCESSFUL' "${gradle[@]}" daemon build
says 'tested on Ijen' 'addsUp PASSED'
daemon=$(grep '^daemon .* on Ijen$' said)
sed -i 's/cents <= 0/cents <= 2/' ledger/src/main/java/ledger/Ledger.java
exits 1 'addsUp FAILED' "${gradle[@]}" daemon test
says "$daemon"
