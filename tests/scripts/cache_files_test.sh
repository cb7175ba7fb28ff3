#!/bin/bash
# Whatever happens to the files of the cache, the program gives its result.
set -euo pipefail
# shellcheck source=tests/scripts/cache_expectations.sh
source "$SOURCE_DIR/tests/scripts/cache_expectations.sh"
export CLASSPATH=classes
compile classes Machine Library Verified
result=$("$IJEN" -Xcache:off Machine)

# The next run that saves puts a good image in place.
recovers() {
  train Machine
  agrees -Xcache:readonly Machine
  installed Machine.assemble
}

recovers
image=$(trained_image)
prints $'700\n600\n600' stat -c %a "$cache" "$cache"/ijen-*
cp "$image" good
size=$(stat -c %s good)

# Damage. The file system's clock may need a moment to tell it from the writing before.
damaged() {
  agrees -Xcache:readonly Machine
  says 'own image was not used: it is damaged'
  cp good "$image"
  agrees Machine
  installed Machine.assemble
  sleep 0.02
}
sleep 0.02
for offset in 0 $((size / 2)) $((size - 200)) $((size - 6)); do
  overwrite "$image" "$offset" DAMAGE
  damaged
done
for length in 0 5 $((size / 2)) $((size - 1)); do
  truncate -s "$length" "$image"
  damaged
done
overwrite "$image" $((size / 3)) DAMAGE
agrees Machine
says 'it is damaged' "Saved $image"
agrees -Xcache:readonly Machine
installed Machine.assemble
echo nonsense > "${image%.image}.checked"
agrees Machine
installed Machine.assemble

# Death while saving leaves the old image.
for _ in {1..20}; do
  "$IJEN" -Xcache:train -Xbaseline-threshold:2 Machine > /dev/null &
  until [[ -e ${image%.image}.new ]] || ! kill -0 $! 2> /dev/null; do :; done
  kill -KILL $! 2> /dev/null || true
  wait $! 2> /dev/null || true
  [[ ! -e ${image%.image}.new ]] || break
done
[[ -e ${image%.image}.new ]] || fail "no run was killed in time"
agrees -Xcache:readonly Machine
installed Machine.assemble
recovers
[[ ! -e ${image%.image}.new ]] || fail "the unfinished file stays"

# A full disk. The limit does not apply to a pipe.
cp "$image" good
for blocks in 0 100; do
  (ulimit -f $blocks && exec "$IJEN" -Xcache:train -verbose:cache Machine 2>&1) | cat > said
  says "$result" "Could not write $image"
  cmp good "$image"
  [[ ! -e ${image%.image}.new ]] || fail "the unfinished file stays"
done

# A directory that is absent, cannot be made, or cannot be written.
agrees -Xcache:dir=new/deep/directory Machine
has_image new/deep/directory || fail "no image was saved"
touch file
agrees -Xcache:dir=file/directory Machine
says 'Could not write'
chmod 500 "$cache"
agrees -Xcache:train Machine
chmod 700 "$cache"
installed Machine.assemble

# What others can change is neither read nor written.
cp "$image" good
distrusted() {
  agrees -Xcache:train Machine
  says "own image was not used: another user owns $1"
}
for mode in 720 702; do
  chmod $mode "$cache"
  distrusted 'the directory'
  cmp good "$image"
done
chmod 700 "$cache"
if ((EUID == 0)); then
  chown 65534 "$cache"
  distrusted 'the directory'
  chown 0 "$cache"
else
  agrees -Xcache:dir=/ Machine
  says 'another user owns the directory'
fi
chmod 620 "$image"
distrusted it

# Races, from an empty cache and from a warm one.
rm -r "$cache"
for _ in 1 2; do
  racers=()
  for racer in {1..20}; do
    "$IJEN" -Xcache:train Machine > "racer$racer" &
    racers+=($!)
  done
  for racer in "${racers[@]}"; do wait "$racer"; done
  prints "$result" sort -u racer*
  agrees -Xcache:readonly Machine
  installed Machine.assemble
done

# Reading only.
state() { find "$cache" -printf '%p %s %T@ %C@\n' | sort; }
before=$(state)
agrees -Xcache:readonly -Xcache:train Machine
installed Machine.assemble
agrees -Xcache:readonly -Xcache:train Library
prints "$before" state
agrees -Xcache:readonly -Xcache:dir=absent Machine
[[ ! -e absent ]] || fail "a directory was made"

# The least recently used goes first, though it is not the oldest.
train Library
prints "$result" "$IJEN" Machine
exits 0 "MB of 1024 MB in $cache" "$IJEN" -Xcache:list
prints $'Machine\nLibrary' grep -oE 'Machine|Library' said
limit=$(($(cat "$cache"/* | wc -c) * 5 / 4))
train -Xcache:limit=$limit Verified
exits 0 Program "$IJEN" -Xcache:list
prints $'Verified\nMachine' grep -oE 'Machine|Library|Verified' said
(($(cat "$cache"/* | wc -c) <= limit)) || fail "the cache is over its limit"

touch "$cache/notes.txt"
prints '' "$IJEN" -Xcache:clear
prints notes.txt ls "$cache"
