// Package render writes whole pages, for the dashboard and the identity service alike.
package render

import (
	"bytes"
	"net/http"
	"strconv"

	"github.com/a-h/templ"
	"github.com/klauspost/compress/gzhttp"
	"github.com/valyala/bytebufferpool"

	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/views/ui"
)

// ThemeCookie names the cookie that holds a browser's choice of theme.
const ThemeCookie = "theme"

// Theme is the theme that a browser chose.
func Theme(site guard.Site, r *http.Request) ui.Theme {
	return ui.ParseTheme(site.ReadCookie(r, ThemeCookie))
}

// Compress has a handler's answer compressed as a page is.
var Compress, _ = gzhttp.NewWrapper(gzhttp.CompressionLevel(1), gzhttp.EnableZstd(false))

var documents, bodies bytebufferpool.Pool

// Page renders a document completely before it sends any of it.
func Page(w http.ResponseWriter, r *http.Request, status int, document templ.Component) {
	html := documents.Get()
	defer documents.Put(html)
	if err := document.Render(r.Context(), html); err != nil {
		http.Error(w, "This page could not be shown. Try again in a moment.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")

	// The body is held back, since the compressor would send it in many small writes.
	pooled := bodies.Get()
	defer bodies.Put(pooled)
	compressed := &Held{Body: *bytes.NewBuffer(pooled.B), header: w.Header()}
	writeHTML := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(html.B) })
	Compress(writeHTML).ServeHTTP(compressed, r)
	// The pool keeps the buffer as it has grown.
	pooled.B = compressed.Body.Bytes()

	w.Header().Set("Content-Length", strconv.Itoa(pooled.Len()))
	w.WriteHeader(status)
	_, _ = w.Write(pooled.B)
}
