#!/bin/sh
# Measures what recording and reporting cost, beside perf, on real programs.
# docs/performance.md has the method. Usage: costs.sh PITOP TOOLS ROUNDS
set -eu
pitop=$1 tools=$2 rounds=$3
here=$(dirname "$0")
programs="cc1plus perl zstd"
# shellcheck source=bench/common.sh
. "$here/common.sh"

# Runs the workload under the given profiler command, or under none.
under() {
	rm -f "$work/program" "$work/data"
	quietly "$tools/measure" "$work/record" "$@" "$tools/measure" --apart "$work/program" \
		"$here/workloads/run.sh" "$program"
	[ -s "$work/program" ] || {
		echo "$program failed: $(cat "$work/said")" >&2
		exit 1
	}
}

note_costs() {
	for name in "$1.$program" "$1.round$round"; do
		note "$name.cpu" "$(awk '{ sum += $2 } END { print sum }' "$work/record" "$work/report")"
		note "$name.memory" "$(cut -d' ' -f3 "$work/record" "$work/report" | sort -n | tail -1)"
		note "$name.file" "$(wc -c <"$work/data")"
	done
}

# CPU and file size are summed over a round's programs; memory is the largest.
note_round() {
	for figure in cpu memory file; do
		note "$1.all.$figure" "$(awk -v name="$1.round$round.$figure" '$1 == name {
			all = name ~ /memory/ ? ($2 > all ? $2 : all) : all + $2
		} END { print all }' "$work/results")"
	done
}

note_slowdown() { note "$1.$program.run" "$(field program 2)"; }

measure_program() {
	under env
	note_slowdown alone
	under "$pitop" record --backend perf -o "$work/data" --
	note_slowdown pitop
	quietly "$tools/measure" "$work/report" "$pitop" report "$work/data" --view functions
	note_costs pitop
	"$pitop" report "$work/data" --view summary --format csv 2>/dev/null >"$work/summary"
	note "$program.complete" "$(sed -n 's/^complete_pct,//p' "$work/summary")"
	note lost "$(sed -n 's/^lost,//p' "$work/summary")"
	under "$pitop" record --backend perf --set general.debug_info=false -o "$work/data" --
	quietly "$tools/measure" "$work/report" "$pitop" report "$work/data" --view functions
	note_costs pitop-lean

	# shellcheck disable=SC2086 # a list of words
	under $perf_record dwarf -o "$work/data" --
	# With inlined functions it takes minutes on cc1plus, so that is measured once.
	if [ "$round" = 1 ]; then
		quietly "$tools/measure" "$work/report" perf report -i "$work/data" --stdio
		note_costs perf
	fi
	quietly "$tools/measure" "$work/report" perf report -i "$work/data" --stdio --no-inline
	note_costs perf-lean
	# shellcheck disable=SC2086
	under $perf_record dwarf,32768 -o "$work/data" --
	note_slowdown perf
}

# What the host takes drifts within seconds, so the runs are short and many.
measure_interruptions() {
	alone=$("$tools/interruptions")
	for tool in pitop perf timer; do
		rm -f "$work/data"
		case $tool in
		pitop) record="$pitop record --backend perf" ;;
		perf) record="$perf_record dwarf,32768" ;;
		timer) record=${perf_record% --call-graph} ;;
		esac
		note "$tool.taken" "$($record -o "$work/data" -- "$tools/interruptions" 2>/dev/null |
			awk -v alone="$alone" '{ print $1 - alone }')"
	done
}

perf_record="perf record -e cpu-clock -c 1000000 --no-buildid-cache --call-graph"
for round in $(seq "$rounds"); do
	for program in $programs; do
		echo "round $round of $rounds: $program" >&2
		measure_program
	done
	for tool in pitop pitop-lean perf-lean; do
		note_round $tool
	done
	[ "$round" != 1 ] || note_round perf
	for _ in $(seq 10); do
		measure_interruptions
	done
done

costs() {
	heading "$1"
	for program in $programs; do
		row "$program" "pitop.$program.$2" "$3" "perf.$program.$2"
	done
	row "all three" "pitop.all.$2" "$3" "perf.all.$2" "1/$4" "a * $4 <= b"
	row "the same, no lines or inlines" "pitop-lean.all.$2" "$3" "perf-lean.all.$2" "1/$4" \
		"a * $4 <= b"
}

echo "$("$pitop" --version), $(perf --version), Linux $(uname -r), $(nproc) CPUs:" \
	"$(sed -n 's/^model name[^:]*: //p' /proc/cpuinfo | head -1)"
heading "Complete stacks, %" pitop " "
for program in $programs; do
	row "$program" "$program.complete" 1 "" "99.5 %" "a >= 99.5"
done
row "(samples lost)" lost 1
costs "Own CPU of record and report, s" cpu 1 10
costs "Own peak memory, MB" memory 0.001 4
costs "File size, MB" file 0.000001 100
heading "Slowdown; perf copies 32 kB"
row "time taken from a loop, %" pitop.taken 1 perf.taken "2 %, and perf's" "a <= 2 && a <= b"
row "  perf with no stack at all" pitop.taken 1 timer.taken
for program in $programs; do
	row "$program, CPU s" "pitop.$program.run" 1 "perf.$program.run"
	row "  the same alone" "alone.$program.run" 1
done
