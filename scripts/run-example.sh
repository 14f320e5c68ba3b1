#!/bin/sh
# Opens a live session on the example. Usage: run-example.sh PITOP PROGRAM
set -eu

paranoid=$(cat /proc/sys/kernel/perf_event_paranoid 2>/dev/null || echo 0)
if [ "$(id -u)" != 0 ] && [ "$paranoid" -gt 2 ] && command -v sudo >/dev/null; then
	echo "This system lets only root profile (kernel.perf_event_paranoid is $paranoid)," \
		"so pitop runs through sudo." >&2
	exec sudo "$1" -- "$2"
fi
exec "$1" -- "$2"
