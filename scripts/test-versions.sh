#!/bin/sh
# Runs a language's suites of tests/languages under each version that fetch-runtimes.sh installs.
# Usage: [ONLY='suite/*'] test-versions.sh RUNNER FOLDER [NAME...]
set -eu
runner=$1 folder=$2
shift 2
fetch="$(dirname "$0")/fetch-runtimes.sh"
failed=
names=${*:-$("$fetch" --list)}

for name in $names; do
	case $name in
	python-* | java-* | node-*) ;;
	*) continue ;;
	esac
	installer=$("$fetch" --installer "$name")
	if [ ! -e "$folder/$name/fetched" ] && ! command -v "$installer" >/dev/null; then
		echo "[SKIP] $name: it is not in $folder, and there is no ${installer:-way} to fetch it"
		continue
	fi
	"$fetch" "$folder" "$name"
	echo "  TEST  $name"
	PITOP_TEST_RUNTIME=$(realpath "$folder/$name") "$runner" --jobs 2 --tap="$runner-$name.tap" \
		--filter "${ONLY:-${name%%-*}*/*}" || failed="$failed $name"
done
[ -z "$failed" ] || { echo "Tests failed under:$failed" >&2 && exit 1; }
