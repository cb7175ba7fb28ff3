#!/bin/bash
# The cache holds nothing of how a program was run, or of what it computed.
set -euo pipefail
# shellcheck source=tests/scripts/cache_expectations.sh
source "$SOURCE_DIR/tests/scripts/cache_expectations.sh"
export CLASSPATH=$PWD/classes
compile classes Settings Secrets

VARIABLE=old train -Dnumber=1 -Dtext=old -Xbaseline-threshold:2 Settings first
mkdir elsewhere
(
  cd elsewhere
  VARIABLE=new TZ=Asia/Tokyo agrees -Xcache:readonly -Dnumber=7 -Dtext=newer -Duser.language=tr -Duser.country=TR \
    -XX:ActiveProcessorCount=11 -ea -Djava.lang.Integer.IntegerCache.high=1000 Settings second
  installed Settings.{constants,surroundings}
  gave argument=second constants=26 text=newer variable=new locale=tr_TR upper=304 zone=Asia/Tokyo \
    directory=elsewhere processors=11 assertions=true shared=true terminal=false
)
agrees -Xcache:readonly -Xmx32m Settings first
installed Settings.surroundings
gave small=true
script -qec "'$IJEN' -Xcache:readonly -verbose:compilation Settings first 2> said" actual > /dev/null
installed Settings.surroundings
gave terminal=true

# Static initializers: in another order, not at all, from within themselves, failing, and awaited by another thread.
train -Dnumber=1 Settings initialize 123efs
for order in 321 02 1 e0e ff s; do
  agrees -Xcache:readonly Settings initialize "$order"
  installed Settings.use
done
gave 'other thread saw 42'

# Salts and seeds.
train Settings chances
for run in 1 2 3 4; do
  "$IJEN" -Xcache:readonly -verbose:compilation Settings chances > "chances$run" 2> said
  installed Settings.chances
done
for line in 1 2 3 4; do
  (($(sed -sn "${line}p" chances? | sort -u | wc -l) > 1)) || fail "line $line is the same in each run: $(cat chances1)"
done

# Secrets. The number's bytes spell a word.
for _ in 1 2; do
  SECRET=hush-variable train -Dsecret=hush-property -Dnumber=$((0x3132333468737568)) -Xbaseline-threshold:2 Secrets hush-argument
done
installed_count=$(reported 'of \d+ saved methods')
((installed_count > 0)) || fail "no saved code ran"
grep -qaF 'a constant of the class' "$(trained_image)" || fail "the search would not find a text"
for secret in hush- -hsuh hush4321 'h\x00u\x00s\x00h\x00' "$PWD"; do
  if LC_ALL=C grep -rlaP -- "$secret" "$cache"; then fail "the cache holds '$secret'"; fi
done
