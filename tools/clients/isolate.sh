#!/bin/sh
# Runs a command with only loopback in reach. Every process that it starts ends with it, and its temporary files go.
set -eu

TMPDIR=$(mktemp -d /tmp/clients.XXXXXX)
export TMPDIR
trap 'rm -rf "$TMPDIR"' EXIT
trap 'exit 130' INT TERM
# PostgreSQL runs as another user than root.
chmod 755 "$TMPDIR"

as_user=""
[ "$(id -u)" = 0 ] || as_user="--map-current-user --keep-caps"
# The inner shell stays, as process 1, to reap orphans.
unshare $as_user --net --pid --fork --kill-child --mount-proc \
	sh -c 'ip link set lo up && setpriv --ambient-caps=-all --inh-caps=-all "$@"; exit $?' sh "$@"
