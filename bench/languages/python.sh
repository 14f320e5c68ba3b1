#!/bin/sh
# Measures whole stacks and costs on Python at 1 ms, beside py-spy and beside perf with no stacks.
# docs/performance.md has the method. Usage: python.sh PITOP TOOLS ROUNDS RUNTIMES
set -eu
pitop=$1 tools=$2 rounds=$3 runtimes=$4
here=$(dirname "$0")/..
# shellcheck source=bench/common.sh
. "$here/common.sh"
"$here/../scripts/fetch-runtimes.sh" "$runtimes" py-spy
spy=$runtimes/py-spy/bin/py-spy python=/usr/bin/python3

# Starts a program, which waits until the profiler has had a second to attach. The profiler's
# command ends with the option that takes the pid.
attach() {
	script=$1
	shift
	rm -f "$work/data" "$work/pid" "$work/go"
	mkfifo "$work/pid" "$work/go"
	"$python" "$here/workloads/attached.py" "$here/workloads/$script" "$work" >"$work/program" &
	program=$!
	read -r pid <"$work/pid"
	(sleep 1 && echo >"$work/go") &
	[ $# = 0 ] || quietly "$tools/measure" "$work/record" "$@" "$pid"
	wait $program
	wait
}

# The share of the samples that reach the program's first frame, with a name for every function.
whole() {
	awk '{ all += $NF } /<module>/ && !/\[(truncated\]|unnamed)/ { whole += $NF }
		END { print 100 * whole / all }' "$1"
}

measure_program() {
	attach words.py
	note alone.wall "$(tail -1 "$work/program")"
	attach words.py "$pitop" record -o "$work/data" -p
	note pitop.wall "$(tail -1 "$work/program")"
	quietly "$tools/measure" "$work/report" "$pitop" report "$work/data"
	note pitop.cpu "$(awk '{ sum += $2 } END { print sum }' "$work/record" "$work/report")"
	quietly "$pitop" export "$work/data" --format folded -o "$work/folded"
	grep -v '\[unsampled\]' "$work/folded" >"$work/sampled"
	note pitop.whole "$(whole "$work/sampled")"
	attach words.py "$spy" record --native --rate 1000 --format raw -o "$work/data" -p
	note spy.wall "$(tail -1 "$work/program")"
	note spy.cpu "$(field record 2)"
	note spy.whole "$(whole "$work/data")"
}

# What the host takes drifts within seconds, so each figure has a run alone just before it.
measure_interruptions() {
	for tool in pitop timer; do
		attach interrupted.py
		alone=$(head -1 "$work/program")
		case $tool in
		pitop) attach interrupted.py "$pitop" record -o "$work/data" -p ;;
		timer) attach interrupted.py perf record -e cpu-clock -c 1000000 --no-buildid-cache \
			-o "$work/data" -p ;;
		esac
		note "$tool.taken" "$(awk -v alone="$alone" 'NR == 1 { print $1 - alone }' "$work/program")"
	done
}

for round in $(seq "$rounds"); do
	echo "round $round of $rounds: Python" >&2
	measure_program
	for _ in 1 2 3; do
		measure_interruptions
	done
done

heading "$("$python" -V)" pitop py-spy
row "whole stacks, %" pitop.whole 1 spy.whole "99 %" "a >= 99"
row "own CPU, with native frames, s" pitop.cpu 1 spy.cpu 1/15 "a * 15 <= b"
row "the program's wall time, s" pitop.wall 1 spy.wall
row "  the same alone" alone.wall 1
heading "Python; perf takes no stacks"
row "time taken at 30 frames, %" pitop.taken 1 timer.taken "2 times" "a <= 2 * b"
