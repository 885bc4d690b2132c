package web

import (
	"bufio"
	"mime"
	"net/http"
	"path"
	"regexp"

	"github.com/meshdeck/meshdeck/handlers"
)

var (
	fileTypes = map[string]string{".csv": "text/csv", ".json": "application/json", ".md": "text/markdown"}
	// unsafeInName is whatever could be a path, a quote or a hidden character in a file's name.
	unsafeInName = regexp.MustCompile(`[^\pL\pN._-]+`)
)

func (u *userRequest) download(handler handlers.Download) {
	file, err := handler(u.r.Context(), u.request(u.r.Context()))
	if err != nil {
		u.turnAway(err)
		return
	}
	u.w.Header().Set("Content-Type", fileTypes[path.Ext(file.Name)]+"; charset=utf-8")
	u.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": unsafeInName.ReplaceAllString(file.Name, "-")}))
	out := bufio.NewWriterSize(u.w, 32<<10)
	if err := file.Write(out); err != nil || out.Flush() != nil {
		// Breaking the connection is the only way left to keep half a file from looking whole.
		panic(http.ErrAbortHandler)
	}
}
