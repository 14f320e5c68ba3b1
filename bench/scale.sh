#!/bin/sh
# Replays a large machine at one and at ten times the size, and prints what each costs.
# docs/performance.md has the method. Usage: scale.sh PITOP TOOLS ROUNDS
set -eu
pitop=$1 tools=$2 rounds=$3
# shellcheck source=bench/common.sh
. "$(dirname "$0")/common.sh"

# A run is its threads and its seconds. It has a hundred stacks for each thread.
small=1000:360 large=10000:360 long=10000:3600
tenth_of_history=26 tenfold_history=2560

# Usage: cost NAME COMMAND...
cost() {
	name=$1
	shift
	"$tools/measure" "$work/cost" "$@" >"$work/said"
	note "$name.cpu.$run" "$(field cost 2)"
	note "$name.memory.$run" "$(field cost 3)"
}

# Usage: live NAME [HISTORY_MB]
live() {
	cost "$1" "$tools/replay" live "${run%:*}" /dev/null "${run#*:}" ${2:+"$2"}
	note "samples.$run" "$(field said 1)"
	note "$1.pause.$run" "$(field said 2)"
	note "$1.coarsenings.$run" "$(field said 3)"
	note "$1.stacks.$run" "$(field said 4)"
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
		live live
	done
	run=$long
	live roomy $tenfold_history
	run=$small
	live tight $tenth_of_history
done

echo "counting instructions" >&2
for run in $small $long; do
	count open "$pitop" report "$work/$run.pitop" --view functions &
done
for run in $small $large; do
	count record "$tools/replay" record "${run%:*}" /dev/null "${run#*:}" &
	count live "$tools/replay" live "${run%:*}" /dev/null "${run#*:}" &
done
wait

both() { row "$1" "$2.$more" "$3" "$2.$less" "${4:-}" "${5:-}"; }
growth() { both "$@" "x10 at most" "a <= 10 * b"; }

compare() {
	both "samples, millions" samples 0.000001
	growth "recording: CPU, s" record.cpu 1
	growth "recording: peak memory, MB" record.memory 0.001
	both "recording: file, MB" file 0.000001
	growth "report: CPU, s" open.cpu 1
	growth "report: peak memory, MB" open.memory 0.001
	growth "live: CPU, s" live.cpu 1
	both "live: peak memory, MB" live.memory 0.0009765625 "history_mb" "a <= 256"
	both "live: coarsenings" live.coarsenings 1
	both "live: stacks defined, millions" live.stacks 0.000001
	both "live: longest batch, ms" live.pause 1000
}

heading "128 CPUs, ten times the time" "1 h" "6 min"
more=$long less=$large
compare
heading "and the threads and stacks" "10,000" "1,000"
less=$small
compare
growth "report: instructions, 10^9" open.instructions 0.000000001
heading "and history_mb" "256" "$tenth_of_history"
row "live: CPU, s" "live.cpu.$long" 1 "tight.cpu.$small" "x10 at most" "a <= 10 * b"
row "live: coarsenings" "live.coarsenings.$long" 1 "tight.coarsenings.$small"
row "live: stacks defined, millions" "live.stacks.$long" 0.000001 "tight.stacks.$small"
heading "and history_mb" "$tenfold_history" "256"
row "live: CPU, s" "roomy.cpu.$long" 1 "live.cpu.$small" "x10 at most" "a <= 10 * b"
row "live: peak memory, MB" "roomy.memory.$long" 0.0009765625 "live.memory.$small"
heading "Only the threads and stacks" "10,000" "1,000"
more=$large
both "recording: instructions, 10^9" record.instructions 0.000000001
both "live: instructions, 10^9" live.instructions 0.000000001
