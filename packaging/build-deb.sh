#!/bin/sh
# Builds the Debian packages from a copy of the sources, in a folder that it empties first.
# Usage: build-deb.sh VERSION FOLDER
set -eu
version=$1
folder=$2
sources=$folder/pitop-$version
maintainer="${DEBFULLNAME:-The pitop project} <${DEBEMAIL:-packages@pitop.invalid}>"
changed=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}

rm -rf "$folder"
mkdir -p "$sources"
for part in Makefile README.md */; do
	[ "$part" = build/ ] || cp -r "$part" "$sources"
done
cp -r packaging/debian "$sources"

{
	echo "Source: pitop"
	echo "Maintainer: $maintainer"
	echo "Build-Depends: debhelper-compat (= 13), dh-sequence-dkms$(
		scripts/dependencies.sh list build | sed 's/ /, /g')"
	grep -v '^#' packaging/debian/control
} >"$sources/debian/control"

cat >"$sources/debian/changelog" <<CHANGELOG
pitop ($version) unstable; urgency=medium

  * Version $version, built from the project's sources.

 -- $maintainer  $(date -R -u -d "@$changed")
CHANGELOG

# The variables of the make that called this are not for the packages' own.
(cd "$sources" && env -u MAKEFLAGS -u MAKELEVEL -u BUILD -u SANITIZE -u DESTDIR \
	dpkg-buildpackage --build=binary --no-sign --no-pre-clean)
echo "Install them with: sudo apt-get install ./$folder/pitop_*.deb ./$folder/pitop-dkms_*.deb"
