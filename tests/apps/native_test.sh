#!/bin/bash
# JNA, sqlite-jdbc, Java 2D and Swing give what they give on HotSpot.
# shellcheck source=tests/apps/apps.sh
source "$SOURCE_DIR/tests/apps/apps.sh"

export CLASSPATH=.:$jars/jna.jar:$jars/sqlite-jdbc.jar
# The socket file is shared with the machine, so the server uses only the one in this network.
in_background display.log Xvfb -displayfd 1 -nolisten tcp -nolisten unix -screen 0 400x300x24
until DISPLAY=:$(grep -x '[0-9]*' display.log); do
  kill -0 $!
  sleep 0.05
done
export DISPLAY
use_jdk "$reference_jdk"
javac -d . "$apps/programs/NativeLibraries.java"
expected=$(java NativeLibraries expected.png)
[[ $expected == 'sorted 2.50'*'rows 20000'*clicked ]] || fail "on HotSpot: $expected"

use_ijen
prints "$expected" java NativeLibraries drawn.png
cmp expected.png drawn.png
