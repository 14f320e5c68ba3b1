#!/bin/bash
# Boots one of Debian's kernels in QEMU, runs a shell command there as root, from the checkout,
# and ends with its status. The guest has no network. It sees the host's files, read-only but for
# build/vm/share, and has /tmp and /run of its own.
# Usage: boot.sh [OPTION]... 6.1|6.12|arm64 COMMAND
#   --module FILE      load this module first
#   --unloaded         ... or only have it at hand, as $PITOP_MODULE
#   --terminal         give the command the terminal, if there is one; otherwise no input
#   --show PATH        a path under the host's /tmp that the guest must see too
#   --icount SHIFT     on x86-64: one CPU, whose every instruction takes 2^SHIFT ns
#   --log FILE         keep the kernel's log there
#   --timeout SECONDS  end the guest after so long, with status 124
set -euo pipefail
# shellcheck source=scripts/vm/common.sh
. "$(dirname "$0")/common.sh"

GUEST_FAILED=125

module='' load=yes terminal='' icount='' log='' seconds=0
shown=("$checkout" "$cache")
while [ $# -gt 2 ]; do
	case $1 in
	--module) module=$2 && shift ;;
	--unloaded) load= ;;
	--terminal) [ -t 0 ] && [ -t 1 ] && terminal=yes ;;
	--show) shown+=("$(realpath "$2")") && shift ;;
	--icount) icount=$2 && shift ;;
	--log) log=$2 && shift ;;
	--timeout) seconds=$2 && shift ;;
	*) fail "boot.sh has no option $1." ;;
	esac
	shift
done
[ $# = 2 ] || fail "Usage: boot.sh [OPTION]... 6.1|6.12|arm64 COMMAND"
kernel=$1 command=$2
files=$(fetched "kernel-$kernel")
share=$checkout/build/vm/share
mkdir -p "$share"
run=$(mktemp -d)
log=${log:-$run/kernel.log}
helpers=()
terminal_modes=

# shellcheck disable=SC2317 # called by the trap
clean_up() {
	[ ${#helpers[@]} = 0 ] || kill "${helpers[@]}" 2>/dev/null || true
	[ -z "$terminal_modes" ] || stty "$terminal_modes" 2>/dev/null || true
	rm -rf "$run"
}
trap clean_up EXIT

quoted() {
	printf "'%s'" "${1//\'/\'\\\'\'}"
}

# What the guest's scripts are to know, as assignments for sh.
describe_job() {
	echo "checkout=$(quoted "$checkout")"
	echo "command=$(quoted "$command")"
	echo "load=${module:+$load}"
	echo "terminal_size='${terminal:+$(stty size)}'"
	echo "export PITOP_GUEST=$kernel TERM=$(quoted "${TERM:-dumb}")"
	echo "export LANG=$(quoted "${LC_ALL:-${LC_CTYPE:-${LANG:-C.UTF-8}}}")"
	for name in COLORTERM NO_COLOR TERMINFO TERMINFO_DIRS; do
		[ -z "${!name:-}" ] || echo "export $name=$(quoted "${!name}")"
	done
}

pack_initramfs() {
	local guest=$run/initramfs/guest
	mkdir -p "$guest/bin"
	cp -r "$files/busybox" "$files/drivers" "$checkout/scripts/vm/guest/supervise.sh" "$guest"
	cp "$checkout/scripts/vm/guest/init.sh" "$run/initramfs/init"
	cp "$checkout/scripts/vm/guest/sendkey.sh" "$guest/bin/sendkey"
	[ -z "$module" ] || cp "$module" "$guest/pitop.ko"
	# A folder goes before those in it.
	printf '%s\n' "${shown[@]}" | LC_ALL=C sort >"$guest/shown"
	describe_job >"$guest/job"
	chmod -R a+rX "$run/initramfs"
	(cd "$run/initramfs" && find . | cpio --quiet -o -H newc -R 0:0) >"$run/initramfs.cpio"
}

# The guest is not given the monitor itself, which can write the host's files.
serve_requests() {
	local verb argument
	while read -r verb argument; do
		if [ "$verb" = status ] && [[ $argument =~ ^[0-9]+$ ]]; then
			echo "$argument" >"$run/status"
			echo quit >&3
		elif [ "$verb" = sendkey ] && [[ $argument =~ ^[a-z0-9_-]+$ ]]; then
			echo "sendkey $argument" >&3
		elif [ "$verb" = nmi ]; then
			echo nmi >&3
		fi
	done <"$run/control.out" 3<>"$run/monitor.in"
}

# A serial line carries no window size.
report_resizes() {
	local size known=
	while size=$(stty size </dev/tty); do
		[ "$size" = "$known" ] || echo "$size"
		known=$size
		sleep 0.5
	done 1<>"$run/control.in"
}

# A comma in the value of one of QEMU's options is written twice.
escaped() {
	echo "${1//,/,,}"
}

add_port() {
	qemu+=(-chardev "$2,id=$1,path=$(escaped "$run/$1")"
		-device "virtserialport,chardev=$1,nr=$3")
}

# With a thread for each processor, guests hang when the kernel patches its own code.
if [ "$kernel" = arm64 ]; then
	# -icount makes the emulated PMU count instructions.
	qemu=(qemu-system-aarch64 -M virt -cpu 'max,pauth-impdef=on,sve=off' -icount shift=0 -smp 1)
	console=ttyAMA0
else
	qemu=(qemu-system-x86_64 -cpu max -smp 2)
	# Under -icount a CPU that spins for another can keep its turn for ever.
	[ -z "$icount" ] || qemu=(qemu-system-x86_64 -cpu max -smp 1 -icount "shift=$icount")
	console=ttyS0
fi
parameters=(loglevel=5 panic=-1 cryptomgr.notests
	no_timer_check tsc=reliable # a busy host must not look like a broken clock
	'slub_debug=ZP,kmalloc-*')  # so that a use of freed memory shows
if [ "$kernel" != arm64 ] && [ -z "$icount" ]; then
	cc -o "$run/tsc_khz" "$checkout/tools/tsc_khz.c"
	khz=$("$run/tsc_khz")
	parameters+=(${khz:+"tsc_early_khz=$khz"})
fi
nine_p=security_model=none,multidevs=remap
qemu+=(-accel 'tcg,thread=single' -m 1536 -nodefaults -nic none -display none -no-reboot
	-kernel "$files/vmlinuz" -initrd "$run/initramfs.cpio"
	-append "console=$console ${parameters[*]}"
	-serial "file:$log" -monitor "pipe:$run/monitor" -device virtio-serial-pci
	-virtfs "local,path=/,mount_tag=root,readonly=on,$nine_p"
	-virtfs "local,path=$(escaped "$share"),mount_tag=share,$nine_p")
add_port control pipe 1
add_port output file 2
add_port errors file 3

pack_initramfs
mkfifo "$run"/{monitor.in,control.in,control.out,output,errors}
: >"$run/monitor.out"
cat "$run/output" &
copiers=($!)
cat "$run/errors" >&2 &
copiers+=($!)
serve_requests &
helpers=("${copiers[@]}" $!)
input=/dev/null
if [ -n "$terminal" ]; then
	echo "Booting Linux $kernel in QEMU, which takes some seconds." >&2
	terminal_modes=$(stty -g)
	input=/dev/tty
	qemu+=(-chardev 'stdio,id=terminal,signal=off' -serial chardev:terminal)
	report_resizes &
	helpers+=($!)
fi

# In the background, so that a signal to this script is acted on at once.
timeout --foreground --kill-after 10 "$seconds" "${qemu[@]}" <"$input" &
helpers+=($!)
ending=0
wait $! || ending=$?
[ "$ending" != 0 ] || wait "${copiers[@]}" || true

if [ -s "$run/status" ]; then
	exit "$(cat "$run/status")"
fi
[ ! -s "$log" ] || tail -n 60 "$log" >&2
if [ "$ending" = 124 ]; then
	echo "The guest was ended after $seconds seconds." >&2
	exit 124
fi
echo "The guest stopped before its command had ended." >&2
exit $GUEST_FAILED
