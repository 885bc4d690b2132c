package web

import (
	"net/url"
	"testing"

	"github.com/meshdeck/meshdeck/api/messaging"
)

func TestAnAddressNeedsWhatItsRouteDeclares(t *testing.T) {
	server := &Server{patterns: newPatterns()}
	for address, want := range map[string]string{
		"/me/agents/stop?pick=a":     messaging.AgentStop.Name,
		"/me/messages/c_1/block":     messaging.Block.Name,
		"/me/keys?page=2&show=ended": messaging.Keys.Name,
		"/me/keys?show=stale":        "",
		"/me/keys":                   "",
		"/me/directory":              "",
		"/no/such/route":             "",
	} {
		t.Run(address, func(t *testing.T) {
			parsed, err := url.Parse(address)
			if err != nil {
				t.Fatal(err)
			}
			var got string
			if needed := server.needOf(parsed); needed != nil {
				got = needed.call.Name
			}
			if got != want {
				t.Errorf("it needs %q, want %q", got, want)
			}
		})
	}
}
