# Turns sorted lines of "program figure value" into a table of medians.

{
	if (!($1 in seen))
		programs[++program_count] = $1
	seen[$1] = 1
	values[$1, $2, ++count[$1, $2]] = $3
}

function median(program, figure,    n) {
	n = count[program, figure]
	return (values[program, figure, int((n + 1) / 2)] + values[program, figure, int(n / 2) + 1]) / 2
}

function spread(program, figure) {
	return 100 * (values[program, figure, count[program, figure]] - values[program, figure, 1]) / \
		median(program, figure)
}

# CPU and file size are summed over the programs; memory is the largest.
function over_all(figure, largest,    i, value, result) {
	for (i = 1; i <= program_count; i++) {
		value = median(programs[i], figure)
		result = largest ? (value > result ? value : result) : result + value
	}
	return result
}

function cost(label, ours, theirs, scale, goal) {
	printf "  %-8s %10.2f %10.2f   1/%-5.1f %s\n", label, ours / scale, theirs / scale,
		theirs / ours, goal ? sprintf("goal 1/%d: %s", goal, theirs / ours >= goal ? "met" : "MISSED") : ""
}

function costs(title, figure, scale, goal, largest,    i) {
	printf "\n%-27s\n  %-8s %10s %10s   ratio\n", title, "", "pitop", "perf"
	for (i = 1; i <= program_count; i++)
		cost(programs[i], median(programs[i], "pitop." figure), median(programs[i], "perf." figure), scale)
	cost(largest ? "largest" : "sum", over_all("pitop." figure, largest), over_all("perf." figure, largest),
		scale, goal)
}

END {
	printf "\nStacks followed to their root, %%\n  %-8s %10s %10s   pitop's samples, lost\n", "", "pitop", "perf"
	for (i = 1; i <= program_count; i++) {
		p = programs[i]
		printf "  %-8s %10.2f %10.2f   %d, %d\n", p, median(p, "pitop.complete"),
			median(p, "perf.complete"), median(p, "pitop.samples"), median(p, "pitop.lost")
	}
	costs("Own CPU of record and report, s", "cpu", 1, 10)
	costs("Own peak memory, MB", "memory", 1000, 4, 1)
	costs("File size, MB", "file", 1000000, 100)
	printf "\nThe program's added CPU time at a 32 kB stack copy, %%\n"
	printf "  %-8s %10s %10s   spread of its runs alone\n", "", "pitop", "perf"
	for (i = 1; i <= program_count; i++) {
		p = programs[i]
		printf "  %-8s %10.1f %10.1f   %.1f\n", p,
			100 * median(p, "pitop.run") / median(p, "alone.run") - 100,
			100 * median(p, "perf.run") / median(p, "alone.run") - 100, spread(p, "alone.run")
	}
}
