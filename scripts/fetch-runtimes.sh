#!/bin/sh
# Installs from conda-forge each version of Python, Java and Node.js that `make test-real` runs, and
# py-spy for the benchmark. It needs micromamba.
# Usage: fetch-runtimes.sh FOLDER [NAME...], or fetch-runtimes.sh --list for the names
set -eu

# A line is the name of a folder, and the packages that go into it.
runtimes() {
	cat <<-LIST
		python-3.9 python=3.9
		python-3.10 python=3.10
		python-3.11 python=3.11
		python-3.12 python=3.12 numpy
		python-3.13 python=3.13 python-gil
		python-3.13t python=3.13 python-freethreading
		python-3.14 python=3.14 python-gil
		python-3.14t python=3.14 python-freethreading
		java-11 openjdk=11
		java-17 openjdk=17
		java-21 openjdk=21
		java-25 openjdk=25
		node-20 nodejs=20
		node-22 nodejs=22
		node-24 nodejs=24
		node-25 nodejs=25
		node-26 nodejs=26
		py-spy py-spy
	LIST
}

if [ "$1" = --list ]; then
	runtimes | cut -d' ' -f1
	exit
fi
folder=$1
shift
runtimes | while read -r name packages; do
	case " ${*:-$name} " in
	*" $name "*) ;;
	*) continue ;;
	esac
	[ ! -e "$folder/$name/fetched" ] || continue
	echo "  FETCH $name"
	# shellcheck disable=SC2086 # a list of words
	micromamba create -q -y -p "$(realpath -m "$folder/$name")" -c conda-forge $packages </dev/null
	touch "$folder/$name/fetched"
done
