package identity

import (
	"context"
	"slices"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/identity"
)

// resetShownFor is how long a reset stays on its owner's overview. Nobody can take it off sooner, since that might not be the owner.
const resetShownFor = 7 * 24 * time.Hour

func (s *Service) notices(ctx context.Context, c caller, _ api.None) (wire.NoticeList, error) {
	resets, err := listResets(ctx, s.db, c.Account)
	if err != nil {
		return wire.NoticeList{}, err
	}
	out := wire.NoticeList{Resets: slices.DeleteFunc(resets, func(reset wire.Reset) bool {
		latest := reset.MadeAt
		if reset.UsedAt != nil {
			latest = *reset.UsedAt
		}
		return reset.MadeBy == "" || time.Since(latest) > resetShownFor
	})}
	if !c.Administrator {
		return out, nil
	}
	out.Problems, err = s.config.Server.Problems(ctx)
	return out, err
}
