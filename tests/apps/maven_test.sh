#!/bin/bash
# Maven compiles a project and runs its JUnit tests in a forked JVM.
# shellcheck source=tests/apps/apps.sh
source "$SOURCE_DIR/tests/apps/apps.sh"
use_ijen

prepare_maven
exits 0 'Tests run: 3, Failures: 0, Errors: 0' "${maven[@]}" test
says 'tested on Ijen' 'BUILD SUCCESS'
sed -i 's/cents <= 0/cents <= 2/' ledger/src/main/java/ledger/Ledger.java
exits 1 'LedgerTest.addsUp' "${maven[@]}" test
