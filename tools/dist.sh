#!/bin/sh
# Builds an archive for each platform, such as linux/amd64, and their checksums: dist.sh FOLDER PLATFORM...
set -eu

out=$1
shift
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$out"
rm -f "$out"/meshdeck_*.tar.gz

version=$(git describe --tags --always --dirty)
flags="-s -w -X $(go list ./internal/wiring/server).stamp=$version"
for platform; do
	name=meshdeck_${version}_${platform%/*}_${platform#*/}
	mkdir "$stage/$name"
	CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath -ldflags="$flags" -o "$stage/$name/meshdeck" ./cmd/meshdeck
	git ls-files LICENSE README.md SECURITY.md docs deploy | tar -cf - -T - | tar -xf - -C "$stage/$name"
	tar -czf "$out/$name.tar.gz" -C "$stage" --owner=0 --group=0 "$name"
	echo "$out/$name.tar.gz"
done
cd "$out"
shasum -a 256 meshdeck_*.tar.gz > SHA256SUMS
