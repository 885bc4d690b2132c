package views

import (
	"testing"

	"github.com/meshdeck/meshdeck/api/messaging"
)

func TestOnlyALaterSessionOnABranchIsNumbered(t *testing.T) {
	for _, test := range []struct{ repository, branch, name, want string }{
		{"shop", "main", "shop-main", ""},
		{"shop", "main", "shop-main-2", "#2"},
		{"shop", "main", "shop-main-12", "#12"},
		{"shop", "fix/1234", "shop-fix-1234", ""},
		{"shop", "fix/1234", "shop-fix-1234-2", "#2"},
		{"shop", "PAY-2", "shop-pay-2", ""},
		{"shop", "PAY-2", "shop-pay-2-2", "#2"},
		{"shop", "release/2.2", "shop-release-2-2", ""},
		{"shop", "release/2.2", "shop-release-2-2-2", "#2"},
		{"shop", "v2", "shop-v2", ""},
		{"shop", "v2", "shop-v2-2", "#2"},
		{"shop-2", "", "shop-2", ""},
		{"shop-2", "", "shop-2-3", "#3"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var session messaging.Record
			session.ID, session.Name, session.State = "p_1", test.name, messaging.Idle
			session.Repository, session.Branch = test.repository, test.branch
			twin := session
			twin.ID = "p_2"

			if got := twinNumber(session, []messaging.Record{session, twin}); got != test.want {
				t.Errorf("beside a twin it has %q, want %q", got, test.want)
			}
			if got := twinNumber(session, []messaging.Record{session}); got != "" {
				t.Errorf("alone it has %q, want no number", got)
			}
		})
	}
}
