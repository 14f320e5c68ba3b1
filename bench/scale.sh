#!/bin/sh
# Replays a large machine at one and at ten times the size, and prints what each costs.
# docs/performance.md has the method. Usage: scale.sh PITOP TOOLS ROUNDS
set -eu
pitop=$1 tools=$2 rounds=$3
# shellcheck source=bench/common.sh
. "$(dirname "$0")/common.sh"

# A run is its threads and its seconds. It has a hundred stacks for each thread.
small=1000:360 large=10000:360 long=10000:3600
# Its stacks are too many for the default history_mb.
crowded=20000:3600

# Usage: cost NAME COMMAND...
cost() {
	name=$1
	shift
	"$tools/measure" "$work/cost" "$@" >"$work/said"
	note "$name.cpu.$run" "$(field cost 2)"
	note "$name.memory.$run" "$(field cost 3)"
}

live() {
	cost live "$tools/replay" live "${run%:*}" /dev/null "${run#*:}"
	note "samples.$run" "$(field said 1)"
	note "live.pause.$run" "$(field said 2)"
	note "live.coarsenings.$run" "$(field said 3)"
	note "live.stacks.$run" "$(field said 4)"
}

# Usage: count NAME COMMAND... Counts do not depend on the load, so several can run at once.
count() {
	name=$1.instructions.$run
	shift
	valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file="$work/$name" \
		--log-file=/dev/null "$@" >/dev/null
	note "$name" "$(sed -n 's/^summary: //p' "$work/$name")"
}

for round in $(seq "$rounds"); do
	for run in $small $large $long; do
		echo "round $round of $rounds: ${run%:*} threads for ${run#*:} s" >&2
		cost record "$tools/replay" record "${run%:*}" "$work/$run.pitop" "${run#*:}"
		note "file.$run" "$(wc -c <"$work/$run.pitop")"
		cost open "$pitop" report "$work/$run.pitop" --view functions
		live
	done
	run=$crowded
	live
done

echo "counting instructions" >&2
for run in $small $long; do
	count open "$pitop" report "$work/$run.pitop" --view functions &
	count live "$tools/replay" live "${run%:*}" /dev/null "${run#*:}" &
done
wait

both() { row "$1" "$2.$more" "$3" "$2.$less" "${4:-}" "${5:-}"; }
growth() { both "$@" "x10 at most" "a <= 10 * b"; }

compare_live() {
	growth "live: CPU, s" live.cpu 1
	both "live: peak memory, MB" live.memory 0.0009765625 "history_mb" "a <= 256"
	both "live: coarsenings" live.coarsenings 1
	both "live: stacks defined, millions" live.stacks 0.000001
	both "live: longest batch, ms" live.pause 1000
}

compare() {
	both "samples, millions" samples 0.000001
	growth "recording: CPU, s" record.cpu 1
	growth "recording: peak memory, MB" record.memory 0.001
	both "recording: file, MB" file 0.000001
	growth "report: CPU, s" open.cpu 1
	growth "report: peak memory, MB" open.memory 0.001
	compare_live
}

heading "128 CPUs, ten times the time" "1 h" "6 min"
more=$long less=$large
compare
heading "and the threads and stacks" "10,000" "1,000"
less=$small
compare
growth "report: instructions, 10^9" open.instructions 0.000000001
growth "live: instructions, 10^9" live.instructions 0.000000001
heading "and twice those stacks and threads" "20,000" "1,000"
more=$crowded
compare_live
