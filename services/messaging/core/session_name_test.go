package core

import (
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/meshdeck/meshdeck/internal/plumbing/check"
)

func TestASessionsNameKeepsWhatTellsItFromOthers(t *testing.T) {
	for _, c := range []struct {
		repository, branch string
		nth                int
		want               string
	}{
		{"shop", "main", 1, "shop-main"},
		{"shop", "main", 2, "shop-main-2"},
		{"shop", "", 1, "shop"},
		{"", "", 3, "session-3"},
		{"商店", "main", 1, "session-main"},
		{"Café.js", "fix/Größe", 1, "cafe-js-fix-gro-e"},
		{"shop", "dana/feature/PAY-1234-refund-window-rounding", 1, "shop-pay-1234-refund-window"},
		{"payments-gateway-internal-service", "main", 1, "payments-gateway-internal-main"},
		{"payments-gateway-internal-service", "feature/retry-webhooks-with-backoff", 12, "payments-retry-webhooks-with-12"},
	} {
		t.Run(c.want, func(t *testing.T) {
			if got := sessionName(c.repository, c.branch, c.nth); got != c.want {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestAnyTextNamesASession(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[a-cZ/._é-]{0,80}`), rapid.StringMatching(`([a-z]{1,20}[/-]){0,6}`))
	rapid.Check(t, func(t *rapid.T) {
		nth := rapid.IntRange(1, 1_000_000).Draw(t, "nth")
		name := sessionName(text.Draw(t, "repository"), text.Draw(t, "branch"), nth)
		if err := check.Name("name", &name); err != nil {
			t.Fatalf("%q: %v", name, err)
		}
		if nth > 1 && !strings.HasSuffix(name, "-"+strconv.Itoa(nth)) {
			t.Fatalf("%q lacks its number", name)
		}
	})
}
