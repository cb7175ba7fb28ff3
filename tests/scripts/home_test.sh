#!/bin/bash
# Finding the JDK, and the drop-in home.
set -euo pipefail
# shellcheck source=tests/scripts/expectations.sh
source "$SOURCE_DIR/tests/scripts/expectations.sh"
export XDG_CACHE_HOME="$PWD/le cache 日本" CLASSPATH=$TEST_CLASSES

home=$("$IJEN" --home)
prints "$home" "$IJEN" Probe property java.home
prints Ijen "$home/bin/java" Probe property java.vm.name
prints Ijen "$IJEN" Probe child
prints "$home" env JAVA_HOME="$home" "$IJEN" --home
prints "$home" env -u JAVA_HOME PATH="$JAVA_HOME/bin" "$IJEN" --home
prints "$home" env -u JAVA_HOME PATH="/absent:$home/bin" "$IJEN" --home
prints Ijen env LD_LIBRARY_PATH="$JAVA_HOME/lib/server" "$IJEN" Probe property java.vm.name
! compgen -G "$XDG_CACHE_HOME/ijen/home-*" || fail "the JDK of the build needs no home in the cache"

refuses 'no JDK found' env -u JAVA_HOME PATH=/absent "$IJEN" -version
refuses '/absent (from JAVA_HOME) is not a JDK' env JAVA_HOME=/absent "$IJEN" -version
mkdir old
echo 'JAVA_VERSION="1.8.0_402"' > old/release
refuses 'is JDK 8, which Ijen does not support' env JAVA_HOME="$PWD/old" "$IJEN" -version
echo 'JAVA_VERSION="23.0.1"' > old/release
refuses 'set JAVA_HOME to a JDK 17, 21 or 25' env JAVA_HOME="$PWD/old" "$IJEN" -version
cp "$IJEN" copied
refuses 'the VM is missing' ./copied -version

# To a command whose own home is for an earlier update, the JDK is another one.
cp -a "$home" stale
echo 'JAVA_VERSION="17.0.1"' > stale/release
racers=()
for i in 1 2 3 4; do
  stale/bin/ijen Probe property java.home > "answer$i" &
  racers+=($!)
done
for racer in "${racers[@]}"; do wait "$racer"; done
prints "$(echo "$XDG_CACHE_HOME"/ijen/home-*)" sort -u answer?
prints "$(< answer1)" stale/bin/ijen --home
prints Ijen stale/bin/ijen Probe child
[[ $(< answer1)/lib/server/libjvm.so -ef stale/lib/server/libjvm.so ]] || fail "a cached home must follow the VM"
touch file
refuses "cannot create $PWD/file" env XDG_CACHE_HOME="$PWD/file" stale/bin/ijen -version

# A JDK library binds every symbol when it is loaded.
symbols() { nm -D "$@" | grep -oE '\b(JVM_|jio_)\w+' | sort -u; }
for jdk in "$JAVA_HOME" "$JDK_21" "$JDK_25"; do
  prints '' comm -23 <(symbols -u "$jdk"/lib/lib*.so) <(symbols --defined-only "$home/lib/server/libjvm.so")
done
