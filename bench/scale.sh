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
	note "$name.cpu.$size" "$(field cost 2)"
	note "$name.memory.$size" "$(field cost 3)"
}

for round in $(seq "$rounds"); do
	for size in 1 10; do
		echo "round $round of $rounds: size $size" >&2
		cost record "$tools/replay" record "$size" "$work/data"
		note "file.$size" "$(wc -c <"$work/data")"
		cost open "$pitop" report "$work/data" --view functions
		cost live "$tools/replay" live "$size" /dev/null
		note "samples.$size" "$(field said 1)"
		note "pause.$size" "$(field said 2)"
	done
done

both() { row "$1" "$2.10" "$3" "$2.1" "${4:-}" "${5:-}"; }

heading "128 CPUs, replayed" "size 10" "size 1"
both "samples, millions" samples 0.000001
both "recording: CPU, s" record.cpu 1
both "recording: peak memory, MB" record.memory 0.001
both "recording: file, MB" file 0.000001
both "report: CPU, s" open.cpu 1
both "report: peak memory, MB" open.memory 0.001
both "live: CPU, s" live.cpu 1
both "live: peak memory, MB" live.memory 0.001 "history_mb" "a <= 256 * 1.024"
both "live: longest coarsening, s" pause 1
