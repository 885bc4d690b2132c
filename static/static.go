// Package static embeds the built CSS, JavaScript and icons. Their sources are in src, and `make generate` builds them into dist.
package static

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"

	"github.com/klauspost/compress/gzhttp"
)

// Prefix is the path under which the files are served.
const Prefix = "/static/"

//go:embed dist
var dist embed.FS

// The files' addresses change with their content, so browsers may keep them permanently.
var (
	Stylesheet  = address("app.css")
	Script      = address("app.js")
	GuestScript = address("guest.js")
	Icons       = address("icons.svg")
	Logo        = address("logo.svg")
)

func address(name string) string {
	content, err := dist.ReadFile(path.Join("dist", name))
	if err != nil {
		panic(err)
	}
	return fmt.Sprintf("%s%s?%.4x", Prefix, name, sha256.Sum256(content))
}

// Handler serves the files under Prefix.
func Handler() http.Handler {
	files, _ := fs.Sub(dist, "dist")
	server := http.StripPrefix(Prefix, http.FileServerFS(files))
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		server.ServeHTTP(w, r)
	}))
}
