#!/bin/bash
# Drives real programs on whichever JVM is in JAVA_HOME, in the current directory. The tests and bench/apps source this.
# CONDA_APPS is where `./dev` has put Gradle, Kotlin and Spark.
# shellcheck disable=SC2034
set -euo pipefail

# The script goes on in a network of its own that has only loopback, whatever a program binds to or tries to reach.
if [[ -z ${HAS_OWN_NETWORK:-} ]]; then
  HAS_OWN_NETWORK=yes exec unshare --map-root-user --net bash "$0" "$@"
fi
PATH+=:/usr/sbin:/sbin
ip link set lo up

apps=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
jars=/usr/share/java
# shellcheck source=tests/scripts/expectations.sh
source "$apps/../scripts/expectations.sh"
reference_jdk=$JAVA_HOME

use_jdk() {
  export JAVA_HOME=$1 PATH=$1/bin:$PATH
  unset JAVA_TOOL_OPTIONS
}

# HotSpot refuses this option, so no JVM of a test, however it was forked, can be anything but Ijen.
use_ijen() {
  use_jdk "$("$IJEN" --home)"
  export JAVA_TOOL_OPTIONS=-Xtier:optimizer
}

# in_background LOG COMMAND...: it gets a process group, which ends with the script. $! is its id.
groups=()
in_background() {
  set -m
  "${@:2}" < /dev/null > "$1" 2>&1 &
  set +m
  groups+=("-$!")
}
end_groups() {
  kill -KILL -- "${groups[@]}" 2> /dev/null || true
  wait 2> /dev/null
  groups=()
}
trap end_groups EXIT

# await LOG TEXT [PID]: the process, by default the newest, writes the text within five minutes.
await() {
  local deadline=$((SECONDS + 300))
  until grep -qF -- "$2" "$1" 2> /dev/null; do
    if ! kill -0 "${3:-$!}" || ((SECONDS > deadline)); then fail "no '$2' in $1: $(tail -n 40 "$1")"; fi
    sleep 0.02
  done
}

make_key_store() {
  keytool -genkeypair -keyalg EC -alias server -dname CN=localhost -ext san=ip:127.0.0.1 -keystore "$1" -storepass password
}

prepare_maven() { cp -r "$apps/ledger" .; }
maven=(mvn --offline --batch-mode -Dmaven.repo.local=/usr/share/maven-repo --file ledger/pom.xml)

prepare_gradle() {
  cp -r "$apps/ledger" .
  export GRADLE_USER_HOME=$PWD/gradle-home GRADLE_DAEMON_BIND_ADDRESS=127.0.0.1
}
gradle=("${CONDA_APPS:-}/bin/gradle" --offline --console=plain --project-dir ledger)

# It will serve the application under /app, on ports 8080 and, with TLS, 8443.
prepare_tomcat() {
  cp -r "$apps/tomcat" "$apps/webapp" .
  mkdir tomcat/{logs,temp}
  make_key_store tomcat/conf/keys.p12
  javac -cp "$jars/tomcat10-servlet-api.jar" -d webapp/WEB-INF/classes "$apps/programs/Catalogue.java"
  jar --create --file app.war -C webapp .
  cp app.war tomcat/webapps
}

start_tomcat() {
  CATALINA_BASE=$PWD/tomcat in_background tomcat.log /usr/share/tomcat10/bin/catalina.sh run
  tomcat=$!
  await tomcat.log 'Server startup in'
}

stop_tomcat() {
  local status=0
  kill -TERM "$tomcat"
  wait "$tomcat" || status=$?
  if ((status != 143)) || ! grep -qF 'Destroying ProtocolHandler' tomcat.log; then fail "no clean stop: $(tail tomcat.log)"; fi
}

# load SECONDS URL: prints wrk's report, which must show no error.
load() {
  # On a busy machine, a short spell may end before its first answer.
  for _ in {1..20}; do
    wrk --threads 1 --connections 8 --timeout 30s --latency --duration "$1" "$2" > wrk.log
    grep -qF ' 0 requests in' wrk.log || break
  done
  if grep -E 'Non-2xx|Socket errors| 0 requests in' wrk.log; then fail "$(cat wrk.log)"; fi
  cat wrk.log
}

prepare_spark() {
  export SPARK_HOME=$CONDA_APPS/pyspark SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=127.0.0.1
  export SPARK_LOCAL_DIRS=$PWD/spark SPARK_SCALA_VERSION=2.13
  javac -proc:none -cp "$SPARK_HOME/jars/*" -d job "$apps/programs/Orders.java"
  jar --create --file job.jar -C job .
}

# A master and two workers of one core each.
start_spark() {
  local worker
  in_background master.log "$SPARK_HOME/bin/spark-class" org.apache.spark.deploy.master.Master --host 127.0.0.1
  cluster=($!)
  await master.log 'New state: ALIVE'
  for worker in 1 2; do
    in_background "worker$worker.log" "$SPARK_HOME/bin/spark-class" org.apache.spark.deploy.worker.Worker \
      --host 127.0.0.1 --cores 1 --memory 1g --work-dir "$PWD/worker$worker" spark://127.0.0.1:7077
    cluster+=($!)
  done
  for worker in 1 2; do await "worker$worker.log" 'Successfully registered with master'; done
}

# spark_job MASTER ARGUMENTS...
spark_job() {
  "$SPARK_HOME/bin/spark-submit" --master "$1" --conf spark.ui.enabled=false --conf spark.sql.shuffle.partitions=8 \
    --conf spark.sql.autoBroadcastJoinThreshold=-1 --conf spark.sql.adaptive.enabled=false --class Orders job.jar "${@:2}" 2> driver.log ||
    fail "$(tail -n 40 driver.log)"
}
