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

# debian SUITE[:ARCH] ARGUMENT...: runs apt-get on one suite of Debian's archive, with a state of
# its own in the current directory. That needs no root, leaves the system's sources alone and gives
# the same files on any Debian or Ubuntu.
debian() {
	local mirror=${DEBIAN_MIRROR:-http://deb.debian.org/debian} suite=${1%:*} type=deb
	local keyring=/usr/share/keyrings/debian-archive-keyring.gpg state=$PWD/apt-${1/:/-}
	local apt=(apt-get -qq -o Dir::State::Lists="$state/lists" -o Dir::Cache="$state/cache"
		-o Dir::State::Status=/dev/null -o Dir::Etc::SourceList="$state/sources.list"
		-o Dir::Etc::SourceParts=- -o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=3
		-o Acquire::Languages=none)

	[[ $1 != *:* ]] || apt+=(-o APT::Architecture="${1#*:}" -o APT::Architectures="${1#*:}")
	shift
	[ "$1" != source ] || type=deb-src
	mkdir -p "$state"/{lists/partial,cache}
	echo "$type [signed-by=$keyring] $mirror $suite main" >"$state/sources.list"
	"${apt[@]}" update
	"${apt[@]}" "$@"
}

# unpack SUITE[:ARCH] DIRECTORY PACKAGE...: puts the packages' files there. Nothing is installed,
# so none of their scripts runs and no service starts.
unpack() {
	local suite=$1 directory=$2 package

	shift 2
	debian "$suite" download "$@"
	for package; do
		dpkg-deb -x "$package"_*.deb "$directory"
	done
}

fetch_cmocka() {
	debian bookworm source --download-only cmocka
	mkdir cmocka-source
	tar -xf cmocka_*.orig.tar.xz -C cmocka-source --strip-components=1
}

fetch_zig() {
	timeout 600 micromamba create --yes --quiet --override-channels --channel conda-forge \
		--prefix "$PWD/zig-0.15.2" zig=0.15.2
}
