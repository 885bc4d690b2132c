package web

import (
	"bufio"
	"mime"
	"net/http"
	"path"
	"regexp"
	"sync"

	"github.com/meshdeck/meshdeck/handlers"
)

const downloadBufferBytes = 32 << 10

var (
	fileTypes = map[string]string{".csv": "text/csv", ".json": "application/json", ".md": "text/markdown"}
	// unsafeInName is whatever could be a path, a quote or a hidden character in a file's name.
	unsafeInName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\pL\pN._-]+`) })
)

// download answers with a file. If writing it fails, breaking the connection is the only way left to keep half of it from looking whole.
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

	out := bufio.NewWriterSize(u.w, downloadBufferBytes)
	if err := file.Write(out); err != nil {
		panic(http.ErrAbortHandler)
	}
	if err := out.Flush(); err != nil {
		panic(http.ErrAbortHandler)
	}
}
