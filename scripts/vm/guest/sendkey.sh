#!/bin/sh
# Asks the host to press keys on the guest's keyboard, and returns without waiting for them.
# Usage: sendkey KEY...    by QEMU's names: a, ret, spc, shift-a
for key in "$@"; do
	echo "sendkey $key"
done >/run/guest/requests
