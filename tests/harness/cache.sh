# shellcheck shell=bash
# Sourced: what is fetched from Debian once and kept outside the checkout.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/libtimecorr

# cached NAME COMMAND...: unless $cache/NAME exists, runs COMMAND in a scratch directory, where it
# makes NAME. Parallel callers wait for the first, and none sees half a result.
cached() (
	set -e
	name=$1
	shift
	[ ! -e "$cache/$name" ] || exit 0
	mkdir -p "$cache"
	exec 9>"$cache/.$name.lock"
	flock 9
	[ ! -e "$cache/$name" ] || exit 0
	echo "Preparing $cache/$name" >&2
	scratch=$(mktemp -d "$cache/.scratch.XXXXXX")
	trap 'rm -rf "$scratch"' EXIT
	cd "$scratch"
	"$@" >&2
	mv "$name" "$cache/$name"
)

# Runs apt-get on Debian 12's archive with a state of its own in the current directory. That needs
# no root, leaves the system's sources alone and gives the same files on any Debian or Ubuntu.
bookworm() {
	local mirror=${DEBIAN_MIRROR:-http://deb.debian.org/debian} type
	local apt=(apt-get -qq -o Dir::State::Lists="$PWD/apt/lists" -o Dir::Cache="$PWD/apt/cache"
		-o Dir::State::Status=/dev/null -o Dir::Etc::SourceList="$PWD/apt/sources.list"
		-o Dir::Etc::SourceParts=- -o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=3
		-o Acquire::Languages=none)

	mkdir -p apt/lists/partial apt/cache
	for type in deb deb-src; do
		echo "$type [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror bookworm main"
	done >apt/sources.list
	"${apt[@]}" update
	"${apt[@]}" "$@"
}
