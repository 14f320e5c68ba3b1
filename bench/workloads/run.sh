#!/bin/sh
# A few seconds of work for one of the distribution's own programs. Usage: run.sh NAME
set -eu
here=$(dirname "$0")
compiler=$(g++ -print-prog-name=cc1plus)

case $1 in
cc1plus)
	exec "$compiler" -quiet -imultiarch "$(g++ -print-multiarch)" -D_GNU_SOURCE -O2 \
		"$here/heavy.cc" -o /dev/null
	;;
perl) exec perl "$here/words.pl" >/dev/null ;;
zstd) exec zstd -q -12 --stdout "$compiler" >/dev/null ;;
*)
	echo "run.sh: no workload $1" >&2
	exit 2
	;;
esac
