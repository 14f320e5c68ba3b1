#!/bin/bash
# Runs tests in one boot of a guest, and checks its kernel's log. Logs stay in build/vm/logs.
# Usage: run.sh KERNEL[-LABEL] COMMAND [OPTION OF boot.sh]...
set -uo pipefail
name=$1
kernel=${name%%-*}
logs=build/vm/logs
mkdir -p $logs

run() {
	local status=0
	scripts/vm/boot.sh --timeout "${VM_TIMEOUT:-1500}" --log "$logs/$name-kernel.log" \
		"${@:3}" "$kernel" "$2" || status=1
	tests/vm/check-log.sh "$logs/$name-kernel.log" || status=1
	return $status
}

# Guests run side by side, so each line says whose it is. The log has every test's name.
if run "$@" 2>&1 | tee "$logs/$name.log" |
	sed -uE -e '/^\[(RUN |PASS|====)\]/ { /Synthesis/!d }' -e '/^\[SKIP\].*disabled$/d' \
		-e '/^\[----\] Criterion v/d' -e "s/^/$name: /"; then
	echo "$name: passed in $SECONDS s"
else
	echo "$name: FAILED; see $logs/$name.log and $logs/$name-kernel.log"
	exit 1
fi
