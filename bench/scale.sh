#!/bin/sh
# Replays a large machine at one and at ten times the size, and prints what each costs.
# docs/performance.md has the method. Usage: scale.sh PITOP TOOLS ROUNDS
set -eu
pitop=$1 tools=$2 rounds=$3
# shellcheck source=bench/common.sh
. "$(dirname "$0")/common.sh"

cost() {
	name=$1
	shift
	"$tools/measure" "$work/cost" "$@" >"$work/said"
	note "$name.cpu.$run" "$(field cost 2)"
	note "$name.memory.$run" "$(field cost 3)"
}

# A run is a size and its minutes.
for round in $(seq "$rounds"); do
	for run in 1:6 10:6 10:60; do
		size=${run%:*} minutes=${run#*:}
		echo "round $round of $rounds: size $size for $minutes minutes" >&2
		cost record "$tools/replay" record "$size" "$work/data" "$minutes"
		note "file.$run" "$(wc -c <"$work/data")"
		cost open "$pitop" report "$work/data" --view functions
		cost live "$tools/replay" live "$size" /dev/null "$minutes"
		note "samples.$run" "$(field said 1)"
		note "pause.$run" "$(field said 2)"
	done
done

both() { row "$1" "$2.10:60" "$3" "$2.$small" "${4:-}" "${5:-}"; }
growth() { both "$@" "x10 at most" "a <= 10 * b"; }

compare() {
	both "samples, millions" samples 0.000001
	growth "recording: CPU, s" record.cpu 1
	growth "recording: peak memory, MB" record.memory 0.001
	both "recording: file, MB" file 0.000001
	growth "report: CPU, s" open.cpu 1
	growth "report: peak memory, MB" open.memory 0.001
	growth "live: CPU, s" live.cpu 1
	both "live: peak memory, MB" live.memory 0.001 "history_mb" "a <= 256 * 1.024"
	both "live: longest coarsening, s" pause 1
}

heading "128 CPUs, ten times the time" "1 h" "6 min"
small=10:6
compare
heading "and the threads and stacks" "size 10" "size 1"
small=1:6
compare
