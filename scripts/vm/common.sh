# shellcheck shell=bash
# Shared by the scripts in this folder, which run on the host.

checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
cache=$(realpath -m "${VM_CACHE:-$checkout/build/vm/cache}")

fail() {
	echo "$*" >&2
	exit 1
}

# Prints the folder of something that fetch.sh knows, fetching it first if it is not there.
fetched() {
	[ -d "$cache/$1" ] || "$checkout/scripts/vm/fetch.sh" "$1" >&2 || return
	echo "$cache/$1"
}
