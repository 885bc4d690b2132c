package forget

import (
	"context"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// erasable is a message that an account can read.
type erasable struct {
	Channel, Sender, Place string
	Seq                    int64
	Removed, MayErase      bool
}

func (s *Service) erase(ctx context.Context, c core.Caller, in wire.EraseRequest) (wire.Erased, error) {
	m, err := postgres.Row[erasable](ctx, s.db, "find a message to erase", `
		SELECT m.channel_id AS channel, m.seq, m.removed, sender.handle AS sender, may_erase(@account, m.kind, sender.account_id),
			CASE WHEN r.kind = 'direct' THEN 'a conversation' ELSE (SELECT mark FROM channels WHERE id = m.channel_id) END AS place
		FROM shown_messages m
		JOIN participants sender ON sender.id = m.sender_id
		JOIN readers r ON r.channel_id = m.channel_id AND r.account_id = @account AND coalesce(m.seq <= r.until_seq, true)
		WHERE m.id = @id`,
		postgres.Args{"account": c.Account, "id": strings.ToLower(strings.TrimSpace(in.Message))})
	if err != nil {
		missing := wire.ErrMessageNotFound.New("Your account can read no message with the id %.80q.", in.Message).At("message")
		return wire.Erased{}, postgres.IfMissing(err, missing)
	}
	if !m.MayErase {
		return wire.Erased{}, api.Errorf(http.StatusForbidden,
			"Only its sender's owner erases a message, and %s is not yours.", m.Sender).At("message")
	}
	if m.Removed {
		return wire.Erased{Channel: m.Channel, Effect: api.Effect{Unchanged: true}}, nil
	}
	erasure, err := postgres.InTx(ctx, s.db, func(tx pgx.Tx) (Erasure, error) {
		return accept(ctx, tx, job{Cause: ofOwn, ChannelID: m.Channel, AccountID: c.Account, AfterSeq: m.Seq - 1, ThroughSeq: m.Seq})
	})
	if err != nil {
		return wire.Erased{}, err
	}
	audit.Note(ctx, "Erased a message", m.Sender+" in "+m.Place)
	s.Hasten(ctx, c.Account, erasure)
	return wire.Erased{Channel: m.Channel}, nil
}
