#!/bin/bash
# Saved code loads, initializes and checks all that the bytecode would, and nothing else.
set -euo pipefail
# shellcheck source=tests/scripts/cache_expectations.sh
source "$SOURCE_DIR/tests/scripts/cache_expectations.sh"
export CLASSPATH=changed:classes:$TEST_CLASSES:/usr/share/java/asm.jar
compile classes Links Traces

cases=(handleConstants arrayClass bareInstance unusedConstraint nestmates nullOfMissingClass namesakes internalPackage)
train --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED Links train "${cases[@]}"
compile changed changed/Nest
rm "classes/Links\$Removed.class"
agrees -Xcache:readonly Links differ "${cases[@]}"
installed Constants.run Links.{arrayClass,bareInstance} Client.applyAsInt Intruder.run
gave 'bareInstance: true' 'unusedConstraint: false' 'nestmates: java.lang.IllegalAccessError' \
  'nullOfMissingClass: java.lang.NoClassDefFoundError' 'namesakes: 75 135 75' 'does not export jdk.internal.misc'

train Links train libraryCopy
agrees Links differ libraryCopy
gave SecurityException

# On this JDK the VM's own accessors stand in for the library's.
export JAVA_HOME=$JDK_25
train -Xbaseline-threshold:2 Traces
agrees -Xcache:readonly Traces
installed jdk.internal.reflect.ReflectionFactory.newMethodAccessor
agrees -Xcache:readonly -Djdk.reflect.useNativeAccessorOnly=true Traces
