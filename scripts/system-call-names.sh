#!/bin/sh
# Writes the C tables of system call names, from the kernel headers that the compiler finds.
# Usage: system-call-names.sh COMPILER [FLAG...]
set -eu

# Usage: table BITS HEADER COMPILER [FLAG...]. A header may define one number by way of another.
table() {
	bits=$1 include="#include <$2>"
	shift 2
	macros=$(echo "$include" | "$@" -E -dM -)
	echo "static const char *const names_${bits}[] = {"
	{
		echo "$include"
		echo "$macros" | grep -vE '^#define __NR_(syscalls|arch_specific_syscall) ' |
			sed -n 's/^#define __NR_\([a-z0-9_]*\) .*/[__NR_\1] = "\1",/p' | sort
	} | "$@" -E -P - | grep '^\['
	echo "};"
	echo "const struct call_names call_names_$bits = { names_$bits, ARRAY_SIZE(names_$bits) };"
}

echo '#include "sampling/call_names.h"'
if "$@" -E -dM - </dev/null | grep __x86_64__ >/dev/null; then
	table 64 asm/unistd_64.h "$@"
	table 32 asm/unistd_32.h "$@"
else
	table 64 asm/unistd.h "$@"
	# arm64's headers do not have the numbers of 32-bit programs.
	echo "const struct call_names call_names_32 = { NULL, 0 };"
fi
