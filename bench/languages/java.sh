#!/bin/sh
# Measures whole stacks and costs on Java at 1 ms, beside Java Flight Recorder.
# docs/performance.md has the method. Usage: java.sh PITOP TOOLS ROUNDS
set -eu
pitop=$1 tools=$2 rounds=$3
here=$(dirname "$0")/..
# shellcheck source=bench/common.sh
. "$here/common.sh"
javac -d "$work" "$here/workloads/Words.java"

# Runs the program with these options, under the profiler in $profiler if there is one.
run() {
	rm -f "$work/data"
	# shellcheck disable=SC2086 # it is a command and its words
	quietly $profiler "$tools/measure" --apart "$work/program" java "$@" -cp "$work" Words
}

measure_pitop() {
	profiler="$tools/measure $work/record $pitop record -o $work/data --"
	run
	note pitop.program "$(field program 2)"
	note pitop.memory "$(field record 3)"
	note pitop.file "$(wc -c <"$work/data")"
	quietly "$tools/measure" "$work/report" "$pitop" report "$work/data"
	note pitop.cpu "$(awk '{ sum += $2 } END { print sum }' "$work/record" "$work/report")"
	quietly "$pitop" export "$work/data" --format folded -o "$work/folded"
	note pitop.whole "$(awk '/\[unsampled\]/ { next } { all += $NF }
		!/\[(truncated\]|unnamed)/ { whole += $NF } END { print 100 * whole / all }' "$work/folded")"
	note pitop.samples "$(awk '/Words\.main/ { sum += $NF } END { print sum }' "$work/folded")"
}

# The recorder runs inside the program, so its own CPU time is what the program takes in addition.
measure_recorder() {
	profiler=
	run "-XX:StartFlightRecording=filename=$work/data.jfr,settings=none,+jdk.ExecutionSample#enabled=true,+jdk.ExecutionSample#period=1ms"
	note jfr.program "$(field program 2)"
	note jfr.file "$(wc -c <"$work/data.jfr")"
	quietly "$tools/measure" "$work/report" jfr print --stack-depth 64 --events ExecutionSample "$work/data.jfr"
	note jfr.cpu "$(awk -v alone="$1" '{ sum += $2 } END { print sum - alone }' "$work/program" "$work/report")"
	awk '/^jdk.ExecutionSample/ { all++ } /^ *\.\.\.$/ { cut++ } /Words\.main\(/ { main++ }
		END { print "jfr.whole", 100 * (all - cut) / all; print "jfr.samples", main }' \
		"$work/printed" >>"$work/results"
}

for round in $(seq "$rounds"); do
	echo "round $round of $rounds: Java" >&2
	profiler=
	run
	alone=$(field program 2)
	note alone.program "$alone"
	measure_pitop
	measure_recorder "$alone"
done

heading "$(java --version | head -1 | cut -d' ' -f1,2)" pitop JFR
row "whole stacks, %" pitop.whole 1 jfr.whole "99 %" "a >= 99"
row "samples under main" pitop.samples 1 jfr.samples
row "own CPU, with a report, s" pitop.cpu 1 jfr.cpu
row "the program's CPU time, s" pitop.program 1 jfr.program
row "  the same alone" alone.program 1
row "own peak memory, MB" pitop.memory 0.001
row "file, kB" pitop.file 0.001 jfr.file
