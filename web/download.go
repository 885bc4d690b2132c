package web

import (
	"mime"
	"path"
	"regexp"
	"sync"

	"github.com/meshdeck/meshdeck/handlers"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
)

var (
	fileTypes = map[string]string{".csv": "text/csv", ".json": "application/json", ".md": "text/markdown"}
	// unsafeInName is whatever could be a path, a quote or a hidden character in a file's name.
	unsafeInName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\pL\pN._-]+`) })
)

// download answers with a file.
func (u *userRequest) download(handler handlers.Download) {
	ctx := u.r.Context()
	file, err := handler(ctx, u.handlerRequest(ctx))
	if err != nil {
		u.writeError(err)
		return
	}
	name := unsafeInName().ReplaceAllString(file.Name, "-")
	u.w.Header().Set("Content-Type", fileTypes[path.Ext(file.Name)]+"; charset=utf-8")
	u.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	rest.Streamed(file.Write).Send(u.r.Context(), u.w, u.config.Log)
}
