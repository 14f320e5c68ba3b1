#!/bin/bash
# Runs tests in one boot of a guest, and checks its kernel's log. Logs stay in build/vm/logs.
# Usage: run.sh KERNEL COMMAND [OPTION OF boot.sh]...
set -uo pipefail
kernel=$1
logs=build/vm/logs
mkdir -p $logs

run() {
	local status=0
	scripts/vm/boot.sh --timeout "${VM_TIMEOUT:-900}" --log "$logs/$kernel-kernel.log" \
		"${@:3}" "$kernel" "$2" || status=1
	tests/vm/check-log.sh "$logs/$kernel-kernel.log" || status=1
	return $status
}

# Guests run side by side, so each line says whose it is. The log has every test's name.
if run "$@" 2>&1 | tee "$logs/$kernel.log" |
	sed -uE -e '/^\[(RUN |PASS|====)\]/ { /Synthesis/!d }' -e '/^\[SKIP\].*disabled$/d' \
		-e '/^\[----\] Criterion v/d' -e "s/^/$kernel: /"; then
	echo "$kernel: passed in $SECONDS s"
else
	echo "$kernel: FAILED; see $logs/$kernel.log and $logs/$kernel-kernel.log"
	exit 1
fi
