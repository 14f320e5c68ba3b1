#!/bin/bash
# Unpacks Debian's packages into the cache (build/vm/cache, or VM_CACHE). Nothing is installed:
# apt reads the host's sources, or the file VM_APT_SOURCES, and keeps its state in the cache.
# Usage: fetch.sh ITEM...
#   kernel-6.1, kernel-6.12, kernel-arm64    vmlinuz, busybox and the drivers that a guest needs
#   headers-6.1, headers-6.12, headers-arm64 build/ is the KDIR
#   sysroot-arm64                            pitop's libraries
#   python-arm64                             the interpreter, with its libraries
set -euo pipefail
# shellcheck source=scripts/vm/common.sh
. "$(dirname "$0")/common.sh"

# In the order of loading. Those that a kernel has built in, or does without, are left out.
DRIVERS=(virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci virtio_console
	netfs fscache 9pnet 9pnet_virtio 9p evdev uinput)

mapfile -t SYSROOT_PACKAGES < <("$checkout/scripts/dependencies.sh" list build test |
	grep -oE '\<(lib|zlib)[^ ]*-dev\>' | sort -u)
SYSROOT_PACKAGES+=(libgcc-12-dev)

apt_state=$cache/apt

private() {
	"$1" -c "$apt_state/apt.conf" "${@:2}"
}

# Old builds of a kernel leave the archive, so lists of more than a day are read again.
update_lists() (
	mkdir -p "$apt_state"/{lists/partial,archives/partial}
	exec 8>"$apt_state/lock"
	flock 8
	[ -z "$(find "$apt_state" -maxdepth 1 -name updated -mtime -1)" ] || exit 0
	: >"$apt_state/status"
	cat >"$apt_state/apt.conf" <<-CONFIGURATION
		#clear APT::Architectures;
		#clear APT::Update::Post-Invoke;
		#clear APT::Update::Post-Invoke-Success;
		APT::Architectures { "amd64"; "arm64"; };
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Dir::State "$apt_state";
		Dir::State::status "$apt_state/status";
		Dir::Cache "$apt_state";
		Dir::Cache::pkgcache "pkgcache.bin";
		${VM_APT_SOURCES:+Dir::Etc::sourcelist \"$(realpath "$VM_APT_SOURCES")\";}
		${VM_APT_SOURCES:+Dir::Etc::sourceparts \"-\";}
	CONFIGURATION
	# A source that has nothing to do with Debian may fail without harm.
	private apt-get update -qq >"$apt_state/update.log" 2>&1 || true
	if ! private apt-cache show linux-image-6.12-amd64:amd64 >/dev/null 2>&1; then
		cat "$apt_state/update.log" >&2
		fail "apt cannot find Debian 12's kernels. Set VM_APT_SOURCES to a sources.list" \
			"that names bookworm and bookworm-security."
	fi
	touch "$apt_state/updated"
)

# The dependencies of a package whose names match a pattern.
dependencies() {
	private apt-cache depends --important "$1" | awk '/Depends:/ { print $2 }' | grep -E "$2"
}

download() {
	(cd "$work/packages" && private apt-get download -qq -o Acquire::Retries=3 "$@")
}

unpack_all() {
	for package in "$work"/packages/*.deb; do
		dpkg-deb -x "$package" "$work/item"
	done
}

# The end of the names of a kernel's meta packages.
flavour() {
	case $1 in
	6.1) echo amd64:amd64 ;;
	6.12) echo 6.12-amd64:amd64 ;;
	arm64) echo arm64:arm64 ;;
	*) fail "There is no kernel \"$1\": choose 6.1 or 6.12." ;;
	esac
}

fetch_kernel() {
	local flavour image driver file
	flavour=$(flavour "$1")
	image=$(dependencies "linux-image-$flavour" '^linux-image-')
	download "$image" "busybox-static:${flavour#*:}"
	mkdir "$work/files" "$work/item/drivers"
	dpkg-deb -x "$work"/packages/busybox-static_*.deb "$work/files"
	# The whole package is 400 MB of drivers.
	dpkg-deb --fsys-tarfile "$work"/packages/linux-image-*.deb | tar -x -C "$work/files" \
		--wildcards './boot/*' '*/drivers/virtio/*' '*/drivers/char/*' '*/drivers/input/*' \
		'*/kernel/net/9p/*' '*/kernel/fs/*'
	mv "$work"/files/boot/vmlinuz-* "$work/item/vmlinuz"
	mv "$work"/files/boot/config-* "$work/item/config"
	find "$work/files" -type f -path '*/bin/busybox' -exec mv {} "$work/item/busybox" \;
	for driver in "${DRIVERS[@]}"; do
		file=$(find "$work/files" -name "$driver.ko*")
		case $file in
		*.xz) xz -dc "$file" >"$work/item/drivers/$driver.ko" ;;
		*.ko) mv "$file" "$work/item/drivers/" ;;
		*) continue ;;
		esac
		echo "$driver" >>"$work/item/drivers/order"
	done
}

fetch_headers() {
	local flavour headers parts
	flavour=$(flavour "$1")
	headers=$(dependencies "linux-headers-$flavour" '^linux-headers-')
	# Without their architecture, so that kbuild's programs are the host's.
	mapfile -t parts < <(dependencies "$headers" '^<?linux-(headers|kbuild)-' | sed 's/^<//; s/:.*//')
	download "$headers" "${parts[@]}"
	unpack_all
	ln -s "usr/src/${headers%:*}" "$work/item/build"
	# The package's Makefile includes the common one by its installed path.
	# shellcheck disable=SC2016 # for make to expand
	sed -i 's| /usr/src/| $(realpath $(dir $(lastword $(MAKEFILE_LIST)))..)/|' \
		"$work/item/build/Makefile"
}

# Usage: fetch_root ARCHITECTURE PACKAGE...
fetch_root() {
	local packages wanted=("${@:2}")
	# With nothing installed in its own state, apt names every library that these need.
	mapfile -t packages < <(private apt-get install --simulate --no-install-recommends \
		"${wanted[@]/%/:$1}" | awk -v end=":$1\$" '$1 == "Inst" && $2 ~ end { print $2 }')
	download "${packages[@]}"
	unpack_all
	printf '%s\n' "${wanted[@]}" >"$work/item/packages"
	# An absolute link would lead to the host's files.
	find "$work/item" -type l -lname '/*' | while read -r link; do
		ln -sfnr "$work/item$(readlink "$link")" "$link"
	done
}

# A sysroot is out of date once pitop needs a library that it lacks.
is_there() {
	[ -d "$cache/$1" ] || return
	[ "$1" = sysroot-arm64 ] || return 0
	[ -f "$cache/$1/packages" ] &&
		! printf '%s\n' "${SYSROOT_PACKAGES[@]}" | grep -qvxFf "$cache/$1/packages"
}

# An item appears whole or not at all, and several checkouts may share the cache.
fetch() (
	exec 9>"$cache/.$1.lock"
	flock 9
	! is_there "$1" || exit 0
	echo "  FETCH $1"
	work=$(mktemp -d "$cache/.$1.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	mkdir "$work/packages" "$work/item"
	update_lists
	case $1 in
	kernel-*) fetch_kernel "${1#*-}" ;;
	headers-*) fetch_headers "${1#*-}" ;;
	sysroot-arm64) fetch_root arm64 "${SYSROOT_PACKAGES[@]}" ;;
	python-arm64) fetch_root arm64 python3.11-minimal ;;
	*) fail "There is nothing called \"$1\" to fetch." ;;
	esac
	rm -rf "${cache:?}/$1"
	mv "$work/item" "$cache/$1"
)

command -v apt-get >/dev/null || fail "Fetching Debian's kernels needs apt-get and dpkg-deb."
mkdir -p "$cache"
for item in "$@"; do
	fetch "$item"
done
