#!/bin/sh
# Fails if a guest's kernel complained once it had booted. Usage: check-log.sh LOG
set -eu

# The log holds warnings and worse. A slow host causes some, such as "interrupt took too long".
COMPLAINT='WARNING|BUG|Oops|[Pp]anic|UBSAN|cut here|Call [Tt]race|general protection'
COMPLAINT="$COMPLAINT|\\bstalls?\\b|lockup|blocked for more than|pitop"
EXPECTED='taints kernel|tainting kernel'

since_boot() {
	sed '1,/guest: ready/d' "$1"
}

if ! grep -q 'guest: ready' "$1"; then
	echo "The guest did not finish booting."
	exit 1
fi
if since_boot "$1" | grep -Ev "$EXPECTED" | grep -Eq "$COMPLAINT"; then
	echo "The kernel's log is not clean:"
	since_boot "$1" | head -n 200
	exit 1
fi
echo "The kernel's log is clean."
