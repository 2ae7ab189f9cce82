# shellcheck shell=sh
# Sourced by the scripts that set a machine up.

is_installed() {
	dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

apt_as_root() {
	set -- env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
	if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# need_packages PACKAGE...: installs those of these Debian packages that are missing, saying so
# first. Without apt it cannot tell what is there, so it names them and lets the caller try.
need_packages() {
	if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
		echo "This needs your distribution's equivalents of these Debian packages: $*" >&2
		return 0
	fi
	for package; do
		shift
		is_installed "$package" || set -- "$@" "$package"
	done
	[ $# -gt 0 ] || return 0
	if [ "$(id -u)" -ne 0 ] && ! command -v sudo >/dev/null; then
		echo "Packages are missing, and there is no sudo. As root, run: apt-get install $*" >&2
		return 1
	fi
	echo "Installing missing packages: $*" >&2
	# One unreachable source fails the update, though the others may serve.
	apt_as_root update >&2 || true
	apt_as_root install -y --no-install-recommends "$@" >&2
}
