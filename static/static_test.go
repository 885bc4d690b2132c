package static

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestScriptAndStylesStaySmall(t *testing.T) {
	sizes := map[string]int{}
	for _, address := range []string{Script, Stylesheet} {
		req, res := httptest.NewRequestWithContext(t.Context(), http.MethodGet, address, nil), httptest.NewRecorder()
		req.Header.Set("Accept-Encoding", "gzip, deflate, br, zstd")
		Handler().ServeHTTP(res, req)
		if res.Code != http.StatusOK || res.Header().Get("Content-Encoding") != "gzip" {
			t.Fatalf("%s: %d %v", address, res.Code, res.Header())
		}
		sizes[address] = res.Body.Len()
	}
	if sizes[Script] > 35_000 || sizes[Stylesheet] > 25_000 {
		t.Errorf("transferred sizes: %v", sizes)
	}
}
