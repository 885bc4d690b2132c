package identity

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestWhichClientIDsNameADocument(t *testing.T) {
	for id, want := range map[string]string{
		"https://app.example/client.json": "app.example", "https://app.example:8443/a/b?v=1": "app.example:8443",
		"client_123": "", "http://app.example/c": "", "https://app.example": "", "https://app.example/": "", "https:///c": "",
		"https://user@app.example/c": "", "https://app.example/c#x": "", "https://app.example/a/../c": "",
		"https://app.example/%2e/c": "", "https://app.example/%zz": "", "https://\u0430pp.example/c": "", "https://app.example/c\n": "",
		"https://app.example/" + strings.Repeat("x", 1000): "",
	} {
		t.Run(id[:min(len(id), 40)], func(t *testing.T) {
			if got := documentHost(id); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestHowLongADocumentIsCached(t *testing.T) {
	for control, want := range map[string]time.Duration{
		"": time.Hour, "public, Max-Age=300": 5 * time.Minute, "max-age=0": time.Minute, "no-store, max-age=900": time.Minute,
		"max-age=99999999999999999999": 24 * time.Hour, "max-age=soon": time.Hour,
	} {
		t.Run(control, func(t *testing.T) {
			if got := documentLife(http.Header{"Cache-Control": {control}}); got != want {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}
