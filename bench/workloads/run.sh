#!/bin/sh
# A few seconds of work for one of the distribution's own programs. Usage: run.sh NAME
# It prints the files that it leaves for a profiler to read, and the caller removes them.
set -eu
here=$(realpath "$(dirname "$0")")

# For the workloads that leave files.
enter_scratch_folder() {
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	trap 'exit 1' HUP INT TERM
	cd "$scratch"
}

# Loads a server of our own, on a free port of the loopback interface.
load_redis() {
	port=$(perl -MIO::Socket::INET -e \
		'print IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 1)->sockport')
	redis-server --bind 127.0.0.1 --port "$port" --save '' --logfile log &
	server=$!
	trap 'kill "$server"; wait; rm -rf "$scratch"' EXIT
	until grep -qs 'Ready to accept' log; do
		kill -0 "$server"
		sleep 0.05
	done
	redis-benchmark -h 127.0.0.1 -p "$port" -q -n 50000 -P 8 -r 100000 \
		-t set,get,lpush,zadd,hset,lrange_100 >/dev/null
}

case $1 in
cc1plus)
	exec "$(g++ -print-prog-name=cc1plus)" -quiet -imultiarch "$(g++ -print-multiarch)" \
		-D_GNU_SOURCE -O2 "$here/heavy.cc" -o /dev/null
	;;
clang) exec clang++ -std=c++17 -O2 -c "$here/heavy.cc" -o /dev/null ;;
rustc)
	enter_scratch_folder
	rustc -O --emit obj "$here/words.rs"
	;;
perl) exec perl "$here/words.pl" >/dev/null ;;
zstd) exec zstd -q -12 --stdout "$(g++ -print-prog-name=cc1plus)" >/dev/null ;;
make)
	enter_scratch_folder
	MAKEFLAGS='' make -s -j4 -f "$here/build.mk" SOURCES="$here/../../src"
	;;
python3) exec /usr/bin/python3 "$here/words.py" >/dev/null ;;
node)
	exec node "$here/words.js" >/dev/null
	;;
java)
	# perf needs a map and frame pointers.
	[ -z "${FOR_PERF:-}" ] || echo "/tmp/perf-$$.map"
	# shellcheck disable=SC2086 # a list of words
	exec java ${FOR_PERF:+-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit} \
		"$here/Words.java" >/dev/null
	;;
ripgrep)
	for word in $(seq 8); do
		rg --no-config -j2 -c "\\b\\w{$word}\\s+\\w+\\(" /usr/include >/dev/null
	done
	;;
gofmt)
	# One run has too few samples to tell tenths of a per cent.
	for _ in 1 2 3 4 5 6 7 8; do
		find "$(go env GOROOT)/src/net/" "$(go env GOROOT)/src/runtime/" -name testdata \
			-prune -o -name '*.go' -exec "${GOFMT:-gofmt}" -l {} + >/dev/null
	done
	;;
openssl) exec openssl speed -seconds 1 -bytes 1024 sha256 aes-128-cbc rsa2048 >/dev/null 2>&1 ;;
redis)
	enter_scratch_folder
	load_redis
	;;
*)
	echo "run.sh: no workload $1" >&2
	exit 2
	;;
esac
