#!/bin/sh
# Installs the pinned AI tools and runs internal/tools/clients against them. Its arguments go to `go test`.
set -eu
cd "$(dirname "$0")/../.."

for program in unshare setpriv ip tmux git npm; do
	command -v $program >/dev/null || { echo "This needs Linux with util-linux, iproute2, tmux, git and npm: no $program." >&2; exit 1; }
done

# The conformance suite and the inspector need Node 22.
PATH=$PWD/.tools/node/bin:$PATH
if ! node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)'; then
	command -v micromamba >/dev/null || { echo "This needs Node 22 or later on the PATH, or micromamba to install it with." >&2; exit 1; }
	micromamba create --quiet --yes --prefix "$PWD/.tools/node" --channel conda-forge 'nodejs>=22'
	hash -r
fi

# Install scripts stay off: OpenCode's would run OpenCode, outside the namespace.
if ! cmp -s tools/clients/package-lock.json tools/clients/node_modules/.installed; then
	npm ci --prefix tools/clients --ignore-scripts --no-audit --no-fund
	cp tools/clients/package-lock.json tools/clients/node_modules/.installed
fi

go mod download
exec go test -tags clients -exec "sh '$PWD/tools/clients/isolate.sh'" -count 1 -parallel 4 -timeout 20m -v ./internal/tools/clients "$@"
