# Judges folded stacks by one rule, whichever profiler made them. Prints three shares: of stacks
# that reach the code which starts a thread, of samples whose executing function has a name, and of
# those where it has a name or at least a range.

# Go's mcall and morestack put the goroutine aside and start the system stack afresh. Current versions
# clear the frame pointer in both, since the goroutine may by then run on another thread.
BEGIN {
	start = "^(_start|_dl_start.*|__libc_start_.*|start_thread|_*(GI___)?clone3?|ret_from_fork.*|" \
		"runtime\\.(goexit|mstart|mcall|morestack|rt0_go).*)$"
}

# This is CPU time that no sample has. pitop states it, and perf leaves it out.
/;\[unsampled\] [0-9]+$/ {
	next
}

{
	samples = $NF
	sub(/ [0-9]+$/, "")
	depth = split($0, frames, ";")
	all += samples
	# A program that is being replaced, or has ended, has only its kernel frames.
	whole = frames[2] ~ /^(entry_SYSCALL|el0t_64_sync)/
	for (i = 2; i <= depth && !whole; i++)
		whole = frames[i] ~ start
	complete += whole * samples
	if (frames[depth] ~ /^\[unknown\]$|^Function at 0x.* not found$|^\[generated code at /)
		next
	placed += samples
	if (frames[depth] !~ /\+0x[0-9a-f]+$/)
		named += samples
}

END {
	if (!all)
		exit 1
	printf "%.2f %.2f %.2f\n", 100 * complete / all, 100 * named / all, 100 * placed / all
}
