#!/bin/bash
# The cache never changes a result when classes, the JDK, the VM or the processor have changed.
set -euo pipefail
# shellcheck source=tests/scripts/cache_expectations.sh
source "$SOURCE_DIR/tests/scripts/cache_expectations.sh"
export CLASSPATH=classes
compile classes Machine Library Rewriter
compile changed changed/Base

# What a run makes of a change is saved, and must be right too.
follows() {
  agrees -Xcache:readonly "$@"
  installed Machine.assemble Machine.steady
  train "$@"
  agrees -Xcache:readonly "$@"
  installed Machine.assemble Machine.steady
}

train Machine
follows Machine
gave 'label-A of size 1'

# Classes that the saved code never saw.
agrees -Xcache:readonly Machine LargeBase Pulley
installed Machine.measure Machine.turn

# A class file, with its size and its date as they were.
label=$(offset_of classes/Part.class label-A)
overwrite classes/Part.class "$label" label-B
follows Machine
gave label-B

# A jar, likewise. Only the label differs, so the two are as long as each other once the shorter has been padded.
jar cf next.jar -C classes .
overwrite classes/Part.class "$label" label-A
jar cf machine.jar -C classes .
truncate -s '>20000' machine.jar next.jar
train -cp machine.jar Machine
touch -r machine.jar next.jar
cp -p next.jar machine.jar
follows -cp machine.jar Machine
gave label-B

# The order of the class path.
train -cp classes:changed Machine
follows -cp changed:classes Machine
gave 'of size 2'

# An agent.
train Machine
printf '%s\n' 'Premain-Class: Rewriter' 'Launcher-Agent-Class: Rewriter' 'Main-Class: Machine' > manifest
jar cfm agent.jar manifest -C classes .
agrees -javaagent:agent.jar Machine
gave label-R
agrees -Xcache:readonly Machine
installed Machine.assemble
gave label-A
# This one arrives when the cache is in use, and the image that it meets has the class as it was.
machine_image=$(trained_image)
train -jar agent.jar
cp "$machine_image" "$(trained_image)"
agrees -Xcache:readonly -jar agent.jar
installed Machine.assemble
gave label-R

# Options that change the VM's own code.
train Library
library_image=$(trained_image)
agrees -Xcache:readonly -verbose:exceptions Library

# refused_as_own REASON: under its present circumstances Library has another image, and does not trust the first there.
refused_as_own() {
  agrees -Xcache:readonly Library
  says 'own image was not used: there is none yet'
  train Library
  cp "$library_image" "$(trained_image)"
  agrees -Xcache:readonly Library
  says "$1"
}

# The processor. Every one that Ijen runs on has this feature.
GLIBC_TUNABLES=glibc.cpu.hwcaps=-SSE4_2 refused_as_own 'compiled for another processor'

# The VM.
cp -a "$("$IJEN" --home)" updated
readelf -SW updated/lib/server/libjvm.so > sections
notes=$(grep -oP '\.note\.gnu\.build-id +NOTE +\w+ \K\w+' sections)
overwrite updated/lib/server/libjvm.so $((0x$notes + 16)) updated
IJEN=$PWD/updated/bin/ijen refused_as_own 'own image was not used: another build of Ijen made it'

# The JDK, in place, and with its size and its date as they were.
cp -as "$(realpath "$JAVA_HOME")" jdk
cp --remove-destination "$JAVA_HOME/lib/modules" jdk/lib/modules
export JAVA_HOME=$PWD/jdk
train Library
agrees -Xcache:readonly Library
installed Library.complaint
gave 'No value present'
LC_ALL=C grep -abo -F 'No value present' jdk/lib/modules | cut -d: -f1 > offsets
while read -r offset; do overwrite jdk/lib/modules "$offset" 'No value PRESENT'; done < offsets
agrees -Xcache:readonly Library
says "Used $cache/ijen-" '1 classes had changed'
gave 'No value PRESENT'
