#!/bin/sh
# usage: valgrind.sh CALLS. Memcheck must find no fault and no leak in any call.
if ! command -v valgrind >/dev/null; then
	echo "skipped for want of valgrind: it is not installed"
	exit 77
fi
# valgrind 3.19 gives up on the DWARF 5 that clang writes.
copies=$(mktemp -d)
trap 'rm -rf "$copies"' EXIT
objcopy --strip-debug "$1" "$copies/calls" &&
	valgrind --quiet --error-exitcode=1 --leak-check=full "$copies/calls"
