#!/bin/bash
# The cache spares later runs the work that it promises to.
set -euo pipefail
# shellcheck source=tests/scripts/cache_expectations.sh
source "$SOURCE_DIR/tests/scripts/cache_expectations.sh"
export CLASSPATH=classes
compile classes Machine Plugins Verified Server
compile changed changed/Base changed/Cat

# A server saves as it goes. That takes some seconds, which the other checks use.
"$IJEN" -Xcache:dir=server Server idle > /dev/null &
server=$!
trap 'touch stop' EXIT

# Custom loaders, generated classes and jars.
mkdir program
mv classes/{Machine,Part,Wheel,Gear,LargeBase,Pulley}.class program
jar cf machine.jar -C program .
jar cf base.jar -C classes Base.class
mv classes/Base.class program
jar cf plugin.jar -C program .
plugins=(Plugins plugin.jar "classes/Plugins\$Doubler.class")
train "${plugins[@]}"
prints 5 reported 'classes were inflated'
(($(reported 'were verified') >= 7)) || fail "too few classes were verified: $(cat said)"
agrees -Xcache:readonly "${plugins[@]}"
installed Machine.assemble
for generated in 'Doubler/0x\w+\.applyAsInt' 'Proxy0\.getAsInt'; do
  grep -qP "^\[saved\] .*$generated @-1: installed" said || fail "no saved code for $generated: $(cat said)"
done
prints 0 reported 'that it does not have were parsed'
prints 0 reported 'classes were inflated'
prints 0 reported 'were verified'

# A run that needs more of the library, here for a jar, finds it as the base image had it.
train -cp program Machine
train -cp machine.jar:base.jar Machine
if grep 'classes had changed' said; then fail "no class has changed"; fi

# One jar changes, and what is known of the other stays.
jar cf base.jar -C changed Base.class
agrees -Xcache:readonly -cp machine.jar:base.jar Machine
gave 'of size 2'
installed Machine.{steady,turn}
prints 1 reported 'that it does not have were parsed'
prints 1 reported 'classes were inflated'

# Verifying is repeated for a class that has changed, and for one that consults it.
train Verified
agrees -Xcache:readonly Verified
gave verified
prints 0 reported 'were verified'
cp changed/Cat.class classes
agrees -Xcache:readonly Verified
gave refused

# Runs add to each other.
export CLASSPATH=program
train Machine LargeBase
train Machine Pulley
agrees -Xcache:readonly Machine LargeBase Pulley
installed Machine.{measure,turn}
if grep -P '^\[baseline\] (Machine.(measure|turn)|LargeBase|Pulley)' said; then fail "a run's code was lost"; fi
prints 0 reported 'that it does not have were parsed'

export CLASSPATH=classes
eventually has_image server
kill -KILL $server
wait $server 2> /dev/null || true
touch stop
agrees -Xcache:dir=server -Xcache:readonly Server
installed Server.work

# In a long run, hot saved code gives way to code for that run.
train Server
rm stop
"$IJEN" -verbose:compilation Server > actual 2> said &
eventually grep -qP '^\[optimize\] Server\.' said
touch stop
wait $!
cmp expected actual
installed Server.work
grep -qP '^\[saved\] Server\..*withdrawn for profiling' said || fail "no saved code was withdrawn: $(grep Server said)"
