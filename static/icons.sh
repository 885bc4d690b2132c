#!/bin/sh
# Prints a sprite of the Lucide icons that views/ui/icon.go names.
set -eu
echo '<svg xmlns="http://www.w3.org/2000/svg"><!-- Lucide, under the licence in licenses.txt -->'
for name in $(sed -n 's/.* Icon = "\(.*\)"$/\1/p' views/ui/icon*.go | sort -u); do
	printf '<symbol id="%s" viewBox="0 0 24 24">' "$name"
	sed -e '1,/^>/d' -e '/<\/svg>/d' -e 's/^ *//' "node_modules/lucide-static/icons/$name.svg" | tr -d '\n'
	echo '</symbol>'
done
echo '</svg>'
