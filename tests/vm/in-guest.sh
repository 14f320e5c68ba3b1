#!/bin/sh
# Runs Criterion's binaries in a guest, each with the module loaded if the guest has one.
# Usage: in-guest.sh BUILD FILTER RUNNER[:LIST]...
# A LIST is a file of patterns, one to a line, that choose among the runner's tests.
set -u
build=$1
filter=$2
shift 2
status=0

for choice in "$@"; do
	runner=${choice%%:*}
	pattern=$filter
	if [ -z "$pattern" ] && [ "$runner" != "$choice" ]; then
		pattern="@($(grep -v -e '^#' -e '^$' "${choice#*:}" | tr '\n' '|' | sed 's/|$//'))"
	fi
	if [ -e "$PITOP_MODULE" ] && [ ! -d /sys/module/pitop ]; then
		insmod "$PITOP_MODULE" || exit
	fi
	echo "$runner"
	"$build/tests/$runner" --jobs 1 --verbose=1 ${pattern:+--filter "$pattern"} 2>&1 || status=1
done

# What the tests left wrong in the module may show only now.
if [ -d /sys/module/pitop ]; then
	rmmod pitop || status=1
fi
exit $status
