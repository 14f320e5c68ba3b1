# shellcheck shell=dash
# Process 1 of the guest: loads the module, runs the job, and tells the host how it ended.
set -u
[ $$ = 1 ] || exit 1
guest=/run/guest
checkout='' command='' load='' terminal_size=''
# shellcheck source=/dev/null
. $guest/job
mkdir $guest/tools /run/home
$guest/busybox --install -s $guest/tools
export PATH=$guest/tools
line=/dev/ttyS1

# A port appears a moment after its driver has loaded.
port() {
	until ls /dev/vport*p"$1" 2>/dev/null; do
		sleep 0.1
	done
}

# A port can be opened only once, so everyone reaches it through a pipe.
exec 3<>"$(port 1)"
mkfifo -m 666 $guest/requests $guest/output $guest/errors
cat <>$guest/requests >&3 &
requests=$!

# The host's own programs come first, and busybox makes up for what it lacks.
job_path=$guest/bin:$checkout/build:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
job_path=$job_path:$guest/tools
shell=/bin/sh
if [ "$PITOP_GUEST" = arm64 ]; then
	job_path=$guest/tools
	shell=$guest/tools/sh
fi

# The arguments go before the shell.
run_job() {
	if [ -n "$load" ] && ! insmod $guest/pitop.ko; then
		dmesg | tail >&2
		return 125
	fi
	cd "$checkout" || return 125
	env HOME=/run/home PATH="$job_path" PITOP_MODULE=$guest/pitop.ko "$@" $shell -c "$command"
} 3>&-

run_on_terminal() {
	exec 4<>$line
	stty -F $line sane iutf8 115200 rows "${terminal_size% *}" cols "${terminal_size#* }"
	while read -r rows columns; do
		stty -F $line rows "$rows" cols "$columns"
	done <&3 &
	run_job $guest/tools/setsid -c <&4 >&4 2>&4 4>&-
	status=$?
	# Setting a mode waits until everything is sent.
	stty -F $line sane
}

run_on_pipes() {
	cat $guest/output >"$(port 2)" &
	output=$!
	cat $guest/errors >"$(port 3)" &
	errors=$!
	run_job </dev/null >$guest/output 2>$guest/errors
	status=$?
	# What the job left running would keep the pipes open for ever.
	for process in /proc/[0-9]*; do
		case ${process#/proc/} in
		1 | "$output" | "$errors" | "$requests") ;;
		*) kill -9 "${process#/proc/}" 2>/dev/null ;;
		esac
	done
	wait $output $errors
}

# As a warning, so that it reaches the host's copy of the log.
echo '<4>guest: ready' >/dev/kmsg
if [ -n "$terminal_size" ]; then
	run_on_terminal
else
	run_on_pipes
fi
sync
echo "status $status" >&3
# The host ends the guest. Were process 1 to end first, the kernel would panic.
sleep 60
poweroff -f
