#!/bin/bash
# Fails if a test was skipped for a reason that is not on the list.
# Usage: check-skips.sh LIST REPORT...
# A REPORT is what a Criterion runner wrote with --tap, or printed with --verbose=1.
set -euo pipefail
mapfile -t allowed < <(grep -v -e '^#' -e '^$' "$1")
shift

# Prints "suite::test: reason" for each skip, but not for the tests that a filter left out.
skips_in() {
	tr -d '\r' <"$1" | sed -nE \
		-e '/ # SKIP test was skipped$|: Test is disabled$/d' \
		-e 's/^ok - ([^ ]+) .*# SKIP /\1: /p' \
		-e 's/^\[SKIP\] //p'
}

is_allowed() {
	for pattern in "${allowed[@]}"; do
		# shellcheck disable=SC2053 # it is a pattern
		[[ $1 == $pattern ]] && return
	done
	return 1
}

status=0
for report in "$@"; do
	if ! grep -aqE '^(ok - |\[PASS\] )' "$report"; then
		echo "$report: no test passed, or this is no report of Criterion's" >&2
		status=1
		continue
	fi
	while read -r skip; do
		is_allowed "$skip" && continue
		echo "$report: a skip that is not allowed: $skip" >&2
		status=1
	done < <(skips_in "$report")
done
exit $status
