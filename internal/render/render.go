// Package render writes whole pages, for the dashboard and the identity service alike.
package render

import (
	"bytes"
	"net/http"
	"sync"

	"github.com/a-h/templ"
	"github.com/klauspost/compress/gzhttp"

	"github.com/meshdeck/meshdeck/internal/guard"
	"github.com/meshdeck/meshdeck/views/ui"
)

// ThemeCookie names the cookie that holds a browser's choice of theme.
const ThemeCookie = "theme"

// Theme is the theme that a browser chose.
func Theme(site guard.Site, r *http.Request) ui.Theme {
	return ui.ParseTheme(site.ReadCookie(r, ThemeCookie))
}

var (
	compress, _ = gzhttp.NewWrapper(gzhttp.CompressionLevel(1), gzhttp.EnableZstd(false))
	buffers     = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

// Page renders a document completely before it sends any of it.
func Page(w http.ResponseWriter, r *http.Request, status int, document templ.Component) {
	html, _ := buffers.Get().(*bytes.Buffer)
	html.Reset()
	defer buffers.Put(html)
	if err := document.Render(r.Context(), html); err != nil {
		http.Error(w, "This page could not be shown. Try again in a moment.", http.StatusInternalServerError)
		return
	}
	compress(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = w.Write(html.Bytes())
	})).ServeHTTP(w, r)
}
