package identity

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const (
	// reuseWindow is how long an app's refresh token works after its first use. An AI tool's terminals share one stored
	// token and each keeps it in memory, so one that was left open comes back with it days later.
	reuseWindow = 7 * 24 * time.Hour
	// maxGrantTokens bounds a grant's rows. Fifteen terminals that each refresh hourly take nearly two weeks to reach it.
	maxGrantTokens = 5000
)

// isCopy reports whether the offered token was spent before, in a way that its rightful holder would not repeat.
func (s *oauthServer) isCopy(ctx context.Context, tx pgx.Tx, in tradeRequest, offered offeredToken) (bool, error) {
	switch {
	case !offered.Spent:
		return false, nil
	case in.kind != secret.RefreshToken:
		return true, nil
	case in.clientID == s.config.Dashboard.ClientID:
		return isDashboardsCopy(ctx, tx, offered)
	}
	return !offered.InReuseWindow, nil
}

// isDashboardsCopy lets the dashboard, whose secret makes a copied token useless, repeat a refresh whose answer it never got.
// The refresh token of that lost answer is then spent in its place.
func isDashboardsCopy(ctx context.Context, tx pgx.Tx, offered offeredToken) (bool, error) {
	lost, err := postgres.Affected(ctx, tx, "spend a lost refresh token", `
		UPDATE tokens SET spent = true WHERE grant_id = @grant AND parent = @parent AND NOT spent`,
		postgres.Args{"grant": offered.GrantID, "parent": offered.Hash})
	if err != nil {
		return false, err
	}
	return lost == 0, nil
}

func (s *oauthServer) endCopiedGrant(ctx context.Context, tx pgx.Tx, offered offeredToken) error {
	by := automatic(offered.AccountID)
	if offered.BrowserID != "" {
		return signOut(ctx, tx, by, "Signed out a browser whose token was used twice", offered.BrowserID)
	}
	return s.endGrants(ctx, tx, revocation{by: by, action: "Disconnected an app whose token was used twice"}, offered.GrantID)
}

// recordOtherAddress tells the owner when an app's token is used again from somewhere else.
// That may be a thief, or a laptop that has moved, so the grant goes on.
func recordOtherAddress(ctx context.Context, tx pgx.Tx, offered offeredToken) error {
	address := guard.Address(ctx)
	if !offered.Spent || offered.BrowserID != "" || offered.SpentFrom == address {
		return nil
	}
	return audit.Record(ctx, tx, automatic(offered.AccountID), audit.Act{
		Action: "Saw an app's token used from two addresses",
		Object: offered.App + ": " + offered.SpentFrom + ", then " + address,
	})
}
