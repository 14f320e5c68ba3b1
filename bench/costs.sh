#!/bin/sh
# Measures pitop beside perf on real programs, and prints the medians of several rounds.
# docs/performance.md has the method. Usage: compare.sh PITOP MEASURE ROUNDS
set -eu
pitop=$1 measure=$2 rounds=$3
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export XDG_CONFIG_HOME="$work" LC_ALL=C

# A line of results is: program, figure, value.
note() { echo "$program $1 $2" >>"$work/results"; }
field() { cut -d' ' -f"$2" "$work/$1"; }

# Runs a command, and shows what it said only if it fails.
quietly() {
	"$@" >/dev/null 2>"$work/said" || {
		cat "$work/said" >&2
		exit 1
	}
}

# Runs the workload under the given profiler command, or under none.
under() {
	rm -f "$work/program"
	quietly "$measure" "$work/record" "$@" "$measure" --apart "$work/program" \
		"$here/workloads/run.sh" "$program"
	[ -s "$work/program" ] || {
		echo "$program failed: $(cat "$work/said")" >&2
		exit 1
	}
}

note_costs() {
	note "$1.cpu" "$(cat "$work/record" "$work/report" | awk '{ sum += $2 } END { print sum }')"
	note "$1.memory" "$(cut -d' ' -f3 "$work/record" "$work/report" | sort -n | tail -1)"
	note "$1.file" "$(wc -c <"$work/data")"
}

measure_pitop() {
	under "$pitop" record --backend perf -o "$work/data" --
	note pitop.run "$(field program 2)"
	quietly "$measure" "$work/report" "$pitop" report "$work/data" --view functions
	note_costs pitop
	"$pitop" report "$work/data" --view summary --format csv 2>/dev/null >"$work/summary"
	note pitop.complete "$(sed -n 's/^complete_pct,//p' "$work/summary")"
	note pitop.samples "$(sed -n 's/^samples,//p' "$work/summary")"
	note pitop.lost "$(sed -n 's/^lost,//p' "$work/summary")"
}

perf_record() {
	rm -f "$work/data"
	under perf record -e cpu-clock -c 1000000 --call-graph "$1" --no-buildid-cache \
		-o "$work/data" --
}

measure_perf() {
	perf_record dwarf
	quietly "$measure" "$work/report" perf report -i "$work/data" --stdio --no-inline
	note_costs perf
	# perf does not say which stacks are whole: count those that reach the C library's start.
	if [ "$round" = 1 ]; then
		note perf.complete "$(perf script -i "$work/data" --no-inline -F ip,sym 2>/dev/null |
			awk -v RS= '{ whole += /__libc_start_|start_thread|clone3?($|\n)|_dl_start/ }
				END { print 100 * whole / NR }')"
	fi
	perf_record dwarf,32768
	note perf.run "$(field program 2)"
}

for round in $(seq "$rounds"); do
	for program in cc1plus perl zstd; do
		echo "round $round of $rounds: $program" >&2
		under env
		note alone.run "$(field program 2)"
		measure_pitop
		measure_perf
	done
done

echo "$("$pitop" --version), $(perf --version), Linux $(uname -r), $(nproc) CPUs:" \
	"$(sed -n 's/^model name[^:]*: //p' /proc/cpuinfo | head -1)"
sort -k1,2 -k3g "$work/results" | awk -f "$here/summarise.awk"
