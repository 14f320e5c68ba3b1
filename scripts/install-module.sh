#!/bin/sh
# Gives kmod/ to DKMS, which builds it for the running kernel and for each one installed later.
# It does not load the module. Usage: install-module.sh install|uninstall VERSION
set -eu
action=$1
module=pitop/$2
sources=/usr/src/pitop-$2
release=$(uname -r)
PATH=$PATH:/usr/sbin:/sbin

fail() {
	echo "$*" >&2
	exit 1
}

[ "$(id -u)" = 0 ] || fail "Only root can $action a module. Run: sudo make $action-module"

# Its sources lie in the same place, and are not this script's to remove.
if dpkg-query -W -f '${db:Status-Status}' pitop-dkms 2>/dev/null | grep -qx installed; then
	fail "The module is installed by a package. Remove that with: apt-get remove pitop-dkms"
fi

# Every version goes, since a kernel has room for only one pitop.ko.
uninstall() {
	dkms status -m pitop | sed -n 's|^pitop[/,] *\([^,:]*\).*|\1|p' | sort -u |
		while read -r version; do
			dkms remove "pitop/$version" --all
			rm -rf "/usr/src/pitop-$version"
		done
}

if [ "$action" = uninstall ]; then
	! command -v dkms >/dev/null || uninstall
	exit
fi

[ -d "/lib/modules/$release/build" ] ||
	fail "The running kernel's headers are missing. On Debian and Ubuntu, install them with:" \
		"apt-get install linux-headers-$release"
scripts/dependencies.sh install dkms
uninstall
rm -rf "$sources"
install -d "$sources"
install -m 644 kmod/Kbuild kmod/*.[ch] "$sources"
for file in $(scripts/capture-sources.sh); do
	install -D -m 644 "$file" "$sources/$file"
done
sed -e '/^#/d' -e "s/@VERSION@/$2/" kmod/dkms.conf >"$sources/dkms.conf"
dkms install "$module" -k "$release"
echo "The module is installed. Load it with: sudo modprobe pitop"
