#!/bin/sh
# Writes the C tables of system call names, from the kernel headers that the compiler finds.
# Usage: system-call-names.sh COMPILER [FLAG...]
set -eu

echo '#include "sampling/samplers/system_calls/call_names.h"'
for bits in 64 32; do
	macros=$(echo "#include <asm/unistd_$bits.h>" | "$@" -E -dM -)
	echo "static const char *const names_${bits}[] = {"
	echo "$macros" | sed -n 's/^#define __NR_\([a-z0-9_]*\) \([0-9][0-9]*\)$/[\2] = "\1",/p' | sort
	echo "};"
	echo "const struct call_names call_names_$bits = { names_$bits, ARRAY_SIZE(names_$bits) };"
done
