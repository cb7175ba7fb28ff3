#!/bin/bash
# Sourced by the tests of the start-up cache. Their programs are in tests/cache.
# shellcheck source=tests/scripts/expectations.sh
source "$SOURCE_DIR/tests/scripts/expectations.sh"
export XDG_CACHE_HOME=$PWD/xdg
cache=$XDG_CACHE_HOME/ijen

# compile DIRECTORY PROGRAM...: the class path is $CLASSPATH.
compile() {
  local name sources=()
  for name in "${@:2}"; do sources+=("$SOURCE_DIR/tests/cache/$name.java"); done
  "$JAVA_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -XDignore.symbol.file -d "$1" "${sources[@]}"
}

jar() { "$JAVA_HOME/bin/jar" -J-XX:TieredStopAtLevel=1 "$@"; }

# train ARGUMENT...: a run that saves all that it has learned.
train() {
  "$IJEN" -Xcache:train -verbose:cache "$@" > trained 2> said || fail "training failed: $*: $(cat said)"
  grep -oP '^\[cache\] Saved \K/.*\.image' said > trained_image || fail "nothing was saved: $*: $(cat said)"
}

trained_image() { cat trained_image; }

# agrees ARGUMENT...: the output, left in `actual`, is what it is without the cache. The cache's reports are in `said`.
agrees() {
  "$IJEN" -Xcache:off "${@/#-Xcache:readonly/-Xcache:off}" > expected || fail "failed without the cache: $*"
  "$IJEN" -verbose:cache -verbose:compilation "$@" > actual 2> said || fail "failed: $*: $(tail -30 said)"
  diff -u expected actual >&2 || fail "the cache has changed the result of: $*"
}

# installed METHOD...: the last run has used saved code for each.
installed() {
  local method
  for method; do grep -qF -- "[saved] $method @-1: installed" said || fail "$method did not run saved code: $(grep -F "$method" said)"; done
}

# gave TEXT...: the output of the last run has each.
gave() {
  local text
  for text; do grep -qF -- "$text" actual || fail "no '$text' in: $(cat actual)"; done
}

# reported TEXT: the number that the last run's report has before TEXT.
reported() { grep -oP "\d+(?= $1)" said || fail "no '$1' in: $(cat said)"; }

# overwrite FILE OFFSET TEXT: in place, and with no change to the size or the modification time.
overwrite() {
  touch -r "$1" date
  printf %s "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
  touch -r date "$1"
}

offset_of() { LC_ALL=C grep -abo -m1 -F -- "$2" "$1" | sed -n '1s/:.*//p'; }

# eventually COMMAND...: waits for the command to succeed.
eventually() {
  local deadline=$((SECONDS + 120))
  until "$@"; do
    ((SECONDS < deadline)) || fail "waited in vain for: $*"
    sleep 0.05
  done
}

has_image() { compgen -G "${1:-$cache}/ijen-*.image" > /dev/null; }
