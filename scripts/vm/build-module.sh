#!/bin/bash
# Builds OUTPUT/pitop.ko from kmod/, leaving kmod/ as it is.
# Usage: build-module.sh KDIR|6.1|6.12|arm64 OUTPUT [ARGUMENT OF KBUILD]...
set -euo pipefail
# shellcheck source=scripts/vm/common.sh
. "$(dirname "$0")/common.sh"

toolchain=()
case $1 in
6.1 | 6.12) headers=$(fetched "headers-$1")/build ;;
arm64)
	headers=$(fetched "headers-$1")/build
	toolchain=(ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-)
	;;
*) headers=$1 ;;
esac
[ -f "$headers/Makefile" ] || fail "There are no kernel headers in $headers."
output=$(realpath -m "$2")

# Before Linux 6.13, kbuild puts its products beside the sources, so it is given links to them.
mkdir -p "$output"
find "$output" -xtype l -delete
cp -rsf "$checkout/kmod/." "$output"
for file in $(cd "$checkout" && scripts/capture-sources.sh) tests/toy/capture.h; do
	mkdir -p "$output/${file%/*}"
	ln -sf "$checkout/$file" "$output/$file"
done

# The variables of the calling make are for the program, and some mean other things to kbuild.
exec env -u MAKEFLAGS -u MAKEOVERRIDES -u MAKELEVEL -u MFLAGS -u CFLAGS -u LDFLAGS \
	make -s -j"$(nproc)" -C "$headers" M="$output" "${toolchain[@]}" "${@:3}" modules
