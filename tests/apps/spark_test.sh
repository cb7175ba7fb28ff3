#!/bin/bash
# A Spark cluster gives HotSpot's result for a query with joins, also when it loses an executor.
# shellcheck source=tests/apps/apps.sh
source "$SOURCE_DIR/tests/apps/apps.sh"

use_jdk "$reference_jdk"
prepare_spark
expected=$(spark_job 'local[2]' 200000)
prints 7 grep -c '^\[region' <<< "$expected"

use_ijen
start_spark
prints "$expected" spark_job spark://127.0.0.1:7077 200000
prints "$expected" spark_job spark://127.0.0.1:7077 200000 "$PWD/killed"
grep -qF 'Lost executor' driver.log || fail "no executor was killed"
