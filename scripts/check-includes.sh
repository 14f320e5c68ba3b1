#!/bin/sh
# Checks that includes between the folders of src/ go one way, and that only ui/ knows curses.
set -eu
status=0

may_include() {
	folder=$1
	allowed=$(echo "$*" | tr ' ' '|')
	if grep -rn '^#include "' "src/$folder" | grep -vE "#include \"($allowed)/"; then
		echo "src/$folder may include only: $*" >&2
		status=1
	fi
}

may_include base
may_include config base
may_include symbols base
may_include profile base
may_include sampling base config
may_include report base profile
may_include session base config sampling symbols profile
may_include ui base config sampling profile report session
may_include cli base config sampling profile report session ui

if grep -rnE '^#include <(n?curses|panel|term)\.h>' src | grep -v '^src/ui/'; then
	echo "only src/ui may include curses" >&2
	status=1
fi
exit $status
