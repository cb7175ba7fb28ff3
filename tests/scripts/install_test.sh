#!/bin/bash
# The three ways to install, each used by someone who is not root and can see neither the sources nor the build.
set -euo pipefail
# shellcheck source=tests/scripts/expectations.sh
source "$SOURCE_DIR/tests/scripts/expectations.sh"
build=$(dirname "$IJEN")
chmod 755 .. .
cp "$TEST_CLASSES"/Probe*.class .
mkdir -m 777 user

as_user() {
  local drop=()
  ((EUID != 0)) || drop=(setpriv --reuid=65534 --regid=65534 --clear-groups)
  "${drop[@]}" env -i PATH=/usr/bin:/bin JAVA_HOME="$JAVA_HOME" HOME="$PWD/user" "$@"
}

# works PREFIX HOME: the installation runs programs, with a java.home that matches the pattern.
works() {
  prints Ijen as_user "$1/bin/ijen" Probe child
  # shellcheck disable=SC2053
  [[ $(as_user "$1/bin/ijen" --home) == $2 ]] || fail "$1 has the wrong home"
  exits 0 '--prepare' as_user "$1/bin/ijen" --help
  grep -qF -- '--class-path' said || fail "the help lacks the options of java"
  grep -q '^.TH IJEN' "$1/share/man/man1/ijen.1"
  prints '' find "$1" user -lname "$SOURCE_DIR*" -o -lname "$build*"
  if readelf -d "$1"/lib/ijen/{bin/ijen,lib/server/libjvm.so} | grep -E 'R(UN)?PATH'; then fail "$1 has a search path"; fi
}

cmake --install "$build" --prefix "$PWD/with space" > /dev/null
works "$PWD/with space" "$PWD/with space/lib/ijen"

cpack --config "$build/CPackConfig.cmake" -B packages > /dev/null
mkdir unpacked
tar -xf packages/*.tar.gz -C unpacked --strip-components=1
prints $'./bin/ijen\n./lib/server/libjvm.so\n./lib/server/training.jar' env -C unpacked/lib/ijen bash -c 'find . ! -type d | sort'
works "$PWD/unpacked" "$PWD/user/.cache/ijen/home-*"

mkdir -p root/var/lib/dpkg
dpkg-query --status libc6 zlib1g openjdk-17-jre-headless > root/var/lib/dpkg/status
package() {
  PATH=$PATH:/usr/sbin:/sbin dpkg --root="$PWD/root" --log=log --force-not-root,script-chrootless "$@" &> said ||
    fail "$(cat said)"
}
package --install packages/*.deb
works "$PWD/root/usr" "$PWD/root/usr/lib/ijen"

# After an update of the JDK a user gets a home of their own at once, and the shared one again when dpkg has finished.
echo 'JAVA_VERSION="17.0.1"' > root/usr/lib/ijen/release
touch root/usr/lib/ijen/bin/retired-tool
works "$PWD/root/usr" "$PWD/user/.cache/ijen/home-*"
dpkg-trigger --root="$PWD/root" --no-await /usr/lib/jvm/java-17-openjdk-amd64
package --triggers-only --pending
works "$PWD/root/usr" "$PWD/root/usr/lib/ijen"
[[ ! -e root/usr/lib/ijen/bin/retired-tool ]] || fail "a tool of the old JDK is left"

package --purge ijen
prints '' find root -path 'root/usr*ijen*'
