#!/bin/sh
# Measures whole stacks and costs on Node.js at 1 ms, with no flags, beside `node --cpu-prof`.
# docs/performance.md has the method. Usage: node.sh PITOP TOOLS ROUNDS
set -eu
pitop=$1 tools=$2 rounds=$3
here=$(dirname "$0")/..
# shellcheck source=bench/common.sh
. "$here/common.sh"
program=$here/workloads/words.js

# The share of the samples that reach their thread's root, with a name for every function.
whole() {
	awk '!/\[unsampled\]/ { all += $NF; if (!/\[(truncated\]|unnamed)/) whole += $NF }
		END { print 100 * whole / all }' "$1"
}

# V8's profiler charges a sample whose stack it cannot walk to "(program)", and gives the
# collector's samples no caller.
whole_in_cpuprofile() {
	node -e 'const {nodes, samples} = JSON.parse(require("fs").readFileSync(process.argv[1]));
		const names = new Map(nodes.map(node => [node.id, node.callFrame.functionName]));
		const busy = samples.map(id => names.get(id)).filter(name => name !== "(idle)");
		const whole = busy.filter(name => !/^\((program|garbage collector)\)$/.test(name));
		console.log(100 * whole.length / busy.length)' "$1"
}

for round in $(seq "$rounds"); do
	echo "round $round of $rounds: Node.js" >&2
	quietly "$tools/measure" "$work/alone" node "$program"
	note alone.cpu "$(field alone 2)"

	quietly "$tools/measure" "$work/record" "$pitop" record -o "$work/data" -- \
		"$tools/measure" --apart "$work/program" node "$program"
	quietly "$tools/measure" "$work/report" "$pitop" report "$work/data"
	quietly "$pitop" export "$work/data" --format folded -o "$work/folded"
	note pitop.whole "$(whole "$work/folded")"
	note pitop.program "$(field program 2)"
	note pitop.cpu "$(awk '{ sum += $2 } END { print sum }' "$work/record" "$work/report")"
	rm "$work/data" "$work/folded"

	quietly "$tools/measure" "$work/program" node --cpu-prof --cpu-prof-dir="$work" \
		--cpu-prof-name=cpuprofile "$program"
	note own.whole "$(whole_in_cpuprofile "$work/cpuprofile")"
	note own.program "$(field program 2)"
done

heading "Node.js $(node --version)" pitop --cpu-prof
row "whole stacks, %" pitop.whole 1 own.whole "99 %" "a >= 99"
row "the program's CPU, s" pitop.program 1 own.program
row "  the same alone" alone.cpu 1
row "own CPU outside the program, s" pitop.cpu 1
