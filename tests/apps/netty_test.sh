#!/bin/bash
# Netty serves HTTP under load, and runs its shutdown hook on SIGTERM.
# shellcheck source=tests/apps/apps.sh
source "$SOURCE_DIR/tests/apps/apps.sh"
use_ijen

export CLASSPATH=.
for part in buffer codec codec-http common handler resolver transport; do CLASSPATH+=:$jars/netty-$part.jar; done
CLASSPATH+=:$jars/jctools-core.jar
javac -d . "$apps/programs/NettyServer.java"
in_background server.log java NettyServer
await server.log listening
load 2 http://127.0.0.1:8080/load
prints '/path on Ijen' curl -sf http://127.0.0.1:8080/path
status=0
kill -TERM $!
wait $! || status=$?
((status == 143))
prints stopped tail -n 1 server.log
