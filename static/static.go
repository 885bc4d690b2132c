// Package static embeds the built CSS, JavaScript and icons. Their sources are in src, and `make generate` builds them into dist.
// It also serves what makes the dashboard a web app: its manifest, and icons that are drawn from the logo.
package static

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"time"

	"github.com/klauspost/compress/gzhttp"
)

// Prefix is the path under which the files are served.
const Prefix = "/static/"

// workerName is the service worker's file. Its address never changes, since a browser looks there for a newer one.
const workerName = "service-worker.js"

//go:embed dist
var dist embed.FS

// The files' addresses change with their content, so browsers may keep them permanently.
var (
	Stylesheet   = fileAddress("app.css")
	Script       = fileAddress("app.js")
	Icons        = fileAddress("icons.svg")
	Logo         = fileAddress("logo.svg")
	Manifest     = address(manifestName, manifestJSON)
	TouchIcon    = touchIcon.address()
	GuestScript  = fileAddress("guest.js")
	SignInScript = fileAddress("sign-in.js")
)

func embedded(name string) []byte {
	content, err := dist.ReadFile(path.Join("dist", name))
	if err != nil {
		panic(err)
	}
	return content
}

// fileAddress runs at every start of the program, which a plugin's hook is too, so it makes no copy of the file.
func fileAddress(name string) string {
	file, err := dist.Open(path.Join("dist", name))
	if err != nil {
		panic(err)
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.CopyBuffer(sum, file, make([]byte, 2048)); err != nil {
		panic(err)
	}
	return fmt.Sprintf("%s%s?%.4x", Prefix, name, sum.Sum(nil))
}

func address(name string, content []byte) string {
	return fmt.Sprintf("%s%s?%.4x", Prefix, name, sha256.Sum256(content))
}

// Handler serves the files under Prefix.
func Handler() http.Handler {
	files, _ := fs.Sub(dist, "dist")
	server := http.StripPrefix(Prefix, http.FileServerFS(files))
	mux := http.NewServeMux()
	mux.Handle("/", server)
	mux.HandleFunc(Prefix+workerName, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("Service-Worker-Allowed", "/")
		server.ServeHTTP(w, r)
	})
	mux.Handle(Prefix+manifestName, serve("application/manifest+json", func() ([]byte, error) { return manifestJSON, nil }))
	for _, icon := range appIcons {
		mux.Handle(Prefix+icon.name, serve("image/png", icon.png))
	}
	// Browsers would choose zstd, whose quick level leaves the script about 8% larger.
	compress, _ := gzhttp.NewWrapper(gzhttp.EnableZstd(false))
	return compress(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		// The worker names its icons with no version.
		if r.URL.RawQuery == "" {
			w.Header().Set("Cache-Control", "public, max-age=86400")
		}
		mux.ServeHTTP(w, r)
	}))
}

func serve(contentType string, content func() ([]byte, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, err := content()
		if err != nil {
			w.Header().Set("Cache-Control", "no-store")
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", contentType)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	})
}
